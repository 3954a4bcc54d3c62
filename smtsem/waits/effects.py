"""What one instruction reads, writes, counts and waits for, from its text and its traits alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import or_

from smtsem.assembly.expressions import Call, Value
from smtsem.assembly.forms import split_suffix
from smtsem.assembly.modifiers import DPP_CONTROLS
from smtsem.assembly.registers import Register
from smtsem.assembly.statements import Statement, parse_statements
from smtsem.core.targets import Machine
from smtsem.waits import masks
from smtsem.waits.traits import traits_of
from smtsem.waits.waiting import LONGEST_NOP, WAIT_MNEMONICS, number, waited_for

_UNUSUAL_ALU = frozenset([
    "no_result", "accumulates", "swaps", "compare", "carry_out", "select", "div_fmas",
    "writes_exec",
])  # fmt: skip
_ZERO_FLAGS = {"src_vccz": masks.VCC, "src_execz": masks.EXEC}
_HARDWARE_REGISTERS = {
    "hw_reg_mode": 1, "hw_reg_status": 2, "hw_reg_trapsts": 3, "hw_reg_hw_id": 4,
    "hw_reg_gpr_alloc": 5, "hw_reg_lds_alloc": 6, "hw_reg_ib_sts": 7,
}  # fmt: skip


@dataclass(slots=True)
class Effect:
    """The integers that name registers are masks."""

    mnemonic: str = ""
    traits: frozenset[str] = frozenset()
    operands: Sequence[int] = ()
    reads: int = 0
    """Not EXEC or M0 where they are implied, nor a destination that is only partly written."""
    writes: int = 0
    states: int = 1
    """The wait states that it counts for."""
    waits: Mapping[str, int] = field(default_factory=dict)
    lane_mask: int = 0
    """What it reads as one bit for each lane."""
    accumulator: int = 0
    """Of a dot product or a matrix instruction; `factors` are its other sources."""
    factors: int = 0
    wide_data: int = 0
    """Data of more than 64 bits that a store reads late."""
    zero_flags: int = 0
    """VCC or EXEC, where VCCZ or EXECZ is a source, or a branch tests VCCZ."""
    source_halves: frozenset[int] = frozenset()
    """The halves of each VGPR source, on gfx11, whose forwarding hazards tell them apart."""
    written_halves: int = 0
    passes: int = 0
    subject: int | str = ""
    """The hardware register that it reads or sets, or the family of an export's target."""


NOTHING = Effect(states=0)


@lru_cache(maxsize=1 << 16)
def effect_of_text(text: str, machine: Machine) -> Effect:
    return effect_of(parse_statements(text), machine)


def effect_of(statements: Sequence[Statement], machine: Machine) -> Effect:
    effect = _effect(statements[0], machine)
    for statement in statements[1:]:
        partner = _effect(statement, machine)
        effect.traits |= partner.traits
        effect.reads |= partner.reads
        effect.writes |= partner.writes
        effect.lane_mask |= partner.lane_mask
        effect.source_halves |= partner.source_halves
        effect.written_halves |= partner.written_halves
    return effect


@lru_cache(maxsize=1 << 14)
def _named(mnemonic: str, target: str) -> tuple[str, frozenset[str]]:
    name = split_suffix(mnemonic)[0]
    return name, traits_of(name, target)


def _effect(statement: Statement, machine: Machine) -> Effect:
    operands: list[int] = []
    modifiers: dict[str, Value] = {}
    effect = Effect(*_named(statement.mnemonic, machine.target), operands)
    for item in statement.fields:
        value = item.value
        if item.name:
            modifiers[item.name] = value
        elif isinstance(value, Register):
            operands.append(masks.mask_of(value))
            effect.zero_flags |= _ZERO_FLAGS.get(value.name, 0)
        elif isinstance(value, list):
            operands.append(_union([masks.mask_of(v) for v in value if isinstance(v, Register)]))
        elif isinstance(value, str) and value.lower() != "off":
            modifiers[value.lower()] = 1
        else:
            operands.append(0)
    if "valu" in effect.traits:
        _read_alu(effect, machine)
        _read_vector(effect, modifiers, machine)
        if machine.generation == 11:
            _read_halves(effect, statement)
    elif "salu" in effect.traits:
        _read_alu(effect, machine)
        _read_scalar(effect, statement, machine)
    else:
        _read_memory(effect, modifiers)
    if effect.zero_flags & masks.VCC:
        effect.reads |= masks.vcc_of(machine.wave)
    return effect


def _union(operands: Sequence[int]) -> int:
    return reduce(or_, operands, 0)


def _read_alu(effect: Effect, machine: Machine) -> None:
    traits, operands = effect.traits, effect.operands
    if traits.isdisjoint(_UNUSUAL_ALU):
        effect.writes, effect.reads = operands[0] if operands else 0, _union(operands[1:])
        return
    # The e32 forms may leave their VCC operands out.
    vcc = masks.vcc_of(machine.wave)
    results, implied = 0 if "no_result" in traits else 1, 0
    if "compare" in traits and len(operands) < 3:
        results = 0
        implied = 0 if "writes_exec" in traits and machine.generation >= 10 else vcc
    elif "carry_out" in traits:
        results, implied = (2, 0) if len(operands) > 3 else (1, vcc)
    effect.writes = _union(operands[: 2 if "swaps" in traits else results]) | implied
    effect.reads = _union(operands[0 if traits & {"accumulates", "swaps"} else results :])
    if "writes_exec" in traits:
        effect.writes |= masks.EXEC
    if traits & {"select", "carry_in"}:
        effect.lane_mask = operands[-1] if len(operands) > 3 else vcc
    elif "div_fmas" in traits:
        effect.lane_mask = vcc
    effect.reads |= effect.lane_mask


