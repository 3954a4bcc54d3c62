"""The float mode."""

from collections.abc import Mapping
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, suggestion
from smtsem.core.floats import Rounding

ROUNDINGS: tuple[Rounding, ...] = ("even", "up", "down", "zero")
"""In the order of their codes in the MODE register."""

_ROUND = ("nearest-even", "up", "down", "zero")
_DENORMALS = ("flush", "flush-output", "flush-input", "keep")
_FLAG = (False, True)
_KEYS: dict[str, tuple[tuple[int, ...], tuple[object, ...]]] = {
    # A key for all formats comes first, so that one for a single format overrides it.
    "round": ((0, 2), _ROUND),
    "round_f32": ((0,), _ROUND),
    "round_f16_f64": ((2,), _ROUND),
    "denormals": ((4, 6), _DENORMALS),
    "denormals_f32": ((4,), _DENORMALS),
    "denormals_f16_f64": ((6,), _DENORMALS),
    "ieee": ((9,), _FLAG),
    "dx10_clamp": ((8,), _FLAG),
    "fp16_overflow": ((23,), _FLAG),
}
_FLOAT_FIELDS = 0x8003FF


class Mode(NamedTuple):
    """The float fields of the MODE register; the default is 0x3f0."""

    bits: int = 0x3F0

    def rounding(self, width: int) -> Rounding:
        return ROUNDINGS[self._field(0, width)]

    def keeps_input_denormals(self, width: int) -> bool:
        return bool(self._field(4, width) & 1)

    def keeps_output_denormals(self, width: int) -> bool:
        return bool(self._field(4, width) & 2)

    @property
    def dx10_clamp(self) -> bool:
        return bool(self.bits >> 8 & 1)

    @property
    def ieee(self) -> bool:
        return bool(self.bits >> 9 & 1)

    @property
    def fp16_overflow(self) -> bool:
        return bool(self.bits >> 23 & 1)

    def _field(self, low: int, width: int) -> int:
        """The two bits for f32, or the two above them, which f16 and f64 share."""
        return self.bits >> (low if width == 32 else low + 2) & 3

    def to_json(self) -> str:
        return hex(self.bits)

    @classmethod
    def from_json(cls, value: object, position: Position | None = None) -> "Mode":
        """From the register's value, or from a table of keys that depart from the default."""
        if isinstance(value, Mapping):
            return cls(_from_table(value, position))
        try:
            bits = int(value, 0) if isinstance(value, str) else value
        except ValueError:
            bits = None
        if type(bits) is not int or not 0 <= bits < 1 << 32:
            raise InputError(
                f"mode is the MODE register's value, such as 0x3f0, or a table, such as "
                f'{{denormals = "flush"}}; not {value!r}',
                position,
            )
        return cls(bits & _FLOAT_FIELDS)


def _from_table(table: Mapping[str, object], position: Position | None) -> int:
    for key in table:
        if key not in _KEYS:
            hint = suggestion(key, _KEYS) or f"; the keys are {', '.join(_KEYS)}"
            raise InputError(f"mode has no key {key!r}{hint}", position)
    bits = Mode().bits
    for key, (places, choices) in _KEYS.items():
        if key not in table:
            continue
        if table[key] not in choices:
            listed = ", ".join(str(choice).lower() for choice in choices)
            raise InputError(f"mode.{key} is one of {listed}; not {table[key]!r}", position)
        for low in places:
            bits = bits & ~(len(choices) - 1 << low) | choices.index(table[key]) << low
    return bits
