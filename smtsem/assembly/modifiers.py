"""Checks modifiers, and reduces each to the number that encodes it."""

from collections.abc import Collection, Iterable, Sequence

from smtsem import holes
from smtsem.assembly.expressions import Call, Value, integer
from smtsem.assembly.forms import Form
from smtsem.assembly.statements import Field
from smtsem.core.errors import InputError, SmtsemError, suggestion
from smtsem.core.targets import Machine, target_set
from smtsem.holes import Integer

# The targets that have each control.
DPP_CONTROLS = {
    **dict.fromkeys(["quad_perm", "row_shl", "row_shr", "row_ror"], ".."),
    **dict.fromkeys(["row_mirror", "row_half_mirror"], ".."),
    **dict.fromkeys(["wave_shl", "wave_shr", "wave_rol", "wave_ror", "row_bcast"], "..gfx9"),
    "row_newbcast": "gfx90a..gfx950",
    **dict.fromkeys(["row_share", "row_xmask", "dpp8"], "gfx10.."),
}
SDWA_MODIFIERS = ("dst_sel", "dst_unused", "src0_sel", "src1_sel")
FLAGS = frozenset(["clamp", "row_mirror", "row_half_mirror", "gds"])
_RANGES = {
    **dict.fromkeys(["row_shl", "row_shr", "row_ror"], (1, 15)),
    **dict.fromkeys(["wave_shl", "wave_shr", "wave_rol", "wave_ror"], (1, 1)),
    **dict.fromkeys(["row_newbcast", "row_share", "row_xmask", "row_mask", "bank_mask"], (0, 15)),
    **dict.fromkeys(["offset0", "offset1", "bitop3"], (0, 255)),
    "offset": (0, 0xFFFF),
    "fi": (0, 1),
    "byte_sel": (0, 3),
}
_BIT_LISTS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
_NOT_WRITTEN = ("only", "first", "accumulates", "free_m0", "unpacked")
_OMOD = {"mul": {1: 0, 2: 1, 4: 2}, "div": {1: 0, 2: 3}}
_SDWA_FIELDS = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
_SDWA_UNUSED = ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE")
_SWIZZLE_ARGUMENTS = {
    "QUAD_PERM": 4, "BITMASK_PERM": 1, "BROADCAST": 2, "SWAP": 1, "REVERSE": 1, "FFT": 1,
    "ROTATE": 2,
}  # fmt: skip


def modifier_name(field: Field) -> str:
    """Empty if the field cannot be a modifier."""
    return field.name or (field.value.lower() if isinstance(field.value, str) else "")


def allowed_modifiers(form: Form) -> set[str]:
    names = form.modifiers.keys() - _NOT_WRITTEN
    if "mul" in names:
        names.add("div")
    if form.extension == "dpp16":
        only = form.modifiers.get("only")
        names |= {"row_mask", "bank_mask", *([only] if only else DPP_CONTROLS.keys() - {"dpp8"})}
    return names | {"dpp8"} if form.extension == "dpp8" else names


def read_modifiers(fields: Iterable[Field], form: Form, machine: Machine) -> dict[str, Integer]:
    """The fields' names are known to be among those that the form allows."""
    modifiers: dict[str, Integer] = {}
    for field in fields:
        name = modifier_name(field)
        if not name:
            raise field.error("expected a modifier, not another operand")
        if name in DPP_CONTROLS and machine.target not in target_set(DPP_CONTROLS[name]):
            raise field.error(f"{machine.target} has no {name}")
        key = "omod" if name in _OMOD else name
        if key in modifiers or (name in DPP_CONTROLS and modifiers.keys() & DPP_CONTROLS):
            raise field.error(f"{name} repeats or contradicts an earlier modifier")
        if (name in FLAGS) == bool(field.name):
            raise field.error(f"{name} takes no value" if field.name else f"{name} needs a value")
        try:
            if name in _BIT_LISTS:
                modifiers[key] = _bit_list(name, field.value, form.modifiers[name])
            else:
                modifiers[key] = _encoded(name, field.value, machine) if field.name else 1
            if name == "dst_sel" and form.modifiers[name]:
                word_among(name, field.value, [form.modifiers[name]])
        except SmtsemError as error:
            error.position = field.position
            raise
    return modifiers


