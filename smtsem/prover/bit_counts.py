"""Reads a count of a mask's bits as a sum over lanes, so that it can meet a reduction."""

from typing import TypeAlias

import numpy as np

from smtsem.emulator.arrays import Array
from smtsem.graph import Node
from smtsem.terms import Terms

Counted: TypeAlias = list[tuple[Node, Array]]
"""Addends, each with how often its lanes count toward each column."""


def as_lane_sum(terms: Terms, node: Node, matrix: Array) -> Counted | None:
    """The addends of a popcount or of one bit of a mask; None if it is neither, or is plain."""
    inner = node
    if node.name == "concat" and len(node.args) == 2 and node.args[0].value == 0:
        inner = node.args[1]
    elif node.name == "extract" and node.op.params[0] == 0 and node.args[0].name == "popcount":
        inner = node.args[0]
    if inner.name not in ("popcount", "lanebit", "extract"):
        return None
    mask, kept = inner.args[0], None
    if inner.name == "popcount" and mask.name == "and" and mask.args[1].fixed:
        mask, kept = mask.args
    if mask.varying or mask.width not in (32, terms.wave):
        return None
    weights = np.zeros((mask.width, matrix.shape[1]))
    if inner.name == "popcount":
        selectors = np.broadcast_to(kept.array if kept else ~np.uint64(0), (1, terms.wave))
        chosen = selectors >> np.arange(mask.width, dtype=np.uint64)[:, None] & 1
        weights = np.einsum("bl,lc->bc", chosen.astype(float), matrix)
    elif inner.name == "lanebit":
        if mask.width == 32 and not matrix[32:].any():
            return None
        weights = matrix.reshape(-1, *weights.shape).sum(axis=0)
    elif inner.width == 1 and inner is not node:
        weights[inner.op.params[0]] = matrix.sum(axis=0)
    else:
        return None
    counted = []
    for low in range(0, mask.width, 32):
        bits = terms.resize(terms.lanebit(terms.extract(mask, low, 32)), node.width)
        counted.append((bits, np.pad(weights[low : low + 32], ((0, terms.wave - 32), (0, 0)))))
    return counted
