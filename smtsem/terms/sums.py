"""Addition, subtraction and constant multiples. A short sum is known by its coefficients."""

from smtsem.core.ops import Op
from smtsem.graph import Node, placed_parts
from smtsem.terms.base import Rewriter, Rule, Sum
from smtsem.terms.moves import lanes_read
from smtsem.terms.segments import side_by_side

_MOST_ATOMS = 16
_DEEPEST = 24


def sum_of(terms: Rewriter, node: Node, depth: int = 0) -> Sum:
    """The node's value as a sum, modulo 2**width."""
    known = terms.sums.get(node)
    if known is None:
        known = _expand(terms, node.op, node.args, depth) if depth < _DEEPEST else None
        if known is None or len(known.atoms) > _MOST_ATOMS:
            known = Sum({node: 1}, 0)
        terms.sums[node] = known
    return known


def combined(width: int, *scaled: tuple[int, Sum]) -> Sum:
    mask = (1 << width) - 1
    atoms: dict[Node, int] = {}
    offset = 0
    for factor, each in scaled:
        offset += factor * each.offset
        for atom, coefficient in each.atoms.items():
            if total := (atoms.get(atom, 0) + factor * coefficient) & mask:
                atoms[atom] = total
            else:
                atoms.pop(atom, None)
    return Sum(atoms, offset & mask)


def _expand(terms: Rewriter, op: Op, args: tuple[Node, ...], depth: int) -> Sum | None:
    name, width, depth = op.name, op.width, depth + 1
    if name == "const":
        return Sum({}, op.params[0])
    if name in ("add", "sub"):
        a, b = sum_of(terms, args[0], depth), sum_of(terms, args[1], depth)
        return combined(width, (1, a), (1 if name == "add" else -1, b))
    if name == "mul" and args[1].value is not None:
        return combined(width, (args[1].value, sum_of(terms, args[0], depth)))
    if name == "not":
        return combined(width, (-1, sum_of(terms, args[0], depth)), (-1, Sum({}, 1)))
    if name == "extract" and op.params[0] == 0:
        return combined(width, (1, sum_of(terms, args[0], depth)))
    if name != "concat":
        return None
    # Only the highest part wraps where the whole does, so only its own sum may be opened.
    low = width - args[0].width
    scaled = _raised(terms, sum_of(terms, args[0], depth), low, width, depth)
    for part in args[1:]:
        low -= part.width
        scaled.append((1 << low, _unsigned(part)))
    return combined(width, *scaled)


def _unsigned(node: Node) -> Sum:
    """The node's exact value, for use in a wider sum."""
    if node.name == "concat":
        return combined(node.width, *[(1 << low, _unsigned(x)) for low, x in placed_parts(node)])
    return Sum({node: 1}, 0) if node.value is None else Sum({}, node.value)


def _raised(terms: Rewriter, top: Sum, low: int, width: int, depth: int) -> list[tuple[int, Sum]]:
    """`top << low`. A high word or a carry among its atoms is traded for the sum it came from."""
    if (low, width) != (32, 64):
        return [(1 << low, top)]
    scaled = [(1 << low, Sum({}, top.offset))]
    for atom, factor in top.atoms.items():
        if atom.op == Op("extract", 32, (32, 64)) and atom.args[0].name in ("add", "sub", "mul"):
            whole = atom.args[0]
            low_word = _unsigned(terms.extract(whole, 0, 32))
            scaled += [(factor, sum_of(terms, whole, depth)), (-factor, low_word)]
        elif atom.op == Op("ult", 1, (32,)):
            a, b = atom.args
            wrapped = _unsigned(terms.make("sub", a, b))
            scaled += [(factor, wrapped), (factor, _unsigned(b)), (-factor, _unsigned(a))]
        else:
            scaled.append((factor << low, Sum({atom: 1}, 0)))
    return scaled


def same_sum(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    """The first term that has the same sum as this one."""
    total = _expand(terms, op, args, 0)
    if total is None or len(total.atoms) > _MOST_ATOMS:
        return None
    atoms, offset = total
    if not atoms:
        return terms.const(offset, op.width)
    if len(atoms) == 1 and offset == 0:
        ((atom, factor),) = atoms.items()
        if factor.bit_count() == 1 and (op.name != "extract" or atom is not args[0]):
            shift = terms.const(factor.bit_length() - 1, op.width)
            return terms.make("shl", terms.resize(atom, op.width), shift)
    key = (op.width, offset, frozenset(atoms.items()))
    node = terms.first_with(key, op, args, any(atom.varying for atom in atoms))
    terms.sums.setdefault(node, total)
    return node


def _flag(node: Node) -> Node | None:
    """The 32-bit comparison of which `node` is the zero extension."""
    if node.name == "concat" and len(node.args) == 2 and node.args[0].value == 0:
        flag = node.args[1]
        return flag if flag.op == Op("ult", 1, (32,)) else None
    return None


def _high_word(terms: Rewriter, name: str, rest: Node, flag: Node) -> Node | None:
    """`rest` plus a carry, or minus a borrow, as the upper half of one 64-bit operation."""
    a, b = flag.args
    if name == "sub" and terms.was_asked_for(Op("sub", 32), (a, b)):
        wide = terms.make("sub", terms.concat(rest, a), terms.resize(b, 64))
    elif name == "add" and a.name in ("add", "sub"):
        lows = [b, terms.make("sub", a, b)]
        highs = list(rest.args) if rest.name == "add" else [rest, terms.const(0, 32)]
        # Any pairing gives this sum, but a value fetched from other lanes should stay whole.
        if lanes_read(highs[0]) is not lanes_read(lows[0]):
            highs.reverse()
        wide = terms.make("add", *map(terms.concat, highs, lows))
    else:
        return None
    return terms.extract(wide, 32, 32)


def _add_or_subtract(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (a, b), name = args, op.name
    if b.value == 0:
        return a
    if op.width == 1:
        return terms.make("xor", a, b)
    if b.fixed:
        if name == "sub":
            return terms.make("add", a, terms.make("sub", terms.const(0, op.width), b))
        if a.name == "add" and a.args[1].fixed:
            return terms.make("add", a.args[0], terms.make("add", a.args[1], b))
    if name == "add" and (sliced := side_by_side(terms, name, a, b)):
        return sliced
    if op.width == 32:
        for rest, last in ((a, b), (b, a)) if name == "add" else ((a, b),):
            if (flag := _flag(last)) and (high := _high_word(terms, name, rest, flag)):
                return high
    if name == "sub" and a.name == "add" and b in a.args:
        return a.args[a.args[0] is b]
    return same_sum(terms, op, args)


RULES: dict[str, Rule] = {"add": _add_or_subtract, "sub": _add_or_subtract}
