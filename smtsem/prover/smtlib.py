"""Writes a flat formula as SMT-LIB, naming things by first visit so that a shape is one text."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from smtsem.core.ops import EXTREMES, Op, ones
from smtsem.graph import Node
from smtsem.prover.solver import Query

_SAME_NAME = (
    "not", "and", "or", "xor", "add", "sub", "mul", "shl", "lshr", "ashr",
    "udiv", "urem", "sdiv", "srem",
)  # fmt: skip
_RELATIONS = {"eq": "=", "ult": "bvult", "slt": "bvslt"}
_LOGIC = ("not", "and", "or", "xor")


def _number(value: int, width: int) -> str:
    return f"(_ bv{value} {width})"


def _bits(text: str, low: int, width: int = 1) -> str:
    return f"((_ extract {low + width - 1} {low}) {text})"


def _extreme(op: Op, args: list[str]) -> str:
    chosen = args if op.name.endswith("min") else args[::-1]
    return f"(ite (bv{op.name[0]}lt {args[0]} {args[1]}) {chosen[0]} {chosen[1]})"


def _high_product(op: Op, args: list[str]) -> str:
    a, b = (f"((_ zero_extend {op.width}) {arg})" for arg in args)
    return _bits(f"(bvmul {a} {b})", op.width, op.width)


def _popcount(op: Op, args: list[str]) -> str:
    def count(low: int, length: int, width: int) -> str:
        needed, half = length.bit_length(), length // 2
        total = _bits(args[0], low)
        if half:
            total = f"(bvadd {count(low, half, needed)} {count(low + half, length - half, needed)})"
        return f"((_ zero_extend {width - needed}) {total})"

    return count(0, op.width, op.width)


def _zeros(op: Op, args: list[str]) -> str:
    text = _number(op.width, op.width)
    for count in reversed(range(op.width)):
        bit = _bits(args[0], count if op.name == "ctz" else op.width - 1 - count)
        text = f"(ite (= {bit} #b1) {_number(count, op.width)} {text})"
    return text


def _joined(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"(concat {' '.join(parts)})"


TEXT: dict[str, Callable[[Op, list[str]], str]] = {
    **dict.fromkeys(_SAME_NAME, lambda op, args: f"(bv{op.name} {' '.join(args)})"),
    "concat": lambda _, args: _joined(args),
    **dict.fromkeys(EXTREMES, _extreme),
    "extract": lambda op, args: _bits(args[0], op.params[0], op.width),
    "zext": lambda op, args: f"((_ zero_extend {op.width - op.params[0]}) {args[0]})",
    "sext": lambda op, args: f"((_ sign_extend {op.width - op.params[0]}) {args[0]})",
    "mulhi": _high_product,
    "popcount": _popcount,
    "clz": _zeros,
    "ctz": _zeros,
    "reverse": lambda op, args: _joined([_bits(args[0], bit) for bit in range(op.width)]),
}


def _lookup(values: Sequence[int], width: int, index: str) -> str:
    """`values[index]` as a decision tree for each bit; their number is a power of two."""

    def tree(column: int, bits: int) -> str:
        if column in (0, ones(1 << bits)):
            return "#b1" if column else "#b0"
        half = 1 << bits - 1
        low, high = column & ones(half), column >> half
        if low == high:
            return tree(low, bits - 1)
        return (
            f"(ite (= {_bits(index, bits - 1)} #b1) {tree(high, bits - 1)} {tree(low, bits - 1)})"
        )

    used, depth = max(values).bit_length(), len(values).bit_length() - 1
    columns = [sum((v >> bit & 1) << k for k, v in enumerate(values)) for bit in range(used)]
    padding = [_number(0, width - used)] if used < width else []
    return _joined(padding + [tree(column, depth) for column in reversed(columns)])


class Printed(NamedTuple):
    query: Query
    variables: list[Node]
    lanes: list[int]
    """If there are tables, the last variable chooses one of these lanes."""


def first_visits(root: Node, leaves: Container[Node]) -> list[Node]:
    """Operands first, in an order that depends on the shape alone."""
    order, seen, stack = [], set(), [(root, False)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if node not in leaves:
                operands = node.args[node.name == "gather" :]
                stack += [(arg, False) for arg in reversed(operands)]
    return order


def distinct_lanes(tables: Sequence[Node]) -> list[int]:
    """One lane for each different way in which the tables can stand together."""
    lanes: dict[tuple[int, ...], int] = {}
    for lane, row in enumerate(zip(*[table.op.params for table in tables], strict=True)):
        lanes.setdefault(row, lane)
    return list(lanes.values()) or [0]


def print_query(formula: Node, free: Container[Node] = ()) -> Printed:
    """Asks whether `formula` can be true in some lane, with any values for the nodes in `free`.

    The only gathers left must read tables.
    """
    body, variables, lanes = _written(formula, free)
    declarations = "".join(_declared(k, width) for k, width in enumerate(body.widths))
    return Printed(Query(f"{declarations}(assert\n{body.text})", body.widths), variables, lanes)


def print_evaluation(term: Node, wave: int) -> tuple[Query, list[int]]:
    """Asks for the value of `term` when every input is 0. Also gives the variable of each lane."""
    body, variables, lanes = _written(term, ())
    parameters = " ".join(f"(x{k} {_sort(width)})" for k, width in enumerate(body.widths))
    text = f"(define-fun value ({parameters}) {_sort(term.width)}\n{body.text})\n"
    zeros = ["false" if node.width == 1 else _number(0, node.width) for node in variables]
    tables = [node for node in first_visits(term, ()) if node.name == "table"]
    rows = [tuple(table.op.params[lane] for table in tables) for lane in range(wave)]
    distinct = [rows[lane] for lane in dict.fromkeys(lanes)]
    for k in range(len(distinct)):
        arguments = zeros + [_number(k, width) for width in body.widths[len(zeros) :]]
        call = f"(value {' '.join(arguments)})" if arguments else "value"
        text += f"{_declared(k, term.width)}(assert (= x{k} {call}))\n"
    return Query(text, (term.width,) * len(distinct)), [distinct.index(row) for row in rows]


def _sort(width: int) -> str:
    return "Bool" if width == 1 else f"(_ BitVec {width})"


def _declared(number: int, width: int) -> str:
    return f"(declare-const x{number} {_sort(width)})\n"


def _written(formula: Node, free: Container[Node]) -> Printed:
    """With the bare expression as the query's text."""
    order = first_visits(formula, free)
    variables = [node for node in order if node.name == "input" or node in free]
    names = {node: f"x{k}" for k, node in enumerate(variables)}
    widths = [node.width for node in variables]
    lanes = distinct_lanes([node for node in order if node.name == "table"])
    if len(lanes) > 1:
        widths.append(max(2, (len(lanes) - 1).bit_length()))
        lanes += [lanes[-1]] * ((1 << widths[-1]) - len(lanes))

    def as_bits(node: Node) -> str:
        return f"(ite {names[node]} #b1 #b0)" if node.width == 1 else names[node]

    def expression(node: Node) -> str:
        name = node.name
        if name == "select" or (node.width == 1 and name in _LOGIC):
            operands = " ".join(names[arg] for arg in node.args)
            return f"({'ite' if name == 'select' else name} {operands})"
        if name in _RELATIONS:
            return f"({_RELATIONS[name]} {as_bits(node.args[0])} {as_bits(node.args[1])})"
        if name == "table":
            row = [node.op.params[lane] for lane in lanes]
            text = _lookup(row, node.width, f"x{len(variables)}")
        elif name == "gather":
            text = _lookup(node.args[0].op.params, node.width, names[node.args[1]])
        else:
            text = TEXT[name](node.op, [as_bits(arg) for arg in node.args])
        return f"(= {text} #b1)" if node.width == 1 else text

    lets: list[str] = []
    for node in order:
        if node.value is not None:
            truth = "true" if node.value else "false"
            names[node] = truth if node.width == 1 else _number(node.value, node.width)
        elif node not in names:
            lets.append(f"(let ((t{len(lets)} {expression(node)}))\n")
            names[node] = f"t{len(lets) - 1}"
    text = f"{''.join(lets)}{names[formula]}{')' * len(lets)}"
    return Printed(Query(text, tuple(widths)), variables, lanes)
