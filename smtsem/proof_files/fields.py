"""Checks of the shape of single values, with messages that name the key."""

import re
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from smtsem.core.errors import InputError, Source, suggestion
from smtsem.core.proof import COMBINATION_LIMIT
from smtsem.core.state_json import parse_integer
from smtsem.core.targets import target_named
from smtsem.proof_files.document import Value

RANGE_LIMIT = 1 << 32

T = TypeVar("T")


def key_name(value: Value) -> str:
    keys = [key for key in value.path if isinstance(key, str)]
    return ".".join(keys[1:] if keys[:1] == ["proof"] else keys) or "proof"


def wrong(value: Value, expected: str, hint: str = "") -> InputError:
    found = "a table" if isinstance(value.data, dict) else f"{value.data!r:.60}"
    return InputError(f"{key_name(value)} must be {expected}, not {found}{hint}", value.position)


def table(value: Value, keys: Collection[str] | None = None) -> dict[str, Value]:
    if not isinstance(value.data, dict):
        raise wrong(value, "a table")
    for key in value.data:
        if keys is not None and key not in keys:
            hint = suggestion(key.lower(), keys) or f"; the keys are {', '.join(keys)}"
            raise InputError(f"unknown key {key!r}{hint}", value[key].key_position)
    return {key: value[key] for key in value.data}


def items(value: Value) -> list[Value]:
    if not isinstance(value.data, list | tuple):
        raise wrong(value, "a list")
    return [value[index] for index in range(len(value.data))]


def text(value: Value) -> str:
    if not isinstance(value.data, str):
        raise wrong(value, "a string")
    return value.data


def source(value: Value) -> Source:
    text(value)
    return value.source()


def sources(value: Value) -> tuple[Source, ...]:
    """A list of strings, or one string."""
    return tuple(map(source, [value] if isinstance(value.data, str) else items(value)))


def boolean(value: Value) -> bool:
    if not isinstance(value.data, bool):
        raise wrong(value, "true or false")
    return value.data


def integer(value: Value, low: int, high: int) -> int:
    if type(value.data) is not int or not low <= value.data <= high:
        raise wrong(value, f"an integer from {low} to {high}")
    return value.data


def one_of(value: Value, *choices: T) -> T:
    for choice in choices:
        if type(choice) is type(value.data) and choice == value.data:
            return choice
    words = [choice for choice in choices if isinstance(choice, str)]
    hint = suggestion(str(value.data).lower(), words)
    raise wrong(value, " or ".join(map(repr, choices)), hint)


def target(value: Value) -> str:
    """Checked here, where its position is known, unless it has a hole or is a PTX target."""
    name = text(value)
    if "${" not in name and not name.startswith("sm_"):
        target_named(name, value.position)
    return name


def each(value: Value) -> dict[str, Sequence[int | str]]:
    axes, combinations = {}, 1
    for name, listed in table(value).items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"{name!r} cannot be used as a name in ${{...}}", listed.key_position)
        axis = axes[name] = _axis(listed)
        if not axis:
            raise InputError(f"each.{name} is empty, so nothing would be proved", listed.position)
        if not isinstance(axis, range):
            combinations *= len(axis)
        if combinations > COMBINATION_LIMIT:
            message = f"the lists under each pass the limit of {COMBINATION_LIMIT:,}"
            raise InputError(f"{message} combinations", listed.position)
    return axes


def _axis(value: Value) -> Sequence[int | str]:
    data: Any = value.data
    if isinstance(data, list | tuple) or (isinstance(data, range) and data.step != 1):
        if len(data[: COMBINATION_LIMIT + 1]) > COMBINATION_LIMIT:
            raise wrong(value, f"within the limit of {COMBINATION_LIMIT:,} items")
        return tuple(_item(value[index]) for index in range(len(data)))
    if isinstance(data, str):
        first, _, last = data.partition("..")
        low, high = parse_integer(first), parse_integer(last)
        if low is not None and high is not None:
            data = range(low, high + 1)
    if not isinstance(data, range):
        raise wrong(value, 'a list, or a range such as "0..0xff"')
    if data.stop - data.start > RANGE_LIMIT:
        raise wrong(value, f"a range within the limit of {RANGE_LIMIT:,} values")
    return data


def _item(value: Value) -> int | str:
    if type(value.data) is float:
        return repr(value.data)
    if isinstance(value.data, bool) or not isinstance(value.data, int | str):
        raise wrong(value, "a list of numbers and strings")
    return value.data
