"""The instructions that move whole registers between lanes, as steps of a sketch."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from smtsem import holes
from smtsem.assembly.reader import instruction_of
from smtsem.core.locations import Location, register
from smtsem.core.program import Program
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.synth.code import Costs, assembled, constant_text, is_inline, is_legal
from smtsem.synth.search import COST_WIDTH, Model, Sketch, run_on

SOURCE, RESULT = register("v", 0), register("v", 1)
_WORDS = (register("s", 0), register("s", 1))
_IMMEDIATE = re.compile(r"<(\w+)\.\.(\w+)>")
_MASKS = "row_mask:<0x0..0xf> bank_mask:<0x0..0xf>"
_CONTROLS = (
    f"quad_perm:[{','.join(['<0..3>'] * 4)}]",
    "row_mirror", "row_half_mirror", "row_xmask:<0..15>", "row_share:<0..15>",
    "row_newbcast:<0..15>", "row_ror:<1..15>", "row_shl:<1..15>", "row_shr:<1..15>",
    "wave_rol:1", "wave_ror:1", "wave_shl:1", "wave_shr:1", "row_bcast:15", "row_bcast:31",
)  # fmt: skip

# Each move is the first of its spellings that the target has. `<0..3>` is an immediate, and `{0}`
# and `{1}` are any two words. Fetching inactive lanes is free, and asks less of EXEC.
_SPELLINGS: tuple[tuple[str, ...], ...] = (
    ("v_mov_b32 {to}, {source}",),
    *(
        tuple(f"v_mov_b32_dpp {{to}}, {{source}} {control} {_MASKS}{fi}" for fi in (" fi:1", ""))
        for control in _CONTROLS
    ),
    (f"v_mov_b32_dpp {{to}}, {{source}} dpp8:[{','.join(['<0..7>'] * 8)}] fi:1",),
    ("v_permlane16_b32 {to}, {source}, {0}, {1} op_sel:[1,0]",),
    ("v_permlanex16_b32 {to}, {source}, {0}, {1} op_sel:[1,0]",),
    ("v_permlane64_b32 {to}, {source}",),
    ("v_permlane16_swap_b32 {to}, {to}",),
    ("v_permlane32_swap_b32 {to}, {to}",),
    ("v_readlane_b32 s0, {source}, <0..LAST>\nv_mov_b32 {to}, s0",),
    ("v_readlane_b32 s0, {source}, <0..LAST>\nv_writelane_b32 {to}, s0, <0..LAST>",),
    ("ds_swizzle_b32 {to}, {source} offset:<0x0..0xffff>",),
)

# A lane's content is followed as a byte: MOVED plus the lane of v0 that it came from.
_MOVED, _KEPT, _WIDTH = 0x80, 0x40, 8


class Style(NamedTuple):
    in_place: bool = False
    """The result replaces v0."""
    partial_exec: bool = False
    """No value may pass through a third lane, which might be inactive."""


class Move(NamedTuple):
    template: str
    program: Program
    """From v0 to v1, with holes for the immediates and s0 and s1 for the words."""
    immediates: tuple[tuple[Location, holes.Hole], ...]
    cost: int

    @property
    def reads_its_destination(self) -> bool:
        return "{source}" not in self.template

    @property
    def description(self) -> str:
        """Its DPP control, or else its mnemonics."""
        if instruction_of(self.program.steps[0]).extension:
            return self.template.split()[3].partition(":[")[0].partition(":<")[0]
        return "+".join(line.split()[0] for line in self.template.splitlines())

    @property
    def writes_inactive_lanes(self) -> bool:
        return "ignores_exec" in instruction_of(self.program.steps[-1]).definition.traits

    @property
    def takes_words(self) -> bool:
        return "{0}" in self.template


@cache
def moves_on(machine: Machine, costs: Costs) -> list[Move]:
    found = [
        next(filter(None, (_move(t, machine, costs) for t in each)), None) for each in _SPELLINGS
    ]
    return [move for move in found if move]


def _move(template: str, machine: Machine, costs: Costs) -> Move | None:
    template = template.replace("LAST", str(machine.wave - 1))
    immediates = tuple(
        holes.variable(f"immediate{n}", int(low, 0), int(high, 0))
        for n, (low, high) in enumerate(_IMMEDIATE.findall(template))
    )
    numbers, its_holes = iter(range(len(immediates))), [hole for _, hole in immediates]
    text = _IMMEDIATE.sub(lambda _: f"${next(numbers)}", template)
    lines = text.format(*(word.name for word in _WORDS), to="v1", source="v0").splitlines()
    if not is_legal(lines, machine, its_holes):
        return None
    program = assembled(lines, machine, its_holes)
    return Move(template, program, immediates, costs.of(lines, machine, its_holes))


def sketch_moves(
    sketch: Sketch, moves: Sequence[Move], costs: Costs, length: int, style: Style
) -> Node:
    """Adds `length` steps. Gives, in each lane, what `pattern_term` makes of the result's origin.

    Each step reads v0 or v1 and writes v1, or in place, either. That covers all data because
    these instructions only move it.
    """
    terms = sketch.terms
    held = [pattern_term(sketch, range(terms.wave)), terms.const(0, _WIDTH)]
    for index in range(length):
        if index == length - 1:
            to = terms.const(not style.in_place, 1)
        else:
            to = sketch.unknown(2) if style.in_place and not style.partial_exec else terms.true
        source = sketch.unknown(2) if index and not style.partial_exec else terms.false
        origin = _add_step(sketch, moves, costs, source, to)
        moved = terms.gather(sketch.chosen(source, held), origin)
        kept = terms.eq(origin, terms.const(_KEPT, _WIDTH))
        others = terms.select(kept, sketch.chosen(to, held), terms.const(0, _WIDTH))
        value = terms.select(terms.extract(origin, _WIDTH - 1, 1), moved, others)
        held = [terms.select(to, held[0], value), terms.select(to, value, held[1])]
    return held[not style.in_place]


def pattern_term(sketch: Sketch, pattern: Sequence[int]) -> Node:
    return sketch.terms.table([_MOVED | lane for lane in pattern], _WIDTH)


def _add_step(sketch: Sketch, moves: Sequence[Move], costs: Costs, source: Node, to: Node) -> Node:
    """Gives what the chosen move leaves in a lane: the lane that it read, or KEPT."""
    terms, choice = sketch.terms, sketch.unknown(len(moves))
    numbered = terms.resize(pattern_term(sketch, range(terms.wave)), 32)
    words = [sketch.unknown(1 << 32) for _ in _WORDS]
    needs_sgpr = terms.not_(terms.or_(terms.eq(*words), *map(sketch.is_inline, words)))
    origins, offsets, masks = [], [], []
    for number, move in enumerate(moves):
        is_chosen = sketch.equals(choice, number)
        offsets.append([sketch.unknown(hole.high - hole.low + 1) for _, hole in move.immediates])
        masks.append(offsets[-1][-2:] if _MASKS in move.template else [terms.const(15, 4)] * 2)
        values = dict(zip([location for location, _ in move.immediates], offsets[-1], strict=True))
        values |= {SOURCE: numbered, RESULT: terms.const(_KEPT, 32)}
        values |= dict(zip(_WORDS, words, strict=True))
        if move.reads_its_destination:
            values[RESULT] = numbered
            sketch.limits.append(terms.or_(terms.not_(is_chosen), terms.eq(source, to)))
        origins.append(terms.resize(run_on(terms, move.program, values, RESULT), _WIDTH))
        if move.takes_words:
            sketch.charge(terms.and_(is_chosen, needs_sgpr), costs.salu)
    sketch.wish(terms.not_(source))
    sketch.wish_for_first(choice)
    for rows_or_banks in zip(*masks, strict=True):
        sketch.wish(sketch.equals(sketch.chosen(choice, rows_or_banks), 15))
    prices = [terms.const(move.cost, COST_WIDTH) for move in moves]
    sketch.costs.append(sketch.chosen(choice, prices))

    def write(model: Model) -> list[str]:
        move, given = moves[model(choice)], iter(offsets[model(choice)])

        def immediate(match: re.Match[str]) -> str:
            value = int(match[1], 0) + model(next(given))
            return hex(value) if match[1].startswith("0x") else str(value)

        text = _IMMEDIATE.sub(immediate, move.template)
        first, second = map(model, words)
        operands = [constant_text(first), constant_text(second)]
        if move.takes_words and not (first == second or is_inline(first) or is_inline(second)):
            text, operands[0] = f"s_mov_b32 s0, {operands[0]}\n{text}", "s0"
        return text.format(*operands, to=f"v{model(to)}", source=f"v{model(source)}").splitlines()

    sketch.writers.append(write)
    return sketch.chosen(choice, origins)