def _encoded(name: str, value: Value, machine: Machine) -> Integer:
    if name == "offset" and isinstance(value, Call) and value.name == "swizzle":
        return _swizzle(value.args, machine)
    if name in _RANGES:
        return in_range(name, value, *_RANGES[name])
    if name in ("quad_perm", "dpp8"):
        return _packed(name, value, [4], 2) if name == "quad_perm" else _packed(name, value, [8], 3)
    if name in _OMOD:
        return _OMOD[name][_one_of(name, value, _OMOD[name])]
    if name == "row_bcast":
        return _one_of(name, value, (15, 31))
    if name == "bound_ctrl":
        # Before gfx11 the assembler sets the bit for either value.
        return _one_of(name, value, (0, 1)) | (machine.generation < 11)
    words = _SDWA_UNUSED if name == "dst_unused" else _SDWA_FIELDS
    return words.index(word_among(name, value, words))


def _bit_list(name: str, value: Value, meanings: str) -> int:
    written = holes.known(_packed(name, value, range(1, 5), 1))
    chosen = [meaning for item, meaning in enumerate(meanings) if written >> item & 1]
    if "x" in chosen:
        raise InputError(f"this instruction needs 0 in an item of {name} that has 1")
    return sum({1 << int(bit) for bit in chosen if bit != "-"})


def in_range(what: str, value: Value, low: int, high: int) -> Integer:
    number = integer(value)
    if not holes.within(number, low, high):
        allowed = low if low == high else f"from {low} to {high}"
        raise InputError(f"{what} must be {allowed}, not {holes.bounds(number)[0]}")
    return number


def word_among(what: str, value: Value, words: Collection[str]) -> str:
    word = value.upper() if isinstance(value, str) else ""
    if word not in words:
        raise InputError(f"{what} must be one of {', '.join(words)}{suggestion(word, words)}")
    return word


def _one_of(what: str, value: Value, choices: Collection[int]) -> int:
    number = holes.known(integer(value))
    if number not in choices:
        raise InputError(f"{what} must be {' or '.join(map(str, choices))}, not {number}")
    return number


def _packed(name: str, items: Value, lengths: Sequence[int], bits: int) -> Integer:
    if not isinstance(items, list) or len(items) not in lengths:
        count = lengths[0] if len(lengths) == 1 else f"up to {lengths[-1]}"
        raise InputError(f"{name} takes a list of {count} numbers")
    checked = [in_range(f"an item of {name}", item, 0, (1 << bits) - 1) for item in items]
    return _sum_shifted((item, bits * place) for place, item in enumerate(checked))


def _sum_shifted(parts: Iterable[tuple[Integer, int]]) -> Integer:
    total: Integer = 0
    for part, shift in parts:
        total = holes.calculate("+", total, holes.calculate("<<", part, shift))
    return total


def _swizzle(args: Sequence[Value], machine: Machine) -> Integer:
    mode = word_among("a swizzle's mode", args[0] if args else "", _SWIZZLE_ARGUMENTS)
    if len(args) != 1 + _SWIZZLE_ARGUMENTS[mode]:
        raise InputError(f"{mode} takes {_SWIZZLE_ARGUMENTS[mode]} more arguments")
    if mode in ("FFT", "ROTATE") and machine.generation < 9:
        raise InputError(f"{machine.target} has no {mode} macro; write the offset as a number")
    first, last = args[1], args[-1]
    if mode == "QUAD_PERM":
        return _sum_shifted([(1, 15), (_packed(mode, list(args[1:]), [4], 2), 0)])
    if mode == "FFT":
        return _sum_shifted([(7, 13), (in_range("the mask", first, 0, 31), 0)])
    if mode == "ROTATE":
        direction, count = (
            in_range("the direction", first, 0, 1),
            in_range("the count", last, 0, 31),
        )
        return _sum_shifted([(3, 14), (direction, 10), (count, 5)])
    if mode == "BITMASK_PERM":
        return _bit_mask(first)
    size = _one_of(
        "the group size", first, [n if mode == "SWAP" else 2 * n for n in (1, 2, 4, 8, 16)]
    )
    if mode == "BROADCAST":
        return _sum_shifted([(32 - size, 0), (in_range("the lane", last, 0, size - 1), 5)])
    return 31 | (size if mode == "SWAP" else size - 1) << 10


def _bit_mask(pattern: Value) -> int:
    if not isinstance(pattern, str) or len(pattern) != 5 or pattern.lower().strip("01pi"):
        raise InputError('expected five of the characters 0, 1, p and i, as in "01pip"')
    and_or_xor = {"0": 0, "1": 1 << 5, "p": 1, "i": 1 | 1 << 10}
    return sum(and_or_xor[letter] << bit for bit, letter in enumerate(reversed(pattern.lower())))
