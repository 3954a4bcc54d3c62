"""What attributes and metadata promise. One that is not named here is `unsupported`."""

from collections.abc import Iterable, Mapping

from smtsem.core.errors import Unsupported
from smtsem.core.mode import Mode
from smtsem.graph import Node
from smtsem.llvm.fast_math import REWRITING
from smtsem.llvm.ir import Attributes, Definition
from smtsem.llvm.scope import Elements, Scope, typed
from smtsem.llvm.types import Type
from smtsem.portable.function import SHADERS

ON_MEMORY = ("noalias", "readonly", "readnone", "writeonly")
"""Of a parameter. They are judged where memory is accessed."""
UNCHECKED = (
    "captures", "nofree", "dead_on_return", "dead_on_unwind", "initializes", "writable",
    "dereferenceable", "dereferenceable_or_null",
)  # fmt: skip
"""Promises to the caller, which `after` may not add."""
_ON_PASSING = ("zeroext", "signext", "noext", "inreg", "immarg", "sret", "returned", "byref")
_NOT_POISON = ("noundef", "dereferenceable", "dereferenceable_or_null")
_NEUTRAL_ON_FUNCTIONS = (
    "alwaysinline", "cold", "convergent", "hot", "inlinehint", "memory", "minsize", "mustprogress",
    "nobuiltin", "nocallback", "nocreateundeforpoison", "noduplicate", "nofree", "noimplicitfloat",
    "noinline", "nomerge", "norecurse", "noreturn", "nosync", "nounwind", "null_pointer_is_valid",
    "optnone", "optsize", "speculatable", "uwtable", "willreturn", "ssp", "sspstrong", "builtin",
    "sspreq", "noredzone",
)  # fmt: skip
_UNSAFE_MATH = ("unsafe-fp-math", "approx-func-fp-math", "less-precise-fpmad")
_FLAGS_OF_FUNCTIONS = {
    "no-nans-fp-math": "nnan",
    "no-infs-fp-math": "ninf",
    "no-signed-zeros-fp-math": "nsz",
}
NEUTRAL_METADATA = (
    "dbg", "prof", "unpredictable", "nontemporal", "annotation", "srcloc", "DIAssignID",
    "llvm.loop", "llvm.access.group", "amdgpu.last.use", "amdgpu.no.fine.grained.memory",
    "amdgpu.no.remote.memory", "mmra",
)  # fmt: skip
ALIAS_METADATA = ("tbaa", "invariant.load", "amdgpu.noclobber")
SCOPED_METADATA = ("alias.scope", "noalias")
UNCHECKED_METADATA = (
    "noalias.addrspace", "tbaa.struct", "amdgpu.uniform", "dereferenceable",
    "dereferenceable_or_null",
)  # fmt: skip
ON_EFFECTS = ("willreturn", "nounwind", "nosync", "nofree", "norecurse", "nocallback")
"""Of a function. Only its calls, barriers and volatile accesses could break them."""
UNCHECKED_ON_FUNCTIONS = ("speculatable", "nocreateundeforpoison")
_CLASSES = {
    "snan": 0x1, "qnan": 0x2, "nan": 0x3, "ninf": 0x4, "nnorm": 0x8, "nsub": 0x10, "nzero": 0x20,
    "pzero": 0x40, "psub": 0x80, "pnorm": 0x100, "pinf": 0x200, "inf": 0x204, "norm": 0x108,
    "sub": 0x90, "zero": 0x60, "all": 0x3FF,
}  # fmt: skip
_DENORMALS = {"ieee": "keep", "preserve-sign": "flush"}


