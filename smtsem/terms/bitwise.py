"""Not, and, or and xor. A function of a few atoms is known by its truth table."""

import operator
from functools import lru_cache

from smtsem.core.ops import Op, ones
from smtsem.graph import Node
from smtsem.terms.base import Rewriter, Rule, TruthTable
from smtsem.terms.segments import by_halves, side_by_side

BITWISE = ("not", "and", "or", "xor")
_MOST_ATOMS = 6
_ON_ROWS = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_INDEX = operator.attrgetter("index")


def truth_table(terms: Rewriter, node: Node) -> TruthTable:
    return terms.truth_tables.get(node) or TruthTable((node,), 0b10)


@lru_cache(maxsize=1 << 14)
def _spread(rows: int, places: tuple[int, ...], count: int) -> int:
    """The same function over `count` atoms, of which its own stand at `places`."""
    spread = 0
    for row in range(1 << count):
        own = sum((row >> place & 1) << k for k, place in enumerate(places))
        spread |= (rows >> own & 1) << row
    return spread


@lru_cache(maxsize=1 << 14)
def _trimmed(rows: int, count: int) -> tuple[tuple[int, ...], int]:
    """The places of the atoms that matter, and the rows over those alone."""
    every = range(1 << count)
    places = tuple(
        k for k in range(count) if any((rows >> r ^ rows >> (r ^ 1 << k)) & 1 for r in every)
    )
    trimmed = 0
    for row in range(1 << len(places)):
        full = sum((row >> k & 1) << place for k, place in enumerate(places))
        trimmed |= (rows >> full & 1) << row
    return places, trimmed


def aligned(a: TruthTable, b: TruthTable) -> tuple[list[Node], int, int] | None:
    """The atoms of both and the rows of each over them, unless there are too many."""
    atoms = sorted({*a.atoms, *b.atoms}, key=_INDEX)
    if len(atoms) > _MOST_ATOMS:
        return None
    place, count = atoms.index, len(atoms)
    return (
        atoms,
        _spread(a.rows, tuple(map(place, a.atoms)), count),
        _spread(b.rows, tuple(map(place, b.atoms)), count),
    )


def _with_table(terms: Rewriter, op: Op, args: tuple[Node, ...], table: TruthTable) -> Node:
    if not table.atoms:
        return terms.const(-table.rows, op.width)
    if len(table.atoms) == 1:
        if table.rows == 0b10:
            return table.atoms[0]
        op, args = Op("not", op.width), table.atoms
    node = terms.first_with(table, op, args, any(atom.varying for atom in table.atoms))
    terms.truth_tables.setdefault(node, table)
    return node


def _not(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (value,) = args
    if value.name == "not":
        return value.args[0]
    if value.name == "ballot":
        return terms.ballot(terms.not_(value.args[0]))
    if op.width == 64 and value.varying:
        return by_halves(terms, "not", args)
    atoms, rows = truth_table(terms, value)
    return _with_table(terms, op, args, TruthTable(atoms, rows ^ ones(1 << len(atoms))))


def _with_constant(terms: Rewriter, name: str, value: Node, constant: Node) -> Node | None:
    if constant.value == 0:
        return constant if name == "and" else value
    if constant.value == ones(constant.width):
        return value if name == "and" else constant if name == "or" else terms.not_(value)
    if value.name == name and value.args[1].fixed:
        return terms.make(name, value.args[0], terms.make(name, value.args[1], constant))
    return None


def _binary(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (a, b), name = args, op.name
    if b.fixed and (simpler := _with_constant(terms, name, a, b)):
        return simpler
    if "ballot" in (a.name, b.name) and not (a.varying or b.varying):
        return terms.ballot(terms.make(name, terms.lanebit(a), terms.lanebit(b)))
    if op.width > 1 and (sliced := side_by_side(terms, name, a, b)):
        return sliced
    if op.width == 64 and (a.varying or b.varying):
        return by_halves(terms, name, args)
    both = aligned(truth_table(terms, a), truth_table(terms, b))
    both = both or aligned(_as_atom(a), _as_atom(b))
    assert both
    atoms, a_rows, b_rows = both
    places, rows = _trimmed(_ON_ROWS[name](a_rows, b_rows), len(atoms))
    return _with_table(terms, op, args, TruthTable(tuple([atoms[k] for k in places]), rows))


def _as_atom(node: Node) -> TruthTable:
    return TruthTable(node.args, 0b01) if node.name == "not" else TruthTable((node,), 0b10)


RULES: dict[str, Rule] = {"not": _not, "and": _binary, "or": _binary, "xor": _binary}
