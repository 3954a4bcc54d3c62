"""The memory instructions against AMD's pseudocode, in one lane and on chosen values.

The pseudocode leaves addresses to the prose, so this test adds up their parts itself.
"""

import random
import re
from importlib import import_module

import pytest

from smtsem.assembly.reader import read_assembly
from smtsem.audit.examples import example
from smtsem.audit.manuals import PACKAGED
from smtsem.core.errors import Source
from smtsem.core.proof import Side
from smtsem.core.state_json import in_lane
from smtsem.core.targets import machine_for
from smtsem.emulator.states import state_from_json
from smtsem.tracing.inputs import read_alone
from smtsem.tracing.trace import run_wave

pytest.importorskip("tinygrad")

LANE, OFFSET, OFFSET0, OFFSET1, M0 = 5, 16, 1, 2, 0x18110
ADDRESS_PARTS = {"ADDR": 0x40, "VADDR": 0x40, "VOFFSET": 0x40, "SOFFSET": 0x20}
ADDRESS_PARTS |= {"SADDR": 0x100, "SBASE": 0x100, "RESOURCE": 0x100}
RAW_BUFFER = (0x31016000 << 32 | 0x1000) << 64
ACCESS = re.compile(r"MEM\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\.([uib](\d+))")
RESULTS = ("RETURN_DATA", "VDATA", "SDATA")
LEFT_OUT = re.compile("_tr_|^scratch_|^flat_")
"""The first have no formula, and the others come from the templates of the global accesses."""


def instructions():
    """Each mnemonic once."""
    found = {}
    for target, package in PACKAGED.items():
        pseudocode = import_module(f"tinygrad.runtime.autogen.amd.{package}.str_pcode").PCODE
        for opcode, text in pseudocode.items():
            name = opcode.name.lower()
            if "MEM[" in text and not LEFT_OUT.search(name) and example(name, target):
                found.setdefault(name, pytest.param(name, target, text, id=f"{target}-{name}"))
    return list(found.values())


def as_a_side(text, space, base):
    """With our builtins for MEM, and the operands in SGPRs."""
    has_own_offset = "OFFSET" in re.sub(r"Calc\w+\(.*\)", "", text)
    address = base if has_own_offset else base + OFFSET
    text = re.sub(r"//.*|declare OFFSET.*", "", text)
    text = re.sub(r"Calc\w+\(.*\)", f"{address}ULL", text)
    text = re.sub(rf"\b({'|'.join(RESULTS)})\b", "RESULT", text)
    text = re.sub(
        rf"^{ACCESS.pattern}( .?= .*?);?$",
        rf'cell = MEM[\1].\2; cell.\2\4; store("{space}", \1, cell);',
        text,
        flags=re.MULTILINE,
    )
    text = ACCESS.sub(rf'load("{space}", \1, \3).\2', text)
    offsets = (OFFSET, 0) if "laneID" in text else (OFFSET0, OFFSET1)
    return f"""
        declare RESULT : 512'B; RESULT = SGPR[40].b512; DATA = SGPR[60].b128; DATA0 = DATA
        DATA2 = SGPR[64].b128; laneID = {LANE}U; OFFSET = {OFFSET}U; INST_OFFSET = OFFSET
        OFFSET0 = 8'{offsets[0]}U; OFFSET1 = 8'{offsets[1]}U
        ADDR = {address}ULL; ADDR_BASE = {base}U; SGPR_ADDR = {base}ULL
        {text}
        SGPR[40].b512 = RESULT"""


def words(names, value):
    return {name: value >> 32 * index & 0xFFFFFFFF for index, name in enumerate(names)}


def sgprs(first, count):
    return [f"s{first + index}" for index in range(count)]


def values(choices, bits):
    """What memory holds, and two operands: far from it, equal to it, and next to it."""
    held, other = choices.getrandbits(bits) | 1 << bits - 1, choices.getrandbits(bits - 1)
    pairs = [(held, other), (other, held), (held - 1, other), (held + 1, other)]
    return [(held, *pair) for pair in pairs] + [(0, other, held), (other, held, 1)]


@pytest.mark.parametrize(("name", "target", "text"), instructions())
def test_one_lane_does_what_the_pseudocode_does(name, target, text):
    machine, choices = machine_for(target, 64, errata=False), random.Random(name)
    offsets = f"offset0:{OFFSET0} offset1:{OFFSET1}" if "OFFSET1.u32 *" in text else "offset:16"
    ours = read_assembly(Source(f"{example(name, target, 64)} {offsets}"), machine)
    registers = {
        each.parameter.name: [location.name for location in each.registers]
        for each in ours.steps[0].detail.operands
    }
    parts = {part: value for part, value in ADDRESS_PARTS.items() if registers.get(part)}
    space = "lds" if name.startswith("ds_") else "memory"
    side = Side("pseudocode", Source(as_a_side(text, space, sum(parts.values()))))
    theirs = read_alone(side, {}, target, 64).after
    bits = int(ACCESS.search(text)[3])
    cases = values(choices, bits)
    for held, first, second in cases if "tmp" in text else cases[:1]:
        content = (held.to_bytes(bits // 8, "little") * 1400)[:1400]
        content = content if "tmp " in text else choices.randbytes(1400)
        data = choices.getrandbits(128) << 2 * bits | second << bits | first
        given = {"D0": choices.getrandbits(512), "DATA": data, "DATA0": data, "DATA1": second}
        given |= {part: value | RAW_BUFFER for part, value in parts.items()}
        state = {"exec": 1 << LANE, "m0": M0, space: {"0": content.hex(), "0x8000": content.hex()}}
        for operand, value in given.items():
            state |= words(registers.get(operand, ()), value)
        result = registers.get("D0", [])
        old = sum(state[each] << 32 * index for index, each in enumerate(result))
        state |= words(sgprs(40, 16), old if result else data)
        state |= words(sgprs(60, 4), data) | words(sgprs(64, 4), second)
        found, wanted = (run_wave(p, 64, state_from_json(state, 64)).state for p in (ours, theirs))
        assert [in_lane(found[each], LANE) for each in result] == [
            wanted.get(each, hex(state[each])) for each in sgprs(40, len(result))
        ]
        assert found[space] == wanted[space]
