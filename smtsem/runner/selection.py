"""`-k` and `--shard`."""

from collections.abc import Sequence

from smtsem.core.results import Result
from smtsem.runner.session import Item


def select(
    items: Sequence[Item], text: str | None = None, shard: tuple[int, int] | None = None
) -> list[Item]:
    """Neighbours go to different shards, because they tend to cost about the same."""
    chosen = [item for item in items if (text or "") in item.name or _is_whole_file(item)]
    index, count = shard or (1, 1)
    return chosen[index - 1 :: count]


def _is_whole_file(item: Item) -> bool:
    """A file that could not be read may have held a proof that was asked for."""
    return isinstance(item, Result) and item.name == item.file
