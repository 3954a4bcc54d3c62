"""Lowers a definition with the rules of `specs/operands` around it, once for each shape."""

from collections import defaultdict
from functools import lru_cache

from smtsem.assembly import dpp
from smtsem.assembly.instruction import SCALAR_ENCODINGS, type_width
from smtsem.assembly.shapes import Port, Shape
from smtsem.core.errors import InternalError, Unsupported
from smtsem.core.locations import ACTIVE, TAKEN, mask_halves
from smtsem.core.ops import Op, constant
from smtsem.core.program import Routine
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.values import Operand, Type, Value, type_named

_SALU = SCALAR_ENCODINGS - {"smem"}
_DWORD, _UNUSED_PRESERVE = 6, 2


@lru_cache(maxsize=1 << 14)
def lift(shapes: tuple[Shape, ...], machine: Machine) -> Routine:
    lowering = Lowering(machine, per_lane=shapes[0].encoding not in SCALAR_ENCODINGS)
    for shape in shapes:
        lowering.frame = Frame()
        _Lifter(shape, lowering).run()
    return lowering.recorder.finish()


@lru_cache(maxsize=1 << 10)
def modifier_constants(
    modifiers: tuple[tuple[str, int], ...] = (),
    marks: tuple[tuple[str, ...], ...] = (),
    is_dpp: bool = False,
) -> dict[str, Op]:
    """What a body can read of the modifiers, and of the marks on each source."""
    given = defaultdict(int, modifiers)
    op_sel, fi, bound_ctrl = given["op_sel"], given["fi"], given["bound_ctrl"]
    if not is_dpp:
        # The lane permutes keep these two in op_sel, however they are written.
        op_sel |= fi | bound_ctrl << 1
        fi, bound_ctrl = op_sel & 1, op_sel >> 1 & 1

    def marked(mark: str) -> int:
        return sum((mark in its) << index for index, its in enumerate(marks))

    return {
        "CLAMP": constant(given["clamp"], 1),
        "FI": constant(fi, 1),
        "BOUND_CTRL": constant(bound_ctrl, 1),
        "OPSEL": constant(op_sel, 32),
        "OPSEL_HI": constant(given["op_sel_hi"], 32),
        "NEG": constant(given["neg_lo"] | marked("neg"), 32),
        "NEG_HI": constant(given["neg_hi"], 32),
        "ABS": constant(marked("abs"), 32),
        "OMOD": constant(given["omod"], 32),
    }


def _variable_type(type_: str, wave: int) -> Type:
    return type_named(type_) or Type("u", 1 if type_ == "mask" else type_width(type_, wave))


