"""What the tags `nan` and `approx` let a register differ by."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from smtsem.assembly.instruction import Instruction
from smtsem.core.floats import APPROXIMATED, FORMATS, Format
from smtsem.core.locations import Location, find_registers
from smtsem.core.ops import Op, ones
from smtsem.core.program import Program
from smtsem.emulator.arrays import Array, convert, integers
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.tracing.trace import entry_state

Words = Callable[[Location, int], int | None]
"""A register's value in a lane."""

_F64_ULPS = 1 << 29
_WAVE_FUNCTIONS = ("sin", "cos")
_WAVE_FUNCTION_ERROR = 2.0**-20
"""Absolute, for near a zero of sin or cos the error is many units in the last place."""
_INDEPENDENT_ERRORS = 3


class _Erring(Emulator):
    """Each approximate function errs by all that it may, in the direction of a bit of `signs`."""

    def __init__(self, wave: int, inputs: Mapping[Location, Array], signs: int) -> None:
        super().__init__(wave, inputs)
        self._signs = signs
        self._count = 0

    def apply(self, op: Op, args: tuple[Array, ...]) -> Array:
        result = super().apply(op, args)
        if op.name != "fapprox" or op.params[1] not in APPROXIMATED:
            return result
        sign = 1 if self._signs >> self._count % _INDEPENDENT_ERRORS & 1 else -1
        self._count += 1
        format_, function = op.params
        erred = [_erred(bits, format_, function, sign) for bits in integers(result)]
        return convert(np.array(erred, np.uint64).reshape(result.shape), op.width)


def _erred(bits: int, format_: Format, function: str, sign: int) -> int:
    magnitude = bits & ~format_.sign
    if magnitude >= format_.infinity or not (magnitude or function in _WAVE_FUNCTIONS):
        return bits
    rank = _rank(bits, format_) + sign * (_F64_ULPS if format_.width == 64 else 1)
    if function in _WAVE_FUNCTIONS:
        as_bits, as_float = f"u{format_.width // 8}", f"f{format_.width // 8}"
        moved = float(np.array(bits, as_bits).view(as_float)) + sign * _WAVE_FUNCTION_ERROR
        far = _rank(int(np.array(moved, as_float).view(as_bits)), format_)
        rank = max(rank, far) if sign > 0 else min(rank, far)
    return min(abs(rank), format_.infinity) | (format_.sign if rank < 0 else 0)


def _rank(bits: int, format_: Format) -> int:
    """Integers in the order of the floats."""
    return -(bits ^ format_.sign) if bits & format_.sign else bits


def _is_nan(bits: int, format_: Format) -> bool:
    return bits & ~format_.sign > format_.infinity


class Tolerance:
    """Under `approx`, a float must lie between the results of runs with the greatest errors.

    So an error carries through later arithmetic, and all that does not rest on one is exact.
    """

    def __init__(
        self, program: Program, wave: int, inputs: Mapping[Location, Array], tags: tuple[str, ...]
    ) -> None:
        self._program = program
        self._wave = wave
        self._inputs = inputs
        self._tags = tags

    def allows(self, location: Location, lane: int, expected: Words, actual: Words) -> bool:
        """Whether a register that differs in a lane is near enough."""
        if not {"nan", "approx"}.intersection(self._tags):
            return False
        for format_, parts in self._readings(location):
            runs = [actual, *(self._extremes if "approx" in self._tags else ())]
            found = [_joined(run, parts, lane) for run in runs]
            wanted = _joined(expected, parts, lane, actual)
            shifts = range(0, sum(part.width for part in parts), format_.width)
            if all(self._near(wanted >> s, [v >> s for v in found], format_) for s in shifts):
                return True
        return False

    def _near(self, wanted: int, found: list[int], format_: Format) -> bool:
        wanted, *found = (bits & ones(format_.width) for bits in (wanted, *found))
        if wanted in found:
            return True
        if any(_is_nan(bits, format_) for bits in (wanted, *found)):
            return "nan" in self._tags and _is_nan(wanted, format_) and _is_nan(found[0], format_)
        ranks = [_rank(bits, format_) for bits in found]
        return min(ranks) < max(ranks) and min(ranks) <= _rank(wanted, format_) <= max(ranks)

    @cached_property
    def _extremes(self) -> list[Words]:
        domains = (_Erring(self._wave, self._inputs, s) for s in range(1 << _INDEPENDENT_ERRORS))
        return [
            words_of(Executor(entry_state(domain, self._inputs)).run(self._program))
            for domain in domains
        ]

    def _readings(self, location: Location) -> Iterator[tuple[Format, tuple[Location, ...]]]:
        """As its last writer's type; or, if that only moves bits, as any float in the program."""
        written = list(_typed_writes(self._program))
        type_, parts = next(((t, p) for t, p in reversed(written) if location in p), ("b", ()))
        if not written:  # PTX names no operand types here, so the register's width must tell
            type_, parts = f"f{location.width}", (location,)
        if type_ in FORMATS:
            yield FORMATS[type_], parts
        elif type_[0] == "b":
            for name in sorted({t for t, _ in written if t in FORMATS} or {"f32"}):
                pairs = _pairs_with(location, self._wave) if name == "f64" else [(location,)]
                yield from ((FORMATS[name], pair) for pair in pairs)


def words_of(state: State[Array]) -> Words:
    def word(location: Location, lane: int) -> int:
        lanes = state.read(location)[0]
        return int(lanes[lane % len(lanes)])

    return word


def _joined(words: Words, parts: tuple[Location, ...], lane: int, rest: Words | None = None) -> int:
    """The registers as one number. Those that `words` lacks come from `rest`."""
    total = 0
    for part in reversed(parts):
        word = words(part, lane)
        if word is None and rest:
            word = rest(part, lane)
        total = total << part.width | (word or 0)
    return total


def _typed_writes(program: Program) -> Iterator[tuple[str, tuple[Location, ...]]]:
    for step in program.steps:
        if isinstance(step.detail, Instruction):
            for half in step.detail.halves:
                for operand in half.destinations:
                    yield operand.parameter.type.removeprefix("pk_"), operand.registers


def _pairs_with(location: Location, wave: int) -> list[tuple[Location, ...]]:
    bank = location.name.rstrip("0123456789")
    number = int(location.name[len(bank) :] or 0)
    pairs = (find_registers(f"{bank}[{low}:{low + 1}]", wave) for low in (number - 1, number))
    return [pair for pair in pairs if pair]
