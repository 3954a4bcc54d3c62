"""Records primitive operations as a Routine.

Routines feed the emulator as well as the prover, so nothing clever happens here: a replay must
not depend on the rewrites that it checks.
"""

from collections.abc import Sequence

from smtsem.core.locations import ACTIVE, Location, mask_halves
from smtsem.core.ops import Op
from smtsem.core.program import Routine
from smtsem.graph import Graph, Node, cone, placed_parts, settled

_Use = tuple[Node, Node | None]
"""A value, and the mask under which it matters; None is everywhere."""


class Recorder(Graph):
    def __init__(self, wave: int) -> None:
        super().__init__(wave)
        self.written: dict[Location, Node] = {}
        self.rules: dict[str, Node] = {}
        self.instruction = 0
        """Counts them, where a routine holds several."""
        self._choices = 0

    def read(self, location: Location) -> Node:
        return self.written.get(location) or self.input(location)

    def write(self, location: Location, value: Node) -> None:
        assert value.width == location.width, (location, value)
        assert location.varying or not value.varying, (location, value)
        self.written[location] = value

    def read_all(self, locations: Sequence[Location]) -> Node:
        """Consecutive registers, low first, as one value."""
        return self.concat(*[self.read(location) for location in reversed(locations)])

    def write_all(self, locations: Sequence[Location], value: Node, enabled: Node) -> None:
        low = 0
        for location in locations:
            part = self.extract(value, low, location.width)
            if enabled is not self.true:
                part = self.select(enabled, part, self.read(location))
            self.write(location, part)
            low += location.width

    def lean_on(self, rule: str, condition: Node) -> None:
        """Have verdicts list `rule`, unless `condition` is never true."""
        self.rules[rule] = self.or_(self.rules.get(rule, self.false), condition)

    def unspecified(self, rule: str, likely: Node, condition: Node) -> Node:
        """A value that may be anything, in each lane; it matters where `condition` holds."""
        self.lean_on(rule, condition)
        self._choices += 1
        return self.apply(Op("unspecified", likely.width, (rule, self._choices)), (likely,))

    def simplify(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        first = args[0]
        if op.name == "lanebit" and first is self._entry_exec():
            return self.input(ACTIVE)
        if op.name == "extract" and first.name == "concat":
            for low, part in placed_parts(first):
                if low <= op.params[0] <= low + part.width - op.width:
                    return self.extract(part, op.params[0] - low, op.width)
        return settled(op, args)

    def _entry_exec(self) -> Node:
        return self.concat(*map(self.input, reversed(mask_halves("exec", self.wave))))

    def operand(self, value: Node) -> Op | Routine:
        """What a step reads to get the value. Earlier writes are dropped."""
        if value.fixed:
            return value.op
        self.written = {Location(".operand", value.width, value.varying): value}
        return self.finish()

    def finish(self) -> Routine:
        """The code that the written locations and the rules need."""
        rules = {name: node for name, node in self.rules.items() if node is not self.false}
        roots = [*self.written.values(), *rules.values()]
        nodes = cone(roots)
        uses = _uses(nodes, roots)
        inputs = [node for node in nodes if node.name == "input"]
        slots: dict[_Use, int] = {(n, None): i for i, n in enumerate(inputs)}
        code: list[tuple[Op, tuple[int, ...]]] = []

        def emit(op: Op, operands: tuple[int, ...]) -> int:
            code.append((op, operands))
            return len(inputs) + len(code) - 1

        for node in nodes:
            for guard, operands in uses[node].items():
                if node.name == "input":
                    slot = slots[node, None]
                else:
                    slot = emit(node.op, tuple(map(slots.__getitem__, operands)))
                if guard and node.name in ("input", "lanebit", "gather"):
                    slot = emit(Op("when", node.width), (slots[guard, None], slot))
                slots[node, guard] = slot
        return Routine(
            tuple(node.location for node in inputs),
            tuple(code),
            tuple(self.written),
            tuple(slots[node, None] for node in self.written.values()),
            tuple((name, slots[node, None]) for name, node in rules.items()),
        )


# A value that only matters where a mask is on is read through `when`. That lets the term domain
# look through an earlier write under the same mask, which keeps EXEC out of the data.


def _uses(nodes: list[Node], roots: list[Node]) -> dict[Node, dict[Node | None, Sequence[_Use]]]:
    """For each node, the masks under which it is needed, each with what it then needs."""
    uses: dict[Node, dict[Node | None, Sequence[_Use]]] = {node: {} for node in nodes}
    for root in roots:
        uses[root][None] = ()
    for node in reversed(nodes):
        for guard in uses[node] if node.args else ():
            uses[node][guard] = _operands(node, guard)
            for operand, its_guard in uses[node][guard]:
                uses[operand][its_guard] = ()
    return uses


def _operands(node: Node, guard: Node | None) -> list[_Use]:
    args = node.args
    if guard is None and node.name not in ("select", "and", "store"):
        return [(arg, None) for arg in args]
    guards = [guard] * len(args)
    if node.name in ("gather", "when"):
        guards[0] = None
    elif node.name in ("store", "in_turn"):
        guards = [*[_implied_mask(args[-1])] * (len(args) - 1), None]
    elif guard is None and (node.name == "select" or (node.name == "and" and node.width == 1)):
        guards[1] = _implied_mask(args[0])
    return [
        (arg, mask if arg.varying and not arg.fixed else None)
        for arg, mask in zip(args, guards, strict=True)
    ]


def _implied_mask(condition: Node) -> Node | None:
    """The varying input that leads a conjunction."""
    while condition.name == "and":
        condition = condition.args[0]
    return condition if condition.name == "input" and condition.varying else None