class _Lifter:
    def __init__(self, shape: Shape, lowering: Lowering) -> None:
        self.shape = shape
        self.lowering = lowering
        self.recorder = lowering.recorder
        self.traits = shape.definition.traits
        self.modifiers = dict(shape.modifiers)
        self.sources = [port for port in shape.ports if not port.is_written]
        self.destinations = [port for port in shape.ports if port.is_written]
        self.is_dpp = shape.extension.startswith("dpp")

    def run(self) -> None:
        lowering, recorder = self.lowering, self.recorder
        marks = tuple([port.marks for port in self.sources])
        lowering.constants |= modifier_constants(self.shape.modifiers, marks, self.is_dpp)
        lowering.constants["ACTIVE"] = Value(recorder.input(ACTIVE))
        self._check_op_sel()
        if self.shape.overlaps and self.shape.encoding != "vopd":
            self._rule("reread_in_second_pass")
        permuted = self._start_dpp() if self.is_dpp else None
        for index, port in enumerate(self.sources):
            self._declare_source(port, index, index == permuted)
        for port in self.destinations:
            self._declare_destination(port)
        lowering.declare("TAKEN", Type("u", 1), recorder.const("ends" in self.traits, 1))
        lowering.run(self.shape.definition.body)
        if any(not port.words for port in self.destinations) and self.shape.encoding in _SALU:
            for location, value in list(recorder.written.items()):
                recorder.write(location, self._rule("beside_null_destination", value))
        for port in self.destinations:
            if not port.same_as:
                self._write(port)
        has_label = any(each.type == "label" for each in self.shape.definition.parameters)
        if has_label or "ends" in self.traits:
            recorder.write(TAKEN, lowering.value("TAKEN").node)

    def _rule(self, function: str, *args: Node | Operand) -> Node:
        """Call a function of `specs/operands`."""
        values = [Value(arg) if isinstance(arg, Node) else arg for arg in args]
        return self.lowering.integers.typed(self.lowering.call(function, *values)).node

    def _number(self, name: str, default: int = 0) -> int:
        return self.modifiers.get(name, default)

    def _check_op_sel(self) -> None:
        if self.shape.encoding == "vop3" and "own_op_sel" not in self.traits:
            # An accumulator counts as the third source, and follows the destination's half.
            op_sel = self._number("op_sel")
            if (op_sel & (0b011 if op_sel & 0b1000 else 0b111)) >> len(self.sources):
                raise Unsupported("op_sel for a source that the instruction does not have")

    def _start_dpp(self) -> int:
        """Name the lane that each lane reads, and whether it writes; give the permuted source."""
        constants, read = self.lowering.constants, self.recorder.input
        constants["DPP_LANE"] = Value(read(dpp.LANE))
        if self.shape.extension == "dpp8":
            constants["DPP_WRITES"] = Value(self.recorder.true)
        else:
            constants["DPP_WRITES"] = Value(self._rule("dpp_writes", read(dpp.SELECTED)))
        if self.shape.leaves_open:
            constants["DPP_OPEN"] = Value(read(dpp.OPEN))
        for trait in ("dpp_second_source", "dpp_second_source_before_gfx11"):
            if trait in self.traits:
                return self._rule(trait).value or 0
        return 0

    def _bits(self, port: Port) -> Node:
        """What the port's registers held before the instruction."""
        return self.recorder.concat(*[self.recorder.input(word) for word in reversed(port.words)])

    def _declare_source(self, port: Port, index: int, is_permuted: bool) -> None:
        name, type_name = port.parameter.name, port.parameter.type
        type_ = _variable_type(type_name, self.recorder.wave)
        if port.number is not None:
            self.lowering.declare(name, type_, self.recorder.const(port.number, type_.width))
            return
        if is_permuted:
            words = [self._rule("dpp_read", self.recorder.input(word)) for word in port.words]
            bits = self.recorder.concat(*reversed(words))
        else:
            bits = self._bits(port)
        if self.shape.overlaps and self.shape.encoding == "vopd":
            bits = self._rule("read_beside_write", bits)
        if "narrow" in port.marks and self._reads_upper_half(index):
            bits = self._rule("widened_constant", bits)
        if type_name == "mask":
            bits = self.recorder.lanebit(bits)
        elif self.shape.encoding == "vop3p" and type_name.startswith("pk_"):
            bits = self._packed_source(port, index, bits)
        else:
            bits = self._signed(port, index, self._part(port, index, bits, type_.width))
        if "first_mode" in port.marks:
            bits = self.recorder.insert(bits, bits.width - 1, self.recorder.false)
        self.lowering.declare(name, type_, bits)

    def _reads_upper_half(self, index: int) -> bool:
        return bool(self._number("op_sel") >> index & 1 or self._selects("op_sel_hi", index))

    def _selects(self, modifier: str, index: int) -> int:
        owner = "own_neg" if modifier.startswith("neg") else "own_op_sel"
        return 0 if owner in self.traits else self._number(modifier) >> index & 1

    def _drops_op_sel_hi(self, index: int) -> bool:
        is_applied = self.shape.encoding == "vop3p" and "own_op_sel" not in self.traits
        return is_applied and not self._selects("op_sel_hi", index)

    def _part(self, port: Port, index: int, bits: Node, width: int) -> Node:
        """The bits of a source that SDWA or op_sel picks."""
        if self.shape.extension == "sdwa" and index < 2:
            field = self._number(f"src{index}_sel", _DWORD)
            bits = self._rule("sdwa_read", bits, field, int("sext" in port.marks))
        elif "sext" in port.marks:
            raise Unsupported("sext outside SDWA")
        elif self._drops_op_sel_hi(index):
            raise Unsupported("op_sel_hi on an operand that is not packed")
        elif index < 3 and self._selects("op_sel", index):
            if width > 16 and "half" not in port.marks:
                raise Unsupported("op_sel on an operand of more than 16 bits")
            bits = self._rule("high_half", bits)
        elif "half" in port.marks and "own_op_sel" not in self.traits:
            bits = self.recorder.extract(bits, 0, 16)
        return self.recorder.resize(bits, width)

    def _signed(self, port: Port, index: int, bits: Node) -> Node:
        if "own_neg" in self.traits:
            return bits
        if self._selects("neg_hi", index):
            raise Unsupported("neg_hi on an operand that is not packed")
        is_negated = "neg" in port.marks or self._selects("neg_lo", index)
        if not (is_negated or "abs" in port.marks):
            return bits
        if port.parameter.type.startswith("pk_"):
            raise Unsupported("neg or abs on a packed operand")
        bits = self._rule("absolute", bits) if "abs" in port.marks else bits
        bits = self._rule("negated", bits) if is_negated else bits
        type_ = _variable_type(port.parameter.type, self.recorder.wave)
        is_float = type_.is_float or "float_modifiers" in self.traits
        return bits if is_float else self._rule("signed_integer", bits)

    def _packed_source(self, port: Port, index: int, bits: Node) -> Node:
        if "own_op_sel" not in self.traits:
            low, high = self._selects("op_sel", index), self._selects("op_sel_hi", index)
            bits = self._rule("packed_halves", bits, low, high) if low or not high else bits
        low, high = self._selects("neg_lo", index), self._selects("neg_hi", index)
        return self._rule("packed_negated", bits, low, high) if low or high else bits

    def _writes_high(self, port: Port, width: int) -> bool:
        if "high" not in port.marks or "own_op_sel" in self.traits:
            return False
        if width > 16 and "half" not in port.marks:
            raise Unsupported("op_sel on a destination of more than 16 bits")
        return port.parameter.type != "mask"

    def _declare_destination(self, port: Port) -> None:
        name, type_name = port.parameter.name, port.parameter.type
        type_ = _variable_type(type_name, self.recorder.wave)
        if port.same_as:
            self.lowering.frame.aliases[name] = port.same_as
        elif not port.words or type_name == "mask":
            self.lowering.declare(name, type_)
        else:
            old = self._bits(port)
            old = self._rule("high_half", old) if self._writes_high(port, type_.width) else old
            self.lowering.declare(name, type_, self.recorder.resize(old, type_.width))

    def _write(self, port: Port) -> None:
        recorder = self.recorder
        result = self.lowering.value(port.parameter.name)
        if port.parameter.type == "mask":
            mask = self._mask(result.node)
            recorder.write_all(port.words, mask, recorder.true)
            if "writes_exec" in self.traits:
                recorder.write_all(mask_halves("exec", recorder.wave), mask, recorder.true)
            return
        bits = self._scaled(port, result)
        if not port.words:
            return
        if not port.words[0].varying:
            if bits.varying:
                raise InternalError(f"{port.parameter.name} is scalar, but differs between lanes")
            recorder.write_all(
                port.words, recorder.resize(bits, 32 * len(port.words)), recorder.true
            )
            return
        bits = self._placed(port, bits)
        for index, word in enumerate(port.words):
            new, old = recorder.extract(bits, 32 * index, 32), recorder.input(word)
            if self.is_dpp:
                new = self._left_open(self._rule("dpp_write", new, old))
            is_masked = "ignores_exec" not in self.traits
            recorder.write(word, self._rule("write_if_active", new, old) if is_masked else new)

    def _left_open(self, value: Node) -> Node:
        return self._rule("dpp_open", value) if self.shape.leaves_open else value

    def _mask(self, bit: Node) -> Node:
        if self.is_dpp:
            function = "dpp_compare" if self.traits[0] == "vopc" else "dpp_carry"
            bit = self._left_open(self._rule(function, bit))
        return self._rule("lane_mask", bit)

    def _scaled(self, port: Port, result: Value) -> Node:
        """The result after omod and a float's clamp."""
        omod, clamp = self._number("omod"), self._number("clamp")
        if "clamp" in self.traits or self.traits[0] == "vopc":
            clamp = 0
        if port.parameter.type.startswith("pk_"):
            omod = 0  # the hardware ignores it
        if not (omod or clamp):
            return result.node
        type_ = type_named(port.parameter.type.removeprefix("pk_"))
        if not type_ or not type_.is_float:
            raise Unsupported(f"{'omod' if omod else 'clamp'} on this instruction")
        parts = []
        for low in reversed(range(0, result.width, type_.width)):
            part = self.recorder.extract(result.node, low, type_.width)
            part = self._rule("float_omod", Value(part, type_.kind), omod) if omod else part
            parts.append(self._rule("float_clamp", Value(part, type_.kind)) if clamp else part)
        return self.recorder.concat(*parts)

    def _placed(self, port: Port, bits: Node) -> Node:
        """The whole content of the destination's registers, in a lane that writes."""
        old, field = self.recorder.read_all(port.words), self._number("dst_sel", _DWORD)
        if field != _DWORD:
            unused = self._number("dst_unused", _UNUSED_PRESERVE)
            return self._rule("sdwa_write", bits, old, field, unused)
        if self._writes_high(port, bits.width):
            return self._rule("into_high_half", bits, old)
        if bits.width > 16 and ("half" not in port.marks or "own_op_sel" in self.traits):
            return self.recorder.resize(bits, old.width)
        keeps, is_open = (int(trait in self.traits) for trait in ("keeps_high", "open_high"))
        return self._rule("into_low_half", bits, old, keeps, is_open)
