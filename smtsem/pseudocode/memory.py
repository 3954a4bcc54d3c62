"""The builtin functions that reach memory."""

from typing import TYPE_CHECKING

from smtsem import memory
from smtsem.core.errors import InputError, suggestion
from smtsem.core.locations import SPACES
from smtsem.graph import Node
from smtsem.pseudocode.storage import MustUnroll
from smtsem.pseudocode.values import WIDTH_LIMIT, Builtin, Operand, Type, Value, static

if TYPE_CHECKING:
    from smtsem.pseudocode.expressions import Expressions


def _space(name: Operand) -> str:
    if not isinstance(name, str) or name not in SPACES:
        hint = suggestion(name, SPACES) if isinstance(name, str) else ""
        raise InputError(f'an address space is "memory", "lds" or "private"{hint}')
    return name


def _whole_bytes(width: int) -> int:
    if width % 8 or not 0 < width <= WIDTH_LIMIT:
        raise InputError(f"an access is a multiple of 8 bits up to {WIDTH_LIMIT}, not {width}")
    return width


def _enabled(scope: "Expressions") -> Node:
    """The lanes that write: the active ones, where the code is one lane's."""
    if scope.lane_loop:
        raise MustUnroll
    active = scope.constants.get("ACTIVE")
    return scope.recorder.and_(active.node, scope.path) if isinstance(active, Value) else scope.path


def _load(scope: "Expressions", space: Operand, address: Operand, width: Operand) -> Operand:
    name, size = _space(space), _whole_bytes(static(width, "a load's width"))
    place = scope.integers.typed(address).node
    return Value(memory.load_from(scope.recorder, scope.space(SPACES[name]), name, place, size))


def _store(
    scope: "Expressions", space: Operand, address: Operand, value: Operand, dwords: Operand = -1
) -> Operand:
    place, data = (scope.integers.typed(each).node for each in (address, value))
    written = scope.integers.view(dwords, Type("u", memory.dwords_in(_whole_bytes(data.width))))
    memory.store(scope.recorder, _space(space), place, data, _enabled(scope), written.node)
    return 0


def _atomic(
    scope: "Expressions",
    space: Operand,
    address: Operand,
    width: Operand,
    function: Operand,
    operand: Operand,
) -> Operand:
    place, data = (scope.integers.typed(each).node for each in (address, operand))
    size = _whole_bytes(static(width, "an atomic's width"))

    def update(found: Node, given: Node) -> Node:
        result = scope.integers.typed(scope.call(str(function), Value(found), Value(given)))
        return scope.integers.resized(result, size)

    enabled = _enabled(scope)
    if not scope.per_lane:  # code for the whole wave makes one access, not one for each lane
        found = scope.integers.typed(_load(scope, space, address, size)).node
        memory.store(scope.recorder, _space(space), place, update(found, data), enabled)
        return Value(found)
    return Value(memory.atomic(scope.recorder, _space(space), place, data, enabled, update, size))


BUILTINS: dict[str, Builtin] = {"load": _load, "store": _store, "atomic": _atomic}
