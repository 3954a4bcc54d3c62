"""How values are held: arrays of shape (waves or 1, lanes or 1), with unused high bits clear."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Kernel: TypeAlias = Callable[..., Array]


def dtype(width: int) -> Any:
    if width == 1:
        return np.bool_
    return object if not 0 < width <= 64 else np.uint32 if width <= 32 else np.uint64


def convert(values: Array, width: int) -> Array:
    """`values`, which must fit, in the element type for `width`."""
    if values.dtype == np.bool_ and width > 64:
        values = values.astype(np.uint32)  # or the elements would be Python's bools
    return values.astype(dtype(width), copy=False)


def row(values: Any, width: int) -> Array:
    """The same in every wave: one value for all lanes, or one for each."""
    return np.array([values], dtype(width))


def integers(values: Array) -> list[int]:
    numbers: list[int] = (
        (values.view(np.uint8) if values.dtype == np.bool_ else values).ravel().tolist()
    )
    return numbers
