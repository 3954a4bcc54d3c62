import json
import random
from contextlib import suppress

import pytest

from smtsem.audit.compare import audit_instruction
from smtsem.audit.manuals import PACKAGED, packaged_manual, pasted_manual
from smtsem.audit.run import selected
from smtsem.core.errors import InputError, Source
from smtsem.core.settings import Settings

PASTED = """\
12.7 VOP2 Instructions

V_XAD_U32 499
Take the exclusive or of two inputs, and then add
a third input.

sum = S2.u32;
sum += S0.u32 ^ S1.u32;
D0.u32 = sum

Notes
No carry (in or out).

v_max3_u32:
D0.u32 = v_max_u32(S2.u32, v_max_u32(S1.u32, S0.u32))
"""
MARKDOWN = """\
#### **V\\_XAD\\_U32 499**

Some words about `S0`.

`D0.u32 = S2.u32 + (S1.u32 ^ S0.u32)`

#### **S\\_NOT\\_B32 4**

```text
D0.u32 = 0xffffffffU - S0.u32;
SCC = S0.u32 != 0xffffffffU
```
"""


@pytest.fixture
def audit(cli, tmp_path):
    def run(text, *flags, target="gfx950"):
        path = tmp_path / "manual.txt"
        path.write_bytes(text.encode())
        return cli("audit", path, "--target", target, "-j", 1, *flags)

    return run


def finding(text, target="gfx950"):
    [(name, manual)] = selected([pasted_manual(Source(text), target)])
    return audit_instruction(name, manual, Settings())


@pytest.mark.parametrize("text", [PASTED, "\ufeff" + PASTED.replace("\n", "\r\n"), MARKDOWN])
def test_pasted_pseudocode_is_proved_equal(audit, text):
    ran = audit(text, "--json", "-")
    assert ran.status == 0
    assert [each["verdict"] for each in ran.results] == ["equal", "equal"]


def test_a_difference_comes_with_its_input(audit):
    ran = audit("V_SAD_U32\nD0.u32 = abs(S0.i32 - S1.i32) + S2.u32", "--json", "-")
    [result] = ran.results
    a, b, c = (int(result["input"][name], 16) for name in ("S0", "S1", "S2"))
    assert (ran.status, result["verdict"]) == (1, "different")
    assert int(result["ours"]["D0"], 16) == (abs(a - b) + c) % 2**32
    assert result["manual"] != result["ours"]


@pytest.mark.parametrize(
    "text",
    [
        "S_AND_B32\nD0.u32 = S0.u32 & S1.u32",
        "S_MOV_B32\nD0.b32 = S0.b32; SCC = 1'1U",
        "V_MOV_B32\nD0.b16 = S0.b16",
        "V_LSHLREV_B64\nD0.u64 = S1.u64 << S0[4 : 0].u32",
        "V_CMP_LT_U32\nD0.u64[laneId] = S0.i32 < S1.i32",
        "V_ADD_CO_U32\nD0.u32 = S0.u32 + S1.u32",
        "S_CBRANCH_SCC0\nif SCC then PC += signext(SIMM16.i16 * 16'4) endif; PC += 4LL",
        "V_READLANE_B32\nD0.b32 = VGPR[S1.u32[4 : 0]][SRC0.u32]",
        "V_ADD_F32\nD0.f32 = S0.f32 - S1.f32",
    ],
)
def test_wrong_pseudocode_is_different(text):
    result = finding(text)
    assert (result.verdict, result.ok) == ("different", False)


def test_a_width_of_32_may_be_left_out():
    assert finding("V_MAX_I32\nD0.i = S1.i > S0.i ? S1.i : S0.i").verdict == "equal"
    assert finding("V_MAX_I32\nD0.u = S1.u > S0.u ? S1.u : S0.u").verdict == "different"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("DS_WRITE_B32\nMEM[ADDR].b32 = DATA", "does not cover memory"),
        ("V_XADD_U32\nD0 = S0", "did you mean"),
    ],
)
def test_what_is_not_compared_says_why(text, reason):
    assert reason in finding(text).reason


def test_clamp_is_compared_on_the_exact_result():
    assert finding("V_ADD_I32\nD0.i32 = S1.i32 + S0.i32").verdict == "equal"
    unsigned = finding("V_ADD_I32\nD0.u32 = S1.u32 + S0.u32")
    assert (unsigned.verdict, unsigned.input["CLAMP"]) == ("different", 1)


def test_an_erratum_excuses_only_its_own_difference():
    text = "V_LSHL_ADD_U64\nD0.u64 = S2.u64 + (S0.u64 << (S1.u32 & {}))"
    assert finding(text.format(7)).errata == ("wide-add-shift-limit",)
    assert not finding(text.format(3)).ok


def test_a_known_difference_is_still_checked_where_the_two_must_agree():
    text = """V_PERMLANE32_SWAP_B32
        for i in 32 : 63 do
          held = VGPR[i][VDST];
          VGPR[i][VDST] = VGPR[i - 32][SRC0];
          VGPR[i - 32][SRC0] = {}
        endfor"""
    assert finding(text.format("held")).errata == ("swap-writes-active-lanes",)
    assert not finding(text.format("0")).ok


def test_what_cannot_be_read_is_named_with_its_line(audit):
    ran = audit("V_MOV_B32\n\nD0.b32 = = S0\nS_GETPC_B64\nD0.i64 = PC + 4LL")
    assert ran.status == 3
    assert "not readable gfx950   v_mov_b32" in ran.out
    assert "manual.txt:3:10: unexpected '='" in ran.out
    assert "not defined" in ran.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("D0.u32 = S0.u32", "expected a line with a mnemonic"),
        ("V_MOV_B32\nD0 = S0\nV_MOV_B32\nD0 = 0", "already has other pseudocode, from line 1"),
    ],
)
def test_bad_files_are_errors(audit, text, message):
    ran = audit(text)
    assert ran.status == 2
    assert message in ran.err


def test_damaged_pseudocode_never_crashes():
    choices = random.Random(0)
    pieces = ["", "(", "[", "S3", "VGPR[0]", "0.5", "v_xad_u32(", "\n", "`", "'", ".f32", "EXEC"]
    verdicts = set()
    for _ in range(150):
        place = choices.randrange(len(PASTED))
        text = PASTED[:place] + choices.choice(pieces) + PASTED[place + choices.randrange(4) :]
        with suppress(InputError):
            for name, manual in selected([pasted_manual(Source(text), "gfx950")]):
                verdicts.add(audit_instruction(name, manual, Settings()).verdict)
    assert {"equal", "not readable"} <= verdicts


@pytest.mark.parametrize("target", PACKAGED)
def test_a_sample_of_each_manual_agrees(target):
    pytest.importorskip("tinygrad")
    everything = [each for each in selected([packaged_manual(target)]) if each[0][:3] != "ds_"]
    sample = random.Random(0).sample(everything, 30)
    findings = [audit_instruction(name, manual, Settings(2)) for name, manual in sample]
    assert sum(each.ok for each in findings) >= 24
    assert [each for each in findings if each.verdict == "different" and not each.ok] == []


def test_json_can_go_to_a_file(audit, tmp_path):
    ran = audit(PASTED, "-k", "XAD", "--json", tmp_path / "out.json")
    [result] = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (result["name"], result["ok"]) == ("v_xad_u32", True)
    assert ran.out.startswith("equal")
