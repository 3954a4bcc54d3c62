"""Generates small functions of IR, lane-wise and cross-lane, and their simpler variants."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from smtsem.core.targets import Machine

_WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "<2 x i16>": 16}
_TYPES = ("i32",) * 6 + ("i64", "i16", "i16", "i8", "<2 x i16>")
_FLAGS = {
    "add": ("nsw", "nuw"), "sub": ("nsw", "nuw"), "mul": ("nsw", "nuw"), "and": (), "xor": (),
    "or": ("disjoint",), "shl": ("nsw", "nuw"), "lshr": ("exact",), "ashr": ("exact",),
}  # fmt: skip
_INTRINSICS = {
    "smin": 2, "smax": 2, "umin": 2, "umax": 2, "uadd.sat": 2, "usub.sat": 2, "sadd.sat": 2,
    "ssub.sat": 2, "fshl": 3, "fshr": 3, "ctpop": 1, "bitreverse": 1,
}  # fmt: skip
_PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
_NUMBERS = (
    0,
    1,
    2,
    3,
    4,
    7,
    8,
    15,
    16,
    24,
    31,
    32,
    63,
    64,
    0xFF,
    0xFF00,
    0xFFFF,
    -1,
    -2,
    -16,
    -256,
)
_FLOAT_OPERATIONS = (
    "fadd float {0}, {1}", "fsub float {0}, {1}", "fmul float {0}, {1}", "fneg float {0}",
    "call float @llvm.fabs(float {0})", "call float @llvm.fma(float {0}, float {1}, float {2})",
)  # fmt: skip


@dataclass(frozen=True)
class Value:
    text: str
    type: str


@dataclass(frozen=True)
class Statement:
    result: Value
    template: str
    """Lines of IR, with `{0}` for an operand and `{n}` for the result's name without its `%`."""
    operands: tuple[Value, ...]

    def text(self) -> str:
        return self.template.format(*(each.text for each in self.operands), n=self.result.text[1:])


@dataclass(frozen=True)
class RandomFunction:
    name: str
    parameters: tuple[Value, ...]
    statements: tuple[Statement, ...]
    result: Value

    def text(self) -> str:
        listed = ", ".join(f"{each.type} noundef {each.text}" for each in self.parameters)
        lines = [line for statement in self.statements for line in statement.text().split("\n")]
        lines.append(f"ret {self.result.type} {self.result.text}")
        body = "".join(f"{line}\n" if line.endswith(":") else f"  {line}\n" for line in lines)
        return f"define {self.result.type} @{self.name}({listed}) {{\n{body}}}\n"

    def pruned(self) -> "RandomFunction":
        """Without what the result does not need."""
        needed, kept = {self.result}, []
        for statement in reversed(self.statements):
            if statement.result in needed:
                needed.update(statement.operands)
                kept.append(statement)
        parameters = tuple(each for each in self.parameters if each in needed)
        return replace(self, parameters=parameters, statements=tuple(reversed(kept)))

    def simpler(self) -> Iterator["RandomFunction"]:
        """Each returns earlier, or has a parameter or an operand in place of one statement."""
        for statement in self.statements[:-1]:
            yield replace(self, result=statement.result).pruned()
        for gone in reversed(self.statements[:-1]):
            rest = tuple(each for each in self.statements if each is not gone)
            yield replace(
                self, parameters=(*self.parameters, gone.result), statements=rest
            ).pruned()
            for operand in dict.fromkeys(gone.operands):
                if operand.type == gone.result.type:
                    rewired = tuple(_rewired(each, gone.result, operand) for each in rest)
                    yield replace(self, statements=rewired).pruned()


def _rewired(statement: Statement, old: Value, new: Value) -> Statement:
    return replace(statement, operands=tuple(new if x == old else x for x in statement.operands))


