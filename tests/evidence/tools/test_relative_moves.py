"""The relative moves against AMD's pseudocode, which can be lowered once M0 is a constant."""

import re

import pytest
from assembly.running import run

import smtsem
from smtsem.audit.manuals import packaged_manual

pytest.importorskip("tinygrad")

ENTRY = {"exec": 0b1011, **{f"s{n}": 0x80001000 + n for n in range(106)}}
ENTRY |= {f"v{n}": [0x2000 + n, 0x3000 + n, 0x4000 + n] for n in range(256)}
MANUAL = packaged_manual("gfx1100").pseudocode
WHOLE = ["s_movrels_b32", "s_movrels_b64", "s_movreld_b32", "s_movreld_b64"]
WHOLE += ["v_movrels_b32", "v_movreld_b32", "v_movrelsd_b32"]
CASES = [(name, m0) for name in WHOLE for m0 in (0, 62, 98)]
CASES += [("s_movrels_b32", 99), ("s_movreld_b32", 103), ("s_movreld_b32", 1)]
CASES += [("v_movrels_b32", 249), ("v_movreld_b32", 253), ("v_movrels_b32", 121)]
CASES += [
    (name, m0)
    for name in ("s_movrelsd_2_b32", "v_movrelsd_2_b32", "v_swaprel_b32")
    for m0 in (0x0050_0003, 0xFC01_FC40)
]
CASES = [(*case, 2, 6) for case in CASES]
CASES += [(name, 0, *registers) for name in WHOLE for registers in ((0, 2), (2, 0))]


@pytest.mark.parametrize(("name", "m0", "destination", "source"), CASES)
def test_a_relative_move_does_what_its_pseudocode_does(name, m0, destination, source):
    is_scalar = name.startswith("s_")
    place = "SGPR[{}]" if is_scalar else "VGPR[laneId][{}]"
    names = {"DST": f"{destination}U", "SRC0": f"{source}U", "M0": f"{m0}U"}
    names |= {"D0": place.format(destination), "S0": place.format(source)}
    text = re.sub(rf"\b({'|'.join(names)})\b", lambda word: names[word[0]], MANUAL[name].text)
    if not is_scalar:
        text = f"for laneId in 0 : 3 do if EXEC[laneId] then\n{text}\nendif endfor"
    operand = "s[{0}:{1}]" if name.endswith("64") else name[0] + "{0}"
    code = f"{name} " + ", ".join(operand.format(n, n + 1) for n in (destination, source))
    entry = ENTRY | {"m0": m0}
    ran = run(code, "gfx1100", entry)
    assert ran.state == smtsem.run({"pseudocode": text}, entry, target="gfx1100")
    assert not ran.rules


@pytest.mark.parametrize(
    ("code", "target", "m0"),
    [
        ("s_movrels_b32 s0, s6", "gfx1100", 100),
        ("s_movrels_b32 s0, s6", "gfx900", 96),
        ("s_movrels_b32 s0, s6", "gfx1030", 100),
        ("s_movreld_b32 s6, s0", "gfx900", 96),
        ("s_movrels_b64 s[0:1], s[6:7]", "gfx1100", 1),
        ("v_movrels_b32 v0, v6", "gfx1100", 250),
        ("v_movreld_b32 v6, v0", "gfx1100", 250),
        ("v_movrelsd_2_b32 v0, v6", "gfx1100", 0x200),
        ("v_swaprel_b32 v0, v6", "gfx1100", 0x200),
        ("v_swaprel_b32 v0, v6", "gfx1100", 0x200 << 16),
        ("s_movrelsd_2_b32 s0, s6", "gfx1100", 0x200),
        ("s_movrelsd_2_b32 s0, s6", "gfx1100", 0x200 << 16),
    ],
)
def test_past_the_last_register_a_rule_is_named(code, target, m0):
    assert run(code, target, {"m0": m0}).rules == ("index-out-of-range",)
    assert run(code, target, {"m0": m0 - 1 if m0 < 0x200 else 0}).rules == ()
