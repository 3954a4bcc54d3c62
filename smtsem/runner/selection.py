"""`-k`, `--shard` and `--unroll`."""

from collections.abc import Sequence
from dataclasses import replace

from smtsem.core.errors import InputError
from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.runner.session import Item


def select(
    items: Sequence[Item],
    text: str | None = None,
    unroll: int | None = None,
    shard: tuple[int, int] | None = None,
) -> list[Item]:
    """Neighbours go to different shards, because they tend to cost about the same."""
    chosen = [item for item in items if (text or "") in item.name or _is_whole_file(item)]
    index, count = shard or (1, 1)
    return [with_unroll(item, unroll) for item in chosen[index - 1 :: count]]


def select_some(items: Sequence[Item], text: str = "", unroll: int | None = None) -> list[Item]:
    """For the library, where `all(result.ok for result in results)` must never be vacuous."""
    chosen = select(items, text, unroll)
    if not chosen:
        raise InputError("no proof or vector was selected")
    return chosen


def with_unroll(item: Item, unroll: int | None) -> Item:
    """A proof's own bound comes first."""
    if unroll and isinstance(item, Proof) and item.unroll is None:
        return replace(item, unroll=unroll)
    return item


def _is_whole_file(item: Item) -> bool:
    """A file that could not be read may have held a proof that was asked for."""
    return isinstance(item, Result) and item.name == item.file
