"""A command's argument parser: argparse, with short errors that suggest the nearest word."""

import argparse
import re
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from smtsem.core.errors import suggestion

_PASSED_ON = "--llc-args"
_DOTTED = re.compile(r"--(before|after|each|bind)\.([^=]+)(?:=(.*))?", re.DOTALL)


class CommandParser(argparse.ArgumentParser):
    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        args, extra = self.parse_known_intermixed_args(list(_respelled(words)))
        if flags := [word.partition("=")[0] for word in extra if word.startswith("-")]:
            self.error(
                f"unknown flag {flags[0]}{suggestion(flags[0], self._option_string_actions)}"
            )
        if extra:
            self.error(f"unexpected {extra[0]!r}; a flag takes one value, and a list has commas")
        return args

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n`{self.prog} --help` lists the flags.\n")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        try:
            super()._check_value(action, value)
        except argparse.ArgumentError as error:
            error.message += suggestion(str(value), map(str, action.choices or ()))
            raise


def _respelled(words: Sequence[str]) -> Iterator[str]:
    """Joins each flag that argparse would misread to its value."""
    rest = iter(words)
    for word in rest:
        if dotted := _DOTTED.fullmatch(word):  # a key as a proof file spells it
            table, key, value = dotted.groups()
            value = next(rest, "") if value is None else value
            is_side = table in ("before", "after")
            yield f"--{table}-{key}={value}" if is_side else f"--{table}={key}={value}"
        elif word == _PASSED_ON:  # its value, such as -O0, looks like a flag
            value = next(rest, None)
            yield word if value is None else f"{word}={value}"
        else:
            yield word