def promised(scope: Scope, value: Elements, type_: Type, attributes: Attributes) -> Elements:
    """The value, poison where it breaks a promise."""
    recorder = scope.recorder
    for name, tokens in attributes.items():
        if name in ("range", "nonnull", "align", "nofpclass"):
            broken = [
                _breaks(scope, e.bits, t, name, tokens)
                for e, t in zip(value, type_.leaves, strict=True)
            ]
            value = [
                each._replace(poison=recorder.or_(each.poison, breach))
                for each, breach in zip(value, broken, strict=True)
            ]
        elif name not in (*_NOT_POISON, *_ON_PASSING, *ON_MEMORY, *UNCHECKED) and name[0] != '"':
            raise Unsupported(f"the attribute {name}")
    if forbids_poison(attributes):
        scope.undefined_where(scope.any_poison(value))
        value = [each._replace(poison=recorder.false) for each in value]
    return value


def forbids_poison(attributes: Iterable[str]) -> bool:
    return any(name in _NOT_POISON for name in attributes)


def _breaks(scope: Scope, bits: Node, type_: Type, name: str, tokens: tuple[str, ...]) -> Node:
    recorder = scope.recorder
    if name == "nofpclass":
        classes = sum({_CLASSES[token] for token in tokens})
        return scope.node("llvm_is_fpclass", typed(bits, type_), classes)
    numbers = [recorder.const(number, bits.width) for number in integers_in(tokens)]
    if name == "nonnull":
        return recorder.is_zero(bits)
    if name == "align":
        return misaligned(scope, bits, numbers[0].value or 1)
    inside = [
        recorder.compare("ult", recorder.make("sub", bits, low), recorder.make("sub", high, low))
        for low, high in zip(numbers[::2], numbers[1::2], strict=True)
    ]
    return recorder.not_(recorder.or_(*inside))


def misaligned(scope: Scope, address: Node, alignment: int) -> Node:
    recorder, low_bits = scope.recorder, min(alignment.bit_length() - 1, address.width)
    if not low_bits:
        return recorder.false
    return recorder.not_(recorder.is_zero(recorder.extract(address, 0, low_bits)))


def integers_in(tokens: Iterable[str]) -> list[int]:
    words = [{"true": "1", "false": "0"}.get(token, token) for token in tokens]
    return [int(word) for word in words if word.lstrip("-").isdecimal()]


def as_attributes(metadata: Mapping[str, tuple[str, ...]]) -> Attributes:
    """What an instruction's metadata promises of its result."""
    found = {}
    for kind, tokens in metadata.items():
        if kind in ("range", "nonnull", "align", *_NOT_POISON):
            found[kind] = tokens
        elif kind not in (
            *NEUTRAL_METADATA,
            *ALIAS_METADATA,
            *SCOPED_METADATA,
            *UNCHECKED_METADATA,
            "fpmath",
        ):
            raise Unsupported(f"the metadata !{kind}")
    return found


def float_flags(definition: Definition) -> list[str]:
    """The fast-math flags that the function's attributes put on all its float operations."""
    for name in definition.attributes:
        if name[0] != '"' and name not in _NEUTRAL_ON_FUNCTIONS:
            raise Unsupported(f"the attribute {name}", definition.position)
    is_unsafe = any(definition.setting(name) == "true" for name in _UNSAFE_MATH)
    return [*(REWRITING if is_unsafe else ())] + [
        flag for name, flag in _FLAGS_OF_FUNCTIONS.items() if definition.setting(name) == "true"
    ]


def float_mode(definition: Definition) -> Mode:
    """The mode that the function is compiled for."""
    table: dict[str, object] = {}
    for attribute, key in (
        ("denormal-fp-math", "denormals"),
        ("denormal-fp-math-f32", "denormals_f32"),
    ):
        if (setting := definition.setting(attribute)) is not None:
            kinds = set(setting.split(","))
            if len(kinds) > 1 or not kinds <= _DENORMALS.keys():
                raise Unsupported(f'"{attribute}"="{setting}"', definition.position)
            table[key] = _DENORMALS[kinds.pop()]
    is_shader = definition.convention in SHADERS
    table["ieee"] = (definition.setting("amdgpu-ieee") or str(not is_shader).lower()) == "true"
    table["dx10_clamp"] = definition.setting("amdgpu-dx10-clamp") != "false"
    return Mode.from_json(table)
