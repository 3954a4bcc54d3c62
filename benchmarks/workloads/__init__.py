"""Generators of fresh workloads. Each takes a random source, and whether to draw the wrong twin."""

from collections.abc import Callable
from functools import partial
from random import Random

from benchmarks.workloads import arithmetic, branches, lanes, memory, peepholes, schedules
from benchmarks.workloads.pairs import Workload

GENERATORS: dict[str, Callable[[Random, bool], Workload]] = {
    "swap-lowering": lanes.swap_lowering,
    "transpose-by-swaps": lanes.transpose,
    "byte-permute": arithmetic.byte_permute,
    "reduce-sum": partial(lanes.reduction, operations=lanes.SUMS),
    "reduce-extreme": partial(lanes.reduction, operations=lanes.EXTREMES),
    "scan-sum": partial(lanes.scan, operations=lanes.SUMS),
    "scan-extreme": partial(lanes.scan, operations=lanes.EXTREMES),
    "bitonic-sort": lanes.bitonic_sort,
    "dynamic-shuffle-on-half-waves": lanes.dynamic_shuffle,
    "multiply-add-64": arithmetic.multiply_add,
    "branches-to-select": arithmetic.branches_to_select,
    "bitop3-lowering": arithmetic.bitop3_lowering,
    "peepholes-10": partial(peepholes.chain, steps=10),
    "peepholes-100": partial(peepholes.chain, steps=100),
    "peepholes-1000": partial(peepholes.chain, steps=1000),
    "peepholes-cross-lane-100": partial(peepholes.chain, steps=100, rules=peepholes.CROSS_LANE),
    "peepholes-100-one-rare-input": partial(peepholes.rare_input, steps=100),
    "identities-100": partial(peepholes.chain, steps=100, rules=peepholes.IDENTITIES),
    "rescheduled-200": partial(schedules.rescheduled, length=200),
    "if-conversion-50": partial(branches.if_conversion, blocks=50),
    "tiled-transpose-16": partial(memory.tiled_transpose, tiles=16),
    "tiled-transpose-64": partial(memory.tiled_transpose, tiles=64),
    "update-in-place-64": partial(memory.update_in_place, rows=64),
    "rescheduled-kernel-125": partial(memory.rescheduled_kernel, length=125),
    "rescheduled-kernel-500": partial(memory.rescheduled_kernel, length=500),
}
