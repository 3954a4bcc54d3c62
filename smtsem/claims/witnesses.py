"""Guesses at the unspecified values with which `before` matches `after`.

A witness gives each of them as a term. Any term will do: a wrong guess only fails to prove.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from smtsem.core.locations import Location
from smtsem.core.ops import Op, ones
from smtsem.graph import Node, cone, dependents, placed_parts
from smtsem.terms import Terms

Witness: TypeAlias = Callable[[Location, Node], Node]
"""From an unspecified value's name and its likely value."""

_MOST_STEPS = 2000


def likely(_choice: Location, value: Node) -> Node:
    return value


def matching(terms: Terms, theirs: Mapping[Location, Node]) -> Witness:
    """`after`'s value under the same rule: the next with that likely value, or else the next."""
    queues: dict[object, deque[Location]] = defaultdict(deque)
    for choice, value in theirs.items():
        queues[_kind(choice), value].append(choice)
        queues[_kind(choice)].append(choice)
    taken: set[Location] = set()

    def witness(choice: Location, value: Node) -> Node:
        for queue in (queues[_kind(choice), value], queues[_kind(choice)]):
            while queue:
                if (twin := queue.popleft()) not in taken:
                    taken.add(twin)
                    return terms.input(twin)
        return value

    return witness


def _kind(choice: Location) -> tuple[str, int]:
    """IR and PTX name a like rule alike, after their own prefixes."""
    return choice.name.split("/")[1].removeprefix("ir-").removeprefix("ptx-"), choice.width


def given(values: Mapping[Location, Node]) -> Witness:
    return values.get


def solved_for(terms: Terms, pairs: list[tuple[Node, Node]], choices: set[Node]) -> Witness:
    """The values that would make the first of each pair come out as the second."""
    ours, theirs = (cone([pair[side] for pair in pairs]) for side in (0, 1))
    tainted = dependents(ours, choices)
    pairs = [*(pair for pair in pairs if pair[0].width), *_stored(terms, ours, theirs, tainted)]
    values: dict[Location, Node] = {}
    pending = [(node, wanted, terms.true, ones(node.width)) for node, wanted in pairs]
    for _ in range(_MOST_STEPS):
        if not pending:
            break
        node, wanted, where, cared = pending.pop()
        if node in choices:
            old, mask = values.get(node.location, wanted), terms.const(cared, node.width)
            merged = terms.or_(terms.and_(wanted, mask), terms.and_(old, terms.not_(mask)))
            values[node.location] = terms.select(where, merged, old)
        elif node in tainted:
            undone = _undone(terms, node, wanted, where, tainted)
            pending += [(*each, _bits_of(each[0], node, cared)) for each in undone]
    return given(values)


def _stored(
    terms: Terms, ours: list[Node], theirs: list[Node], tainted: set[Node]
) -> Iterator[tuple[Node, Node]]:
    """Each open value that we store, with what they store there, or else what was there."""
    stores = [node for node in ours if node.name == "store"]
    if not stores:
        return
    from smtsem.terms.memory_stores import Write

    writes = (Write.of(node) for node in theirs if node.name == "store")
    others = {(write.address, write.size): write.value for write in writes}
    for store in stores:
        write = Write.of(store)
        if write.value in tainted:
            load, place = Op("load", write.value.width, (write.space,)), write.address
            wanted = others.get((place, write.size)) or terms.apply(load, (store.args[0], place))
            yield write.value, wanted


def _bits_of(operand: Node, node: Node, cared: int) -> int:
    """The operand's bits behind those of the node, so that two registers can each fix a half."""
    if node.name == "extract":
        return int(cared << node.op.params[0])
    if node.name == "concat":
        cared >>= next(low for low, part in placed_parts(node) if part is operand)
    return cared & ones(operand.width)


def _undone(
    terms: Terms, node: Node, wanted: Node, where: Node, tainted: set[Node]
) -> list[tuple[Node, Node, Node]]:
    """What each operand should be, and in which lanes, for `node` to be `wanted`."""
    name, args = node.name, node.args
    if name == "select":
        if args[0] in tainted:
            return [(arm, wanted, where) for arm in args[1:]]
        sides = (args[0], terms.not_(args[0]))
        return [
            (arm, wanted, terms.and_(where, on)) for arm, on in zip(args[1:], sides, strict=True)
        ]
    if name == "concat":
        return [(x, terms.extract(wanted, low, x.width), where) for low, x in placed_parts(node)]
    if name == "extract":
        return [
            (args[0], terms.insert(terms.const(0, args[0].width), node.op.params[0], wanted), where)
        ]
    if name in ("not", "sext"):
        source = terms.not_(wanted) if name == "not" else terms.extract(wanted, 0, args[0].width)
        return [(args[0], source, where)]
    if name == "gather" and args[1].fixed:
        reader = {source: lane for lane, source in enumerate(args[1].op.params)}
        back = terms.table([reader.get(lane, 0) for lane in range(terms.wave)], 32)
        return [(args[0], terms.gather(wanted, back), terms.gather(where, back))]
    if name in ("add", "sub", "xor") and not tainted.issuperset(args):
        free, fixed = args if args[0] in tainted else args[::-1]
        if name == "sub" and free is args[1]:
            return [(free, terms.make("sub", fixed, wanted), where)]
        inverse = {"add": "sub", "sub": "add", "xor": "xor"}[name]
        return [(free, terms.make(inverse, wanted, fixed), where)]
    return [(arg, wanted, where) for arg in args if arg.width == node.width]
