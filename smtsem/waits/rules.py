"""The pairs of instructions that need wait states between them, up to gfx950.

The numbers are those of LLVM's GCNHazardRecognizer.cpp. docs/waits.md lists where AMD's manuals
differ.
"""

from collections.abc import Callable
from typing import NamedTuple

from smtsem.waits.effects import Effect
from smtsem.waits.masks import AGPRS, EXEC, M0, SCALARS, VCC, VGPRS


class Rule(NamedTuple):
    targets: str
    producer: str
    """A trait, as is `consumer`."""
    consumer: str
    most: int
    """The wait states that it needs, unless `states` says fewer."""
    shared: Callable[[Effect, Effect], int]
    """The registers through which the two meet."""
    use: str = "reads {}"
    """What the consumer does."""
    states: Callable[[Effect, Effect, str], int] | None = None
    nearest_only: bool = False
    """A nearer producer with the same registers hides an earlier one."""


def read(bank: int) -> Callable[[Effect, Effect], int]:
    return lambda producer, consumer: producer.writes & consumer.reads & bank


def _touched(bank: int) -> Callable[[Effect, Effect], int]:
    return lambda producer, consumer: producer.writes & (consumer.reads | consumer.writes) & bank


def implied(register: int) -> Callable[[Effect, Effect], int]:
    return lambda producer, _: producer.writes & register


def _lane_select(producer: Effect, consumer: Effect) -> int:
    return producer.writes & sum(consumer.operands[2:3]) & SCALARS


def _zero_flag(producer: Effect, consumer: Effect) -> int:
    return producer.writes & consumer.zero_flags


def _store_data(producer: Effect, consumer: Effect) -> int:
    return producer.wide_data & consumer.writes


def _transcendental_result(producer: Effect, consumer: Effect) -> int:
    return 0 if "transcendental" in consumer.traits else producer.writes & consumer.reads


def _same_subject(producer: Effect, consumer: Effect) -> int:
    return producer.subject == consumer.subject


def _dot_result(producer: Effect, consumer: Effect) -> int:
    """Only the same opcode's accumulator is forwarded."""
    if producer.mnemonic == consumer.mnemonic:
        return producer.writes & consumer.factors
    return 0 if "mfma" in consumer.traits else producer.writes & (consumer.reads | consumer.writes)


_ALL, _CDNA3 = "..gfx9", "gfx942..gfx950"
_UNDER = "runs under {}"
RULES = (
    Rule(_ALL, "any", "dpp", 2, _touched(VGPRS), "uses {} with DPP"),
    Rule(_ALL, "valu", "dpp", 5, implied(EXEC), "uses DPP under {}"),
    Rule(_ALL, "valu", "lane_select", 4, _lane_select, "selects a lane by {}"),
    Rule(_ALL, "valu", "vmem", 5, read(SCALARS)),
    Rule(_ALL, "valu", "div_fmas", 4, implied(VCC)),
    Rule(_ALL, "valu", "reads_zero_flag", 5, _zero_flag, "tests {}"),
    Rule(_ALL, "salu", "early_m0", 1, implied(M0)),
    Rule(_ALL, "setreg", "hardware_register", 2, _same_subject, "uses its register"),
    Rule("..gfx90a", "wide_store", "valu", 1, _store_data, "overwrites {}"),
    Rule(_CDNA3, "wide_store", "valu", 2, _store_data, "overwrites {}"),
    Rule(_CDNA3, "valu", "valu", 2, read(SCALARS)),
    Rule(_CDNA3, "valu", "lane_read", 1, read(VGPRS)),
    Rule(_CDNA3, "valu", "lane_access", 4, implied(EXEC), _UNDER),
    Rule(_CDNA3, "part_result", "valu", 1, _touched(VGPRS), "uses {}"),
    Rule(_CDNA3, "transcendental", "valu", 1, _transcendental_result),
    Rule("gfx950", "valu", "permlane", 2, read(VGPRS)),
    Rule("gfx950", "compare", "permlane", 4, implied(EXEC), _UNDER),
    Rule("gfx90a..gfx950", "dot", "valu", 3, _dot_result, "uses {}"),
    Rule("gfx90a..gfx950", "dot", "vector_memory", 3, _dot_result, "uses {}"),
    Rule("gfx908..gfx950", "valu", "mfma", 4, implied(EXEC), _UNDER),
    Rule("gfx908", "valu", "accvgpr_write", 4, implied(EXEC), _UNDER),
    Rule("gfx908", "valu", "accvgpr_write", 2, read(VGPRS)),
    Rule("gfx908", "accvgpr_write", "accvgpr_read", 3, read(AGPRS)),
    Rule("gfx908", "accvgpr_read", "vector_memory", 2, read(VGPRS)),
)  # fmt: skip
