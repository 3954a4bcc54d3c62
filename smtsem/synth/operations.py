"""The instructions that work within a lane, as steps of a sketch."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from smtsem import holes
from smtsem.core.locations import Location, register
from smtsem.core.program import Program
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.synth.code import INLINE, Costs, assembled, constant_text, is_legal
from smtsem.synth.search import COST_WIDTH, Model, Sketch, run_on

# By their number of sources.
BITWISE = {
    **dict.fromkeys(["v_mov_b32", "v_not_b32", "v_bfrev_b32"], 1),
    **dict.fromkeys(["v_and_b32", "v_or_b32", "v_xor_b32", "v_xnor_b32"], 2),
    **dict.fromkeys(["v_lshlrev_b32", "v_lshrrev_b32", "v_ashrrev_i32"], 2),
    **dict.fromkeys(["v_bfe_u32", "v_bfe_i32", "v_bfi_b32", "v_alignbit_b32", "v_perm_b32"], 3),
    **dict.fromkeys(["v_and_or_b32", "v_lshl_or_b32", "v_or3_b32", "v_xor3_b32"], 3),
    "v_bitop3_b32": 3,
}
_COMMONEST = ("v_and_b32", "v_or_b32", "v_xor_b32", "v_lshlrev_b32", "v_lshrrev_b32", "v_bfi_b32")
COMMON = {mnemonic: BITWISE[mnemonic] for mnemonic in _COMMONEST}
"""A long answer is found far sooner among these, if it is there."""
FOR_ADDRESSES = {
    **dict.fromkeys(["v_and_b32", "v_xor_b32", "v_lshlrev_b32", "v_lshrrev_b32"], 2),
    **dict.fromkeys(["v_mad_u32_u24", "v_xad_u32", "v_bfi_b32", "v_lshl_or_b32"], 3),
    "v_bfrev_b32": 1,
}
_WITH_TABLE = {"v_bitop3_b32": " bitop3:{}"}
_TABLE, _TABLE_HOLE = holes.variable("table", 0, 255)
_SOURCES = tuple(register("v", number) for number in range(3))
_RESULT = register("v", 3)
_SOME_LITERAL = "0x12345678"


class Operation(NamedTuple):
    mnemonic: str
    program: Program
    """From v0 and upward to v3."""
    takes_literal: tuple[bool, ...]
    """For each source."""


def _line(mnemonic: str, to: str, sources: Sequence[str], table: str) -> str:
    return f"{mnemonic} {to}, {', '.join(sources)}{_WITH_TABLE.get(mnemonic, '').format(table)}"


def operations_on(machine: Machine, source_counts: dict[str, int]) -> list[Operation]:
    return list(filter(None, (_operation(*each, machine) for each in source_counts.items())))


@cache
def _operation(mnemonic: str, count: int, machine: Machine) -> Operation | None:
    def lines(literal_at: int | None = None) -> list[str]:
        sources = [_SOME_LITERAL if n == literal_at else f"v{n}" for n in range(count)]
        return [_line(mnemonic, _RESULT.name, sources, "$0")]

    if not is_legal(lines(), machine, [_TABLE_HOLE]):
        return None
    takes_literal = tuple(is_legal(lines(n), machine, [_TABLE_HOLE]) for n in range(count))
    return Operation(mnemonic, assembled(lines(), machine, [_TABLE_HOLE]), takes_literal)


def sketch_operations(
    sketch: Sketch,
    operations: Sequence[Operation],
    costs: Costs,
    inputs: dict[Location, Node],
    destinations: Sequence[Location],
) -> Node:
    """Adds a step for each destination, and gives the value of the last.

    A source is an input, an earlier result, an inline constant, or the step's one other word.
    """
    terms, values = sketch.terms, list(inputs.items())
    readers: list[list[Node]] = [[] for _ in range(len(inputs) + len(destinations))]
    for destination in destinations:
        values.append(
            (destination, _add_step(sketch, operations, costs, values, destination, readers))
        )
    # Code with a result that nothing reads is a shorter sequence in disguise.
    sketch.limits += [terms.or_(*each) for each in readers[len(inputs) : -1]]
    return values[-1][1]


def _add_step(
    sketch: Sketch,
    operations: Sequence[Operation],
    costs: Costs,
    values: list[tuple[Location, Node]],
    destination: Location,
    readers: list[list[Node]],
) -> Node:
    terms, choice = sketch.terms, sketch.unknown(len(operations))
    word, table = sketch.unknown(1 << 32), sketch.unknown(256)
    names = [location.name for location, _ in values]
    given, kinds, constants, through_sgpr = {_TABLE: table}, [], [], []
    for place, stand_in in enumerate(_SOURCES):
        kind, small = sketch.unknown(len(values) + 2), sketch.unknown(len(INLINE))
        inline = terms.make("add", terms.resize(small, 32), terms.const(INLINE.start, 32))
        given[stand_in] = sketch.chosen(kind, [*(value for _, value in values), inline, word])
        kinds.append(kind)
        constants.append((inline, word))
        flags = [each.takes_literal[place:][:1] for each in operations]
        is_read = sketch.chosen(choice, [terms.const(bool(flag), 1) for flag in flags])
        refuses_literal = sketch.chosen(choice, [terms.const(f == (False,), 1) for f in flags])
        through_sgpr.append(terms.and_(refuses_literal, sketch.equals(kind, len(values) + 1)))
        for number in range(len(values)):
            readers[number].append(terms.and_(is_read, sketch.equals(kind, number)))
    if sketch.writers:
        sketch.cases = [sketch.equals(choice, number) for number in range(len(operations))][::-1]
    needs_sgpr = terms.or_(*through_sgpr)
    sketch.costs.append(terms.const(costs.valu, COST_WIDTH))
    sketch.charge(needs_sgpr, costs.salu)
    sketch.wish(terms.not_(terms.or_(*[sketch.equals(k, len(values) + 1) for k in kinds])))
    sketch.wish_for_first(choice)
    sketch.wish(*[sketch.is_below(word, 1 << bits) for bits in (16, 8)])
    sketch.wish(*[sketch.is_below(inline, 32) for inline, _ in constants])

    def write(model: Model) -> list[str]:
        operation, lines = operations[model(choice)], []
        texts = [[constant_text(model(each)) for each in pair] for pair in constants]
        if model(needs_sgpr):
            lines.append(f"s_mov_b32 s0, {texts[0][1]}")
            texts = [[inline, "s0"] for inline, _ in texts]
        sources = [
            [*names, *texts[n]][model(kinds[n])] for n in range(len(operation.takes_literal))
        ]
        return [*lines, _line(operation.mnemonic, destination.name, sources, hex(model(table)))]

    sketch.writers.append(write)
    return sketch.chosen(
        choice, [run_on(terms, each.program, given, _RESULT) for each in operations]
    )
