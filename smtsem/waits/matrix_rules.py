"""The wait states around the matrix instructions of gfx908 to gfx950, as LLVM counts them."""

from smtsem.waits.effects import Effect
from smtsem.waits.masks import AGPRS, VECTORS, VGPRS
from smtsem.waits.rules import Rule, read

_LONGEST = 20


def _result_read(producer: Effect, consumer: Effect) -> int:
    return 0 if "mfma" in consumer.traits else producer.writes & consumer.reads


def _result_overwritten(producer: Effect, consumer: Effect) -> int:
    return 0 if "mfma" in consumer.traits else producer.writes & consumer.writes


def _result_as_factor(producer: Effect, consumer: Effect) -> int:
    return producer.writes & consumer.factors


def _result_as_accumulator(producer: Effect, consumer: Effect) -> int:
    return producer.writes & consumer.accumulator


def _accumulator_overwritten(producer: Effect, consumer: Effect) -> int:
    return 0 if "mfma" in consumer.traits else producer.accumulator & consumer.writes


def _plain_result(producer: Effect, consumer: Effect) -> int:
    return 0 if producer.traits & {"mfma", "dot"} else producer.writes & consumer.reads & VECTORS


def _until_written(producer: Effect, target: str) -> int:
    if "dgemm" in producer.traits:
        return {4: 6, 8: 11, 16: 19}[producer.passes]
    if "xdl" not in producer.traits:
        return producer.passes + 2
    return producer.passes + 3 + (target == "gfx950" and producer.passes > 2)


def _before_read(producer: Effect, consumer: Effect, target: str) -> int:
    if "dgemm" in producer.traits and "vector_memory" in consumer.traits:
        return 9 if producer.passes == 4 else 18
    return _until_written(producer, target)


def _before_overwrite(producer: Effect, _: Effect, target: str) -> int:
    states = _until_written(producer, target)
    return min(states, 11) if "dgemm" in producer.traits else states


def _before_accumulating(producer: Effect, consumer: Effect, target: str) -> int:
    passes, from_double = producer.passes, "dgemm" in producer.traits
    if producer.writes == consumer.accumulator:
        if from_double and passes == consumer.passes == 4 and "dgemm" in consumer.traits:
            return 4
        return 2 if passes == 2 and target != "gfx90a" else 0
    if "xdl" in consumer.traits and "xdl" not in producer.traits:
        return 0
    if from_double:
        return 4 if passes == 4 else passes + 1
    if target == "gfx90a":
        return passes + ("dgemm" in consumer.traits)
    if "xdl" not in producer.traits:
        return passes
    return passes + 1 + (target == "gfx950" and (passes > 2 or "xdl" in consumer.traits))


def _until_accumulator_is_read(producer: Effect, _: Effect, target: str) -> int:
    return max(producer.passes - (3 if target == "gfx908" else 1), 0)


def _first_generation(producer: Effect, consumer: Effect, _: str) -> int:
    if "mfma" in consumer.traits:
        return 0 if producer.writes == consumer.accumulator else 2
    return producer.passes + (2 if "accvgpr_read" in consumer.traits else -1)


def _any_pair(_: Effect, __: Effect) -> int:
    return 1


_LATER = "gfx90a..gfx950"
_OVERWRITES = "overwrites {}"
MATRIX_RULES = (
    Rule(_LATER, "valu", "mfma", 2, _plain_result),
    Rule(_LATER, "mfma", "mfma", _LONGEST, _result_as_factor, "reads {}", _before_read, True),
    Rule(
        _LATER, "mfma", "mfma", _LONGEST, _result_as_accumulator, "adds to {}",
        _before_accumulating, True,
    ),
    *(
        Rule(_LATER, producer, consumer, _LONGEST, shared, use, states, True)
        for consumer in ("valu", "vector_memory")
        for producer, shared, use, states in (
            ("mfma", _result_read, "reads {}", _before_read),
            ("mfma", _result_overwritten, _OVERWRITES, _before_overwrite),
            ("xdl", _accumulator_overwritten, _OVERWRITES, _until_accumulator_is_read),
        )
    ),
    Rule(_LATER, "dgemm", "fma64", 2, _any_pair, "runs"),
    Rule("gfx908", "valu", "mfma", 2, read(VGPRS)),
    Rule("gfx908", "accvgpr_write", "mfma", 1, _result_as_accumulator),
    Rule("gfx908", "accvgpr_write", "mfma", 3, _result_as_factor),
    Rule("gfx908", "mfma", "mfma", 4, _result_as_factor),
    *(
        Rule("gfx908", "mfma", consumer, _LONGEST, shared, use, states, True)
        for consumer, shared, use, states in (
            ("mfma", _result_as_accumulator, "adds to {}", _first_generation),
            ("accvgpr_read", read(AGPRS), "reads {}", _first_generation),
            ("accvgpr_write", _result_overwritten, _OVERWRITES, _first_generation),
            ("accvgpr_write", _accumulator_overwritten, _OVERWRITES, _until_accumulator_is_read),
        )
    ),
)  # fmt: skip
