"""Lets the trips of an unrolled loop over lanes share one formula.

Trip k writes `f(x[k])` to lane k. In that lane this equals `f(x)`, which is the same node for every
trip, so the solver meets one copy of `f` and not one for each lane.
"""

from smtsem.graph import Graph, Node, factors

_MOST_NODES = 200
_NOT_LANE_WISE = frozenset(["ballot", "unspecified"])
_MASKS = frozenset(["exec_lo", "exec_hi", "vcc_lo", "vcc_hi"])


class _NotShared(Exception):
    """The value is large, or draws on other lanes or on memory."""


def form_for_all_lanes(
    graph: Graph, value: Node, lane: int, path: Node | None = None
) -> Node | None:
    """Equals `value` in `lane` wherever `path` holds, and reads the data of its own lane."""
    try:
        return _Trip(graph, lane, path or graph.true).form(value)
    except _NotShared:
        return None


def shared_form(graph: Graph, value: Node, lane: int, path: Node) -> Node:
    """That form, or else the value itself."""
    size = graph.size
    form = form_for_all_lanes(graph, value, lane, path) or value
    # A form that no earlier trip made depends on the trip, and would only cost more.
    return form if lane == 0 or form.index <= size else value


class _Trip:
    def __init__(self, graph: Graph, lane: int, path: Node) -> None:
        self.graph = graph
        self.lane = lane
        self.true = factors(path)
        self.false = {each.args[0] for each in self.true if each.name == "not"}
        self.forms: dict[Node, Node] = {}
        self.visits = 0

    def form(self, node: Node) -> Node:
        if node not in self.forms:
            self.visits += 1
            if self.visits > _MOST_NODES or node.varying or not node.width:
                raise _NotShared
            self.forms[node] = self._made(node)
        return self.forms[node]

    def _made(self, node: Node) -> Node:
        if node.name == "gather" and node.args[1].value == self.lane:
            return self._as_held(node.args[0])
        if node.name == "gather" or node.name in _NOT_LANE_WISE:
            raise _NotShared
        if node.name == "select" and factors(node.args[0]) <= self.true:
            return self.form(node.args[1])
        if self._is_own_bit(node):
            return self.graph.lanebit(node.args[0])
        return self.graph.apply(node.op, tuple(map(self.form, node.args)))

    def _is_own_bit(self, node: Node) -> bool:
        if node.name != "extract" or node.width != 1 or node.args[0].name != "input":
            return False
        mask = node.args[0]
        return mask.location.name in _MASKS and node.op.params[0] == self.lane % mask.width

    def _as_held(self, register: Node) -> Node:
        """Without the latest writes, as far as they went to other lanes or down other paths."""
        while register.name == "select" and any(map(self._is_false, factors(register.args[0]))):
            register = register.args[2]
        return register

    def _is_false(self, flag: Node) -> bool:
        return flag in self.false or (flag.name == "table" and not flag.op.params[self.lane])
