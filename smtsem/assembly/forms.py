"""What each target's assembler accepts, from a table that `scripts/instruction_table` makes."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from smtsem.core.targets import target_set

MNEMONICS_FILE = Path(__file__).with_name("mnemonics.txt")
"""Lines of `NAME TARGETS:FORM,FORM` or `NAME TARGETS=NAME`; a FORM is a line of FORMS_FILE."""
FORMS_FILE = Path(__file__).with_name("forms.txt")
SUFFIXES = ("_e32", "_e64_dpp", "_e64", "_dpp", "_sdwa")


class Slot(NamedTuple):
    """The place of one operand in the text."""

    words: int
    """The number of registers; 0 for a field of the instruction."""
    takes: frozenset[str]
    """Banks, `half` and the names of special registers; `inline`, `literal`, `label` and the names
    of macros; `neg`, `abs` and `sext`, with `ignores_abs` and so on if they encode nothing. `low`
    allows only v0 to v127, and what is `optional` may be left out.
    """
    constant: str = ""
    """A key of CONSTANT_TYPES, or of FIELD_RANGES."""

    def __str__(self) -> str:
        return f"{self.words}:{'+'.join(sorted(self.takes))}:{self.constant}"


class Form(NamedTuple):
    """One encoding of a mnemonic. With no suffixes, all that is known is its encoding and size."""

    encoding: str
    size: int
    extension: str = ""
    wave: int = 0
    """The only wave size that it is for, if there is one."""
    bus: int = 0
    """How many scalar values its sources may read, beyond those that can only be scalar."""
    suffixes: frozenset[str] = frozenset()
    """With `plain` for none."""
    slots: tuple[Slot, ...] = ()
    modifiers: Mapping[str, str] = {}
    """For a list of bits, what each item sets: a bit's number, `-` for nothing, `x` if refused.
    For `dst_sel`, its only value. The rest are not written, but say something of the form:

        only          the one DPP control that it takes
        unpacked      op_sel_hi is 0 unless it is given
        free_m0       M0 as the last source does not use the constant bus
        first         it can be the first of a VOPD pair
        accumulates   in a pair, its destination is read as the third source
    """

    @property
    def has_literal(self) -> bool:
        """Whether a literal is always there, and so counts in the size."""
        return self.size > 4 and any(not slot.words for slot in self.slots)

    def __str__(self) -> str:
        head = [self.encoding, self.size, self.extension, self.wave, self.bus]
        modifiers = [f"{name}={bits}".rstrip("=") for name, bits in self.modifiers.items()]
        lists = [sorted(self.suffixes), map(str, self.slots), modifiers]
        return "|".join([*map(str, head), *map(" ".join, lists)])


class Mnemonic(NamedTuple):
    name: str
    """As LLVM prints it."""
    forms: tuple[Form, ...]
    """In the order in which the assembler tries them."""
    single: str
    """For half of a VOPD pair, the instruction that does the same alone."""


@cache
def _mnemonics() -> dict[str, str]:
    """The rest of each name's line."""
    lines = MNEMONICS_FILE.read_text(encoding="utf-8").splitlines()[1:]
    return {name: rest for name, _, rest in (line.partition(" ") for line in lines)}


@cache
def _form_lines() -> list[str]:
    return FORMS_FILE.read_text(encoding="utf-8").split("\n")


@cache
def _slot(text: str) -> Slot:
    words, takes, constant = text.split(":")
    return Slot(int(words), frozenset(takes.split("+")), constant)


@cache
def _form(number: str) -> Form:
    encoding, size, extension, wave, bus, *lists = _form_lines()[int(number) - 1].split("|")
    suffixes, slots, modifiers = map(str.split, lists)
    return Form(
        encoding, int(size), extension, int(wave), int(bus), frozenset(suffixes),
        tuple(map(_slot, slots)), dict(each.partition("=")[::2] for each in modifiers),
    )  # fmt: skip


def _parts(entry: str) -> tuple[str, str, str]:
    return entry.partition("=" if "=" in entry else ":")


def find_mnemonic(name: str, target: str) -> Mnemonic | None:
    """What a name without a suffix stands for on a target. An alias gives the instruction."""
    for entry in _mnemonics().get(name, "").split():
        targets, separator, meaning = _parts(entry)
        if target in target_set(targets):
            if separator == "=":
                return find_mnemonic(meaning, target)
            numbers, _, single = meaning.partition(">")
            return Mnemonic(name, tuple(map(_form, numbers.split(","))), single)
    return None


def all_mnemonics(targets: str = "..") -> list[str]:
    """Those that any of the targets has, aliases included."""
    wanted = target_set(targets)
    return [
        name
        for name, entries in _mnemonics().items()
        if any(wanted & target_set(_parts(entry)[0]) for entry in entries.split())
    ]


def split_suffix(word: str) -> tuple[str, str]:
    for suffix in SUFFIXES:
        if word.endswith(suffix):
            return word.removesuffix(suffix), suffix
    return word, "plain"
