"""Lowers statements and calls to straight-line code: branches become selects, loops unroll."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from smtsem.core.errors import InputError, SmtsemError, Unsupported, suggestion
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.pseudocode import builtins
from smtsem.pseudocode.assignments import Assignments
from smtsem.pseudocode.expressions import declared_type
from smtsem.pseudocode.library import Parameter, library
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.storage import ElementArray, LaneArray, MustUnroll
from smtsem.pseudocode.syntax import Syntax
from smtsem.pseudocode.values import Operand, Value, is_float, static, type_named

STATEMENT_LIMIT = 200_000
WHILE_LIMIT = 10_000
CALL_DEPTH_LIMIT = 32
ARRAY_LIMIT = 4096
_TOO_LONG = f"more than {STATEMENT_LIMIT} statements once loops are unrolled"
_RESULT = ".result"
_SIZED = ("view", "cast", "slice", "field", "concat")

Exit = tuple[Node, dict[str, Operand]]
"""The path of a `return` or a `break`, and the variables there."""


def _is_literal(bound: Syntax) -> bool:
    return all(each.kind in ("number", "binary", "unary") for each in bound.walk())


class Lowering(Assignments):
    """Declare the operands, `run` a body, and read the results with `value`.

    What is written to registers goes to `recorder`, whose `finish` gives the Routine.
    """

    def __init__(self, machine: Machine, per_lane: bool = True, strict: bool = False) -> None:
        super().__init__(machine, per_lane, strict)
        self._lambdas: dict[str, tuple[list[Parameter], Syntax]] = {}
        self._exits: dict[str, list[Exit]] = {}
        self._statements = 0
        self._depth = 0

    def run(self, block: Syntax) -> bool:
        """Lower some statements; False if no path reaches their end."""
        for statement in block.parts:
            try:
                self._count_statement()
                if statement.kind == "call":
                    self.evaluate(statement)
                elif getattr(self, f"_run_{statement.kind}")(statement) is False:
                    return False
            except SmtsemError as error:
                error.position = error.position or statement.position
                raise
        return True

    def call(self, name: str, *args: Operand) -> Operand:
        """Call a lambda, a function of `specs/` or a builtin. With no result it gives 0."""
        if name in self._lambdas:
            return self._invoke(name, *self._lambdas[name], args)
        if name in builtins.BUILTINS:
            return builtins.call(self, name, args)
        function = library().find("function", name, self.machine.target)
        if function is None:
            known = [*self._lambdas, *builtins.BUILTINS, *library().names("function")]
            raise InputError(f"unknown function {name!r}{suggestion(name, known)}")
        return self._invoke(name, function.parameters, function.body, args)

    def _invoke(
        self, name: str, parameters: Sequence[Parameter], body: Syntax, args: Sequence[Operand]
    ) -> Operand:
        if len(args) != len(parameters):
            raise InputError(f"{name} takes {len(parameters)} arguments, not {len(args)}")
        if self._depth == CALL_DEPTH_LIMIT:
            raise InputError(f"calls are nested more than {CALL_DEPTH_LIMIT} deep")
        caller = self.frame, self._exits, self.path
        self.frame, self._exits = Frame(), {"return": []}
        self._depth += 1
        try:
            for parameter, arg in zip(parameters, args, strict=True):
                if type_ := type_named(parameter.type):
                    self.declare(parameter.name, type_, self.converted(arg, type_))
                else:
                    self.frame.variables[parameter.name] = arg
            falls_off, exits = self.run(body), self._exits["return"]
            if falls_off and exits:
                raise InputError(f"{name} does not return a value on every path")
            self._leave([(path, {_RESULT: values[_RESULT]}) for path, values in exits], falls_off)
            return self.frame.variables.get(_RESULT, 0)
        finally:
            self.frame, self._exits, self.path = caller
            self._depth -= 1

    def _count_statement(self) -> None:
        self._statements += 1
        if self._statements > STATEMENT_LIMIT:
            raise InputError(_TOO_LONG)

    def _run_assign(self, syntax: Syntax) -> None:
        target, source = syntax.parts
        if source.kind == "assign":
            self._run_assign(source)
            source = source.parts[0]
        self.assign(target, self.evaluate(source), sized=source.kind in _SIZED)

    def _run_update(self, syntax: Syntax) -> None:
        target, source = syntax.parts
        self.assign(
            target, self.binary(syntax.text[:-1], self.evaluate(target), self.evaluate(source))
        )

    def _run_declare(self, syntax: Syntax) -> None:
        name, type_ = syntax.parts[0].text, declared_type(syntax.parts[1])
        if len(syntax.parts) == 2:
            self.declare(name, type_)
            return
        if self.lane_loop:
            raise MustUnroll
        length = static(self.evaluate(syntax.parts[2]), "an array's length")
        if not 0 < length <= ARRAY_LIMIT:
            raise InputError(f"an array has from 1 to {ARRAY_LIMIT} elements")
        zero = self.recorder.const(0, type_.width)
        by_lane = length == self.machine.wave and not self.per_lane
        self.frame.arrays[name] = (
            LaneArray(type_, zero) if by_lane else ElementArray(type_, [zero] * length)
        )

    def _run_lambda(self, syntax: Syntax) -> None:
        name, parameters, body = syntax.parts
        if name.kind != "name":
            raise InputError("a lambda needs a plain name")
        if body.kind == "return":
            body = body._replace(kind="block", parts=(body,))
        self._lambdas[name.text] = ([Parameter(each.text) for each in parameters.parts], body)

    def _run_return(self, syntax: Syntax) -> bool:
        return self._exit("return", {_RESULT: self.evaluate(syntax.parts[0])})

    def _run_break(self, syntax: Syntax) -> bool:
        return self._exit("break", self.frame.variables.copy())

    def _exit(self, keyword: str, variables: dict[str, Operand]) -> bool:
        if keyword not in self._exits:
            if self.lane_loop:
                raise MustUnroll
            raise InputError(f"there is nothing here to {keyword} from")
        self._exits[keyword].append((self.path, variables))
        return False

    def _leave(self, exits: list[Exit], falls_off: bool) -> None:
        """Join the variables of each exit with those at the end of the block."""
        if exits and not falls_off:
            self.frame.variables = exits.pop()[1]
        for path, variables in reversed(exits):
            self.frame.variables = self._joined(path, variables, self.frame.variables)

    def _joined(
        self, condition: Node, a: dict[str, Operand], b: dict[str, Operand]
    ) -> dict[str, Operand]:
        joined = {}
        for name, either in (a | b).items():
            x, y = (side[name] if name in side else self.unset(either) for side in (a, b))
            joined[name] = x if x is y else self.choose(condition, x, y)
        return joined

    def unset(self, like: Operand) -> Operand:
        """What a variable holds on a path that did not assign it."""
        return 0.0 if is_float(like) else 0

    def _run_branch(self, syntax: Syntax) -> bool:
        return self._arms(syntax.parts)

    def _arms(self, parts: tuple[Syntax, ...]) -> bool:
        if len(parts) < 2:
            return not parts or self.run(parts[0])
        condition = self.condition(parts[0])
        if condition.value is not None:
            return self.run(parts[1]) if condition.value else self._arms(parts[2:])
        recorder, before = self.recorder, self.frame.variables.copy()
        exits = sum(map(len, self._exits.values()))
        first = self.under(condition, lambda: self.run(parts[1]) and self.path)
        taken, self.frame.variables = self.frame.variables, before
        second = self.under(recorder.not_(condition), lambda: self._arms(parts[2:]) and self.path)
        if first:
            self.frame.variables = (
                self._joined(condition, taken, self.frame.variables) if second else taken
            )
        if sum(map(len, self._exits.values())) > exits:
            self.path = recorder.or_(*[path for path in (first, second) if isinstance(path, Node)])
        return bool(first or second)

    def _run_loop(self, syntax: Syntax) -> bool:
        name, _, _, body = syntax.parts
        return self.loop(syntax, name.text, self._trips(syntax), body)

    def _trips(self, loop: Syntax) -> range:
        first, last = (static(self.evaluate(end), "a loop's bound") for end in loop.parts[1:3])
        return range(first, last + 1)

    def _fewest_statements(self, trips: range, body: Syntax, may_be_lanes: bool) -> int:
        """Of a loop, judged by the literal bounds of the loops in it. One may run as lanes."""
        if any(each.kind in ("break", "return") for each in body.walk()):
            return 0
        length = max(trips.stop - trips.start, 0)
        inner = [
            (self._trips(each), each.parts[3])
            for each in body.parts
            if length and each.kind == "loop" and all(map(_is_literal, each.parts[1:3]))
        ]

        def of_one_trip(may_be_lanes: bool) -> int:
            return len(body.parts) + sum(self._fewest_statements(*x, may_be_lanes) for x in inner)

        unrolled = length * (1 + of_one_trip(may_be_lanes))
        is_short = length <= self.machine.wave
        return min(unrolled, of_one_trip(False)) if may_be_lanes and is_short else unrolled

    def loop(self, syntax: Syntax, counter: str, trips: range, body: Syntax) -> bool:
        is_nested = any(each.kind == "loop" for each in body.parts)
        fewest = self._fewest_statements(trips, body, may_be_lanes=True) if is_nested else 0
        if max(trips.stop - trips.start, fewest) > STATEMENT_LIMIT:
            raise InputError(_TOO_LONG)
        kind = "i" if trips.start < 0 else "u"
        pending = iter(trips)

        def next_trip() -> bool:
            with suppress(StopIteration):
                self.frame.variables[counter] = Value(self.recorder.const(next(pending), 32), kind)
                return True
            return False

        return self._unroll(next_trip, body)

    def _run_repeat(self, syntax: Syntax) -> bool:
        trips = count()

        def next_trip() -> bool:
            if next(trips) > WHILE_LIMIT:
                raise InputError(f"this while loop runs more than {WHILE_LIMIT} times")
            going = self.condition(syntax.parts[0]).value
            if going is None:
                if self.lane_loop:
                    raise MustUnroll
                raise Unsupported("a while loop whose trip count depends on the state")
            return bool(going)

        return self._unroll(next_trip, syntax.parts[1])

    def _unroll(self, next_trip: Callable[[], bool], body: Syntax) -> bool:
        outer, path = self._exits, self.path
        breaks: list[Exit] = []
        self._exits = outer | {"break": breaks}
        returns = len(outer.get("return", ()))
        falls_off = True
        try:
            while falls_off and next_trip():
                self._count_statement()
                falls_off = self.run(body)
        finally:
            self._exits = outer
        if len(outer.get("return", ())) > returns:
            path = self.recorder.or_(*[at for at, _ in breaks], *([self.path] if falls_off else []))
        reaches_end = falls_off or bool(breaks)
        self._leave(breaks, falls_off)
        self.path = path
        return reaches_end