def _read_scalar(effect: Effect, statement: Statement, machine: Machine) -> None:
    if "reads_vcc" in effect.traits:
        effect.zero_flags = masks.VCC
    elif effect.mnemonic in WAIT_MNEMONICS:
        values = [item.value for item in statement.fields]
        effect.waits = waited_for(effect.mnemonic, values, machine.generation)
    elif effect.mnemonic == "s_nop" and statement.fields and machine.generation < 10:
        effect.states = number(statement.fields[0].value) % LONGEST_NOP + 1
    elif "hardware_register" in effect.traits and statement.fields:
        selector = statement.fields[0 if "setreg" in effect.traits else -1].value
        named = selector.args[0] if isinstance(selector, Call) and selector.args else selector
        if isinstance(named, str):
            effect.subject = _HARDWARE_REGISTERS.get(named.lower(), named.lower())
        else:
            effect.subject = number(named) % 64


def _read_vector(effect: Effect, modifiers: Mapping[str, Value], machine: Machine) -> None:
    traits, operands = effect.traits, effect.operands
    if effect.zero_flags:
        effect.traits |= {"reads_zero_flag"}
    if not DPP_CONTROLS.keys().isdisjoint(modifiers):
        effect.traits |= {"dpp"}
    if (modifiers or "nibble_result" in traits) and _writes_a_part(effect, modifiers):
        effect.traits |= {"part_result"}
    if "dot" in traits or "mfma" in traits or "wmma" in traits:
        place = 0 if "accumulates" in traits else 3
        effect.accumulator = _union(operands[place : place + 1])
        effect.factors = _union([each for i, each in enumerate(operands) if i not in (0, place)])
    if "mfma" in traits:
        effect.passes = _passes(traits, modifiers, machine.target)


def _read_halves(effect: Effect, statement: Statement) -> None:
    values = [item.value for item in statement.fields]
    halves = [masks.halves_of(value) for value in values if isinstance(value, Register)]
    results = 2 if "swaps" in effect.traits else 1 if effect.writes & masks.VGPRS else 0
    first_source = 0 if effect.traits & {"accumulates", "swaps"} else results
    effect.written_halves = _union(halves[:results])
    effect.source_halves = frozenset(filter(None, halves[first_source:]))


def _writes_a_part(effect: Effect, modifiers: Mapping[str, Value]) -> bool:
    """Whether the result is moved within its register on the way out."""
    traits = effect.traits
    if "dst_sel" in modifiers:
        return str(modifiers["dst_sel"]).upper() != "DWORD"
    if "high_mix" in traits:
        return _bits(modifiers.get("op_sel_hi", []))[:1] == [1]
    first = 2 if "byte_result" in traits else len(effect.operands) - 1
    chosen = "mfma" not in traits and any(_bits(modifiers.get("op_sel", []))[first:])
    return chosen or "nibble_result" in traits


def _bits(value: Value) -> list[int]:
    return [number(item) for item in value] if isinstance(value, list) else []


def _passes(traits: frozenset[str], modifiers: Mapping[str, Value], target: str) -> int:
    if "dgemm" in traits:
        return 4 if "shape_4" in traits else 16 if target == "gfx950" else 8
    passes = 2 if "shape_4" in traits else 16 if "shape_32" in traits else 8
    # The formats 0 and 1 have eight bits, and run at half the rate of the narrower ones.
    formats = [number(modifiers.get(name, 0)) for name in ("cbsz", "blgp")]
    slow = "chosen_formats" in traits and min(formats) < 2
    return passes // 2 if "dense" in traits and not slow else passes


def _read_memory(effect: Effect, modifiers: Mapping[str, Value]) -> None:
    traits, operands = effect.traits, effect.operands
    if "gds" in modifiers:
        effect.traits |= {"unmodelled"}
    if "export" in traits:
        effect.subject = next(iter(modifiers), "").rstrip("0123456789").removesuffix("z")
    returns = "atomic" in traits and (
        "glc" in modifiers or "sc0" in modifiers or "RETURN" in str(modifiers.get("th")).upper()
    )
    if "to_lds" in traits or "lds" in modifiers:
        effect.traits |= {"to_lds", "early_m0"}
        effect.reads = _union(operands)
        return
    if "load" in traits or returns:
        effect.traits |= {"load"}
        effect.writes = _union(operands[:1])
    # Outside the flat family, an atomic returns into its data.
    separate = "load" in traits or (returns and "segment" in traits)
    sources = operands[1:] if separate else operands
    effect.reads = _union(sources) | (masks.FLAT_SCRATCH if "reads_flat_scratch" in traits else 0)
    if "vmem" in traits and traits & {"store", "atomic"} and len(sources) > 1:
        data = sources[1] if "segment" in traits else sources[0]
        if data.bit_count() > 2 and ("segment" in traits or not sources[-1]):
            effect.wide_data = data
            effect.traits |= {"wide_store"}
