"""Parses one instruction, as LLVM prints it."""

import re
import struct
from collections.abc import Mapping

from smtsem.core.errors import Position, Unsupported
from smtsem.core.ops import ones
from smtsem.llvm.ir import Attributes, Instruction, Operand
from smtsem.llvm.tokens import Cursor, unquoted
from smtsem.llvm.types import BOOL, LEAF_LIMIT, Type

FAST_MATH = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
BINARY = (
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem",
)  # fmt: skip
CASTS = (
    "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
    "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
)  # fmt: skip
_FLAGS = (
    *FAST_MATH, "fast", "nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds",
    "volatile", "atomic", "weak",
)  # fmt: skip
_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_WORDS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0}


class InstructionParser(Cursor):
    def __init__(
        self,
        text: str,
        position: Position,
        named_types: Mapping[str, str],
        nodes: Mapping[str, tuple[str, ...]],
    ) -> None:
        super().__init__(text, position, named_types)
        self.text = text.strip()
        self.nodes = nodes
        self.globals: set[str] = set()

    def instruction(self) -> Instruction:
        name = ""
        if self.next[0] == "%":
            name = unquoted(self.take())
            self.expect("=")
        self.accept("tail", "musttail", "notail")
        found = self._opcode_and_flags()
        found.name = name
        opcode = found.opcode
        form = "binary" if opcode in BINARY else "cast" if opcode in CASTS else opcode
        if not hasattr(self, f"_form_{form}"):
            raise Unsupported(f"the instruction {opcode}", self.position)
        getattr(self, f"_form_{form}")(found)
        self._tail(found)
        self._check_size(found.type)
        return found

    def _opcode_and_flags(self) -> Instruction:
        found = Instruction(self.take(), self.position, self.text)
        while self.next in _FLAGS:
            flag = self.take()
            found.flags += FAST_MATH if flag == "fast" else [flag]
        return found

    def _tail(self, found: Instruction) -> None:
        while self.next:
            if self.accept("align"):
                found.alignment = int(self.take())
            elif self.accept("addrspace"):
                found.type = self.pointer(int(self.bracketed()[0]))
            elif self.next[0] == "!":
                kind = self.take()[1:]
                found.metadata[kind] = self.nodes[self.take()]
            elif self.next in (*_ORDERINGS, "syncscope"):
                found.flags += ["atomic", self.take(), *self.bracketed()]
            else:
                self.expect(",")

    def _check_size(self, type_: Type) -> None:
        if type_.leaf_count > LEAF_LIMIT:
            raise Unsupported(f"a value of more than {LEAF_LIMIT} elements", self.position)

    def operand(self) -> Operand:
        type_ = self.type()
        attributes = self.attributes()
        operand = self.value(type_)
        operand.attributes = attributes
        return operand

    def value(self, type_: Type) -> Operand:
        self._check_size(type_)
        token = self.next
        if token in (*BINARY, *CASTS, "getelementptr"):
            return Operand(type_, "expression", expression=self._expression(type_))
        self.take()
        if token[0] == "%":
            return Operand(type_, "local", unquoted(token))
        if token[0] == "@":
            self.globals.add(token)
            return Operand(type_, "global", unquoted(token))
        if token in ("poison", "undef"):
            return Operand(type_, "poison" if token == "poison" else "undef")
        if token in _WORDS:
            return Operand(type_, "bits", bits=_WORDS[token])
        if token.startswith('c"'):
            letters = re.findall(r"\\[0-9A-F]{2}|\\?.", token[2:-1])
            codes = [int(each[1:], 16) if len(each) == 3 else ord(each[-1]) for each in letters]
            byte = type_.members[0]
            return Operand(
                type_, "parts", parts=tuple(Operand(byte, "bits", bits=c) for c in codes)
            )
        if token == "splat":
            self.expect("(")
            return Operand(type_, "parts", parts=tuple(self.listed(self.operand, ")")) * type_.size)
        if token in ("<", "[", "{"):
            packed = type_.kind == "packed" and self.accept("{")
            parts = self.listed(
                self.operand, {"<": ">", "[": "]", "{": "}"}["{" if packed else token]
            )
            self.expect(*([">"] if packed else []))
            return Operand(type_, "parts", parts=tuple(parts))
        if token.lstrip("-")[:1].isdecimal():
            bits = _float_bits(token, type_) if type_.is_float else int(token) & ones(type_.size)
            return Operand(type_, "bits", bits=bits)
        raise Unsupported(f"the constant {token}", self.position)

    def _expression(self, type_: Type) -> Instruction:
        found = self._opcode_and_flags()
        self.expect("(")
        if found.opcode in BINARY:
            self._operands(found)
        else:
            getattr(self, "_form_cast" if found.opcode in CASTS else "_form_getelementptr")(found)
        self.expect(")")
        found.type = type_
        return found

    def _operands(self, found: Instruction) -> None:
        """As many as follow, each with its type."""
        while self.at_type():
            found.operands.append(self.operand())
            self.accept(",")

    def _label(self) -> str:
        self.expect("label")
        label = unquoted(self.take())
        self.accept(",")
        return label

    def _form_binary(self, found: Instruction) -> None:
        first = self.operand()
        self.expect(",")
        found.operands, found.type = [first, self.value(first.type)], first.type

    def _form_icmp(self, found: Instruction) -> None:
        found.detail = self.take()
        self._form_binary(found)
        found.type = found.type.shaped(BOOL)

    _form_fcmp = _form_icmp

    def _form_cast(self, found: Instruction) -> None:
        found.operands = [self.operand()]
        self.expect("to")
        found.type = self.type()

    def _form_freeze(self, found: Instruction) -> None:
        self._operands(found)
        found.type = found.operands[0].type

    _form_fneg = _form_insertelement = _form_freeze
    _form_store = _form_fence = _form_unreachable = _operands

    def _form_select(self, found: Instruction) -> None:
        self._operands(found)
        found.type = found.operands[1].type

    def _form_extractelement(self, found: Instruction) -> None:
        self._operands(found)
        found.type = found.operands[0].type.element

    def _form_shufflevector(self, found: Instruction) -> None:
        self._operands(found)
        found.type = found.operands[2].type.shaped(found.operands[0].type.element)

    def _form_insertvalue(self, found: Instruction) -> None:
        self._form_freeze(found)
        while self.next.isdecimal():
            found.path += (int(self.take()),)
            self.accept(",")

    def _form_extractvalue(self, found: Instruction) -> None:
        self._form_insertvalue(found)
        found.type = found.type.member(found.path)[1]

    def _form_phi(self, found: Instruction) -> None:
        found.type = self.type()
        while self.accept("["):
            found.operands.append(self.value(found.type))
            self.expect(",")
            found.labels.append(unquoted(self.take()))
            self.expect("]")
            self.accept(",")

    def _form_call(self, found: Instruction) -> None:
        found.attributes = self.attributes()
        found.convention = take_convention(found.attributes)
        found.type = self.type()
        if not self.next.startswith("@"):
            callee = "inline assembly" if self.next == "asm" else "an indirect or variadic call"
            raise Unsupported(callee, self.position)
        found.detail = unquoted(self.take())
        if found.calls("experimental.noalias.scope.decl"):
            self.bracketed()
        else:
            self.expect("(")
            found.operands = self.listed(self.operand, ")")
        if self.next[:1] == "#":
            found.call_attributes = self.nodes[self.take()]
        if self.next == "[":
            raise Unsupported("an operand bundle", self.position)

    def _form_alloca(self, found: Instruction) -> None:
        found.subject, found.type = self.type(), self.pointer(0)
        self.accept(",")
        self._operands(found)

    def _form_load(self, found: Instruction) -> None:
        found.type = self.type()
        self.expect(",")
        self._operands(found)

    def _form_atomicrmw(self, found: Instruction) -> None:
        found.detail = self.take()
        self._form_select(found)

    def _form_cmpxchg(self, found: Instruction) -> None:
        self._operands(found)
        found.type = Type("struct", 0, (found.operands[1].type, BOOL))

    def _form_getelementptr(self, found: Instruction) -> None:
        self._form_load(found)
        found.subject, found.type = found.type, found.operands[0].type
        if any(operand.type.kind == "vector" for operand in found.operands):
            raise Unsupported("getelementptr on vectors", self.position)

    def _form_ret(self, found: Instruction) -> None:
        if not self.accept("void"):
            self._operands(found)

    def _form_br(self, found: Instruction) -> None:
        self._operands(found)
        while self.next == "label":
            found.labels.append(self._label())

    def _form_switch(self, found: Instruction) -> None:
        self._form_br(found)
        self.expect("[")
        while not self.accept("]"):
            self._form_br(found)


def take_convention(attributes: Attributes) -> str:
    """Removes the calling convention from the keywords before a type."""
    names = [
        key for key in attributes if re.fullmatch(r"amdgpu_\w+|ptx_device|\w*cc|\w+_kernel", key)
    ]
    return "".join([names[0], *attributes.pop(names[0])]) if names else "ccc"


def _float_bits(token: str, type_: Type) -> int:
    """A float is printed as the double of the same value, and a 16-bit one as its bits."""
    if token[:3] in ("0xH", "0xR"):
        return int(token[3:], 16)
    packed = bytes.fromhex(token[2:].zfill(16)) if "x" in token else struct.pack(">d", float(token))
    double = int.from_bytes(packed)
    if type_.size == 64:
        return double
    if double >> 52 & 0x7FF == 0x7FF:  # A conversion would quieten a signalling NaN.
        return double >> 63 << 31 | 0xFF << 23 | double >> 29 & ones(23)
    return int.from_bytes(struct.pack(">f", *struct.unpack(">d", packed)))