def random_function(
    name: str, machine: Machine, generator: random.Random, size: int
) -> RandomFunction:
    """It makes up to `size` choices of an operation, and uses only what the machine has."""
    builder = _Builder(machine, generator)
    kinds = [builder.binary] * 6 + [builder.intrinsic] * 2 + [builder.select, builder.cast] * 2
    kinds += [builder.branch, builder.floats, builder.vector]
    if generator.random() < 0.5:
        kinds += [builder.cross_lane] * 7
    for _ in range(generator.randint((size + 1) // 2, size)):
        generator.choice(kinds)()
    parameters, statements = tuple(builder.parameters), tuple(builder.statements)
    return RandomFunction(name, parameters, statements, statements[-1].result).pruned()


class _Builder:
    def __init__(self, machine: Machine, generator: random.Random) -> None:
        self.machine = machine
        self.random = generator
        self.choice = generator.choice
        self.parameters = [Value(f"%p{i}", "i32") for i in range(3)]
        self.statements: list[Statement] = []
        self._unused: list[Value] = []

    def add(self, type_: str, template: str, *operands: Value) -> Value:
        result = Value(f"%v{len(self.statements)}", type_)
        whole = template if "{n}" in template else "%{n} = " + template
        self.statements.append(Statement(result, whole, operands))
        self._unused = [each for each in self._unused if each not in operands] + [result]
        return result

    def some_type(self) -> str:
        last = self._unused[-1].type if self._unused else ""
        return last if last in _TYPES and self.random.random() < 0.7 else self.choice(_TYPES)

    def value(self, type_: str) -> Value:
        """Values that nothing uses yet come first, so that little of the function is dead."""
        if self._unused and self.random.random() < 0.8:
            chosen = self._unused.pop()
            return chosen if chosen.type == type_ else self.converted(chosen, type_)
        known = [*self.parameters, *(each.result for each in self.statements)]
        fitting = [each for each in known if each.type == type_]
        if len(fitting) < 2:
            self.parameters.append(Value(f"%p{len(self.parameters)}", type_))
            return self.parameters[-1]
        return self.choice(fitting)

    def converted(self, value: Value, type_: str) -> Value:
        plain = [each not in ("float", "<2 x i16>") for each in (value.type, type_)]
        if not all(plain) and "i32" not in (value.type, type_):
            return self.converted(self.converted(value, "i32"), type_)
        opcode = "bitcast"
        if all(plain):
            opcode = (
                "trunc" if _WIDTHS[type_] < _WIDTHS[value.type] else self.choice(("zext", "sext"))
            )
        result = self.add(type_, f"{opcode} {value.type} {{0}} to {type_}", value)
        self._unused.remove(result)
        return result

    def constant(self, type_: str, below: int | None = None) -> Value:
        if type_ == "<2 x i16>":
            low, high = (self.constant("i16", below).text for _ in range(2))
            return Value(f"<i16 {low}, i16 {high}>", type_)
        width = _WIDTHS[type_]
        number = self.choice((*_NUMBERS, *(self.random.getrandbits(width) for _ in range(4))))
        half = 1 << width - 1
        return Value(
            str(self.random.randrange(below) if below else (number + half) % (2 * half) - half),
            type_,
        )

    def operand(self, type_: str) -> Value:
        return self.constant(type_) if self.random.random() < 0.3 else self.value(type_)

    def condition(self) -> Value:
        type_ = self.choice(("i32", "i32", "i32", "i16", "i64"))
        template = f"icmp {self.choice(_PREDICATES)} {type_} {{0}}, {{1}}"
        result = self.add("i1", template, self.value(type_), self.operand(type_))
        self._unused.remove(result)
        return result

    def binary(self) -> Value:
        type_, opcode = self.some_type(), self.choice([*_FLAGS, "and", "or", "xor", "add"])
        flag = self.choice((*_FLAGS[opcode], *[""] * 6))
        first, second = self.value(type_), self.operand(type_)
        if "sh" in opcode and self.random.random() < 0.7:
            second = self.constant(type_, below=_WIDTHS[type_])
        result = self.add(
            type_, " ".join(f"{opcode} {flag} {type_} {{0}}, {{1}}".split()), first, second
        )
        if flag and self.random.random() < 0.15:
            return self.add(type_, f"freeze {type_} {{0}}", result)
        return result

    def intrinsic(self) -> Value:
        type_, name = self.some_type(), self.choice([*_INTRINSICS, "abs", "ctlz", "cttz", "bswap"])
        operands = [
            self.value(type_),
            *(self.operand(type_) for _ in range(1, _INTRINSICS.get(name, 1))),
        ]
        listed = [f"{type_} {{{i}}}" for i in range(len(operands))]
        if name in ("abs", "ctlz", "cttz"):
            listed.append(f"i1 {self.truth()}")
        name = "bitreverse" if (name, type_) == ("bswap", "i8") else name
        return self.add(type_, f"call {type_} @llvm.{name}({', '.join(listed)})", *operands)

    def truth(self) -> str:
        return self.choice(("true", "false"))

    def select(self) -> Value:
        type_ = self.some_type()
        arms = self.value(type_), self.operand(type_)
        return self.add(
            type_, f"select i1 {{0}}, {type_} {{1}}, {type_} {{2}}", self.condition(), *arms
        )

    def cast(self) -> Value:
        value = self.value(self.some_type())
        result = self.converted(value, self.choice([each for each in _TYPES if each != value.type]))
        self._unused.append(result)
        return result

    def vector(self) -> Value:
        pair, place = "<2 x i16>", self.random.randrange
        if self.random.random() < 0.5:
            return self.add("i16", f"extractelement {pair} {{0}}, i32 {place(2)}", self.value(pair))
        template = (
            f"shufflevector {pair} {{0}}, {pair} {{1}}, <2 x i32> <i32 {place(4)}, i32 {place(4)}>"
        )
        return self.add(pair, template, self.value(pair), self.value(pair))

    def floats(self) -> Value:
        template = self.choice(_FLOAT_OPERATIONS)
        return self.add(
            "float", template, *(self.value("float") for _ in range(template.count("{")))
        )

    def branch(self) -> Value:
        inside = self.choice(
            (
                "add i32 {1}, {2}",
                "xor i32 {1}, {2}",
                "call i32 @llvm.amdgcn.readfirstlane(i32 {1})",
                f"call i32 @llvm.amdgcn.ds.swizzle(i32 {{1}}, i32 {self.random.getrandbits(15)})",
            )
        )
        template = (
            "br i1 {0}, label %{n}.then, label %{n}.else\n"
            f"{{n}}.then:\n%{{n}}.new = {inside}\nbr label %{{n}}.join\n"
            "{n}.else:\nbr label %{n}.join\n"
            "{n}.join:\n%{n} = phi i32 [ %{n}.new, %{n}.then ], [ {2}, %{n}.else ]"
        )
        values = self.value("i32"), self.operand("i32")
        return self.add("i32", template, self.condition(), *values)

    def call(self, name: str, *arguments: Value | str, type_: str = "i32") -> Value:
        operands = [each for each in arguments if isinstance(each, Value)]
        numbers = iter(range(len(operands)))
        listed = [a if isinstance(a, str) else f"{a.type} {{{next(numbers)}}}" for a in arguments]
        return self.add(type_, f"call {type_} @llvm.amdgcn.{name}({', '.join(listed)})", *operands)

    def own_lane(self) -> Value:
        return self.call("mbcnt.hi", "i32 -1", self.call("mbcnt.lo", "i32 -1", "i32 0"))

    def other_lane(self) -> Value:
        """Within the lane's own half, where every target agrees, unless it is arbitrary."""
        if self.random.random() < 0.4:
            return self.value("i32")
        lane = self.own_lane()
        result = self.add("i32", f"xor i32 {{0}}, {self.random.randrange(1, 32)}", lane)
        self._unused.remove(result)
        return result

    def dpp_control(self) -> int:
        n, generation = self.random.randrange(1, 16), self.machine.generation
        controls = [self.random.getrandbits(8), 0x100 + n, 0x110 + n, 0x120 + n, 0x140, 0x141]
        return self.choice(
            controls + ([0x150 + n, 0x160 + n] if generation >= 10 else [0x130, 0x13C])
        )

    def cross_lane(self) -> Value:
        x, bits, generation = self.value("i32"), self.random.getrandbits, self.machine.generation
        mask = f"i{self.machine.wave}"

        def dpp() -> Value:
            rows, banks = (self.choice((15, 15, bits(4))) for _ in range(2))
            settings = f"i32 {self.dpp_control()}, i32 {rows}, i32 {banks}, i1 {self.truth()}"
            return self.call("update.dpp", self.operand("i32"), x, settings)

        def permlane() -> Value:
            settings = f"i32 {bits(31)}, i32 {bits(31)}, i1 {self.truth()}, i1 {self.truth()}"
            return self.call(
                self.choice(("permlane16", "permlanex16")), self.value("i32"), x, settings
            )

        def address() -> Value:
            return self.add("i32", "shl i32 {0}, 2", self.other_lane())

        def write_lane() -> Value:
            """To an active one: llc does not preserve the caller's value in any other."""
            first = self.call("readfirstlane", self.own_lane())
            return self.call("writelane", self.call("readfirstlane", x), first, self.value("i32"))

        options: list[Callable[[], Value]] = [
            *[dpp] * 4,
            lambda: self.call("ds.swizzle", x, f"i32 {bits(16)}"),
            lambda: self.call("ds.bpermute", address(), x),
            lambda: self.call("readfirstlane", x),
            lambda: self.call("readlane", x, f"i32 {bits(5)}"),
            write_lane,
            lambda: self.call(
                "ballot",
                self.add("i1", "icmp ult i32 {0}, {1}", x, self.operand("i32")),
                type_=mask,
            ),
            lambda: self.call("mbcnt.lo", x, self.operand("i32")),
            lambda: self.call("perm", x, self.value("i32"), f"i32 {bits(31) & 0x0F0F0F0F}"),
        ]
        if (generation, self.machine.wave) != (10, 64):
            options.append(lambda: self.call("wave.shuffle", x, self.other_lane()))
        if generation >= 10:
            options += [permlane, lambda: self.call("mov.dpp8", x, f"i32 {bits(24)}")]
        if generation >= 11 and self.machine.wave == 64:
            options.append(lambda: self.call("permlane64", x))
        return self.choice(options)()
