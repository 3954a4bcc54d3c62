"""Draws numbered pairs, decides each and judges the verdict."""

import traceback
from dataclasses import dataclass, replace
from random import Random

from smtsem.binding.overlaps import RULE as NO_ALIASING
from smtsem.claims.check import check
from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import InputError, Undecided, Unsupported
from smtsem.core.proof import Proof
from smtsem.core.settings import Settings
from smtsem.core.tools import find_tool
from soundness import assembly_pairs, judge, larger_pairs, portable_pairs, pseudocode_pairs

GENERATORS = {
    assembly_pairs.assembly_pair: 42,
    assembly_pairs.memory_pair: 10,
    assembly_pairs.ensure_pair: 10,
    pseudocode_pairs.against_assembly: 7,
    pseudocode_pairs.written_out: 3,
    portable_pairs.ir_pair: 13,
    portable_pairs.ptx_pair: 10,
    portable_pairs.optimised_pair: 2,
    portable_pairs.compiled_pair: 3,
}
LARGER = {
    larger_pairs.network_pair: 3,
    larger_pairs.bit_loop_pair: 2,
    larger_pairs.ir_memory_pair: 3,
    larger_pairs.compiled_memory_pair: 2,
}
_TOOLS = {
    portable_pairs.optimised_pair: "opt",
    portable_pairs.compiled_pair: "llc",
    larger_pairs.compiled_memory_pair: "llc",
}
_PLAIN_SHARE = 0.15


@dataclass(frozen=True)
class Outcome:
    number: int
    kind: str
    verdict: str
    fault: str = ""
    reason: str = ""
    plain: bool = False
    """Whether the plain encoding confirmed the proof in the lane that it was asked about."""
    text: str = ""


def try_pair(number, timeout=2.0):
    """The pair depends on nothing but its number."""
    random = Random(number)
    weights = LARGER if number % 32 == 31 else GENERATORS
    [generator] = random.choices(list(weights), list(weights.values()))
    outcome = Outcome(number, generator.__name__, "skipped")
    if generator in _TOOLS and not find_tool(_TOOLS[generator]):
        return outcome
    try:
        pair = generator(random)
        outcome = replace(outcome, kind=pair.kind, text=pair.text())
        if pair.watched:
            pair = judge.planted(pair, random, number)
        return _judged(replace(outcome, text=pair.text()), pair, random, timeout)
    except (InputError, Unsupported, Undecided) as error:
        return replace(outcome, reason=str(error))
    except Exception:
        return replace(outcome, verdict="crashed", fault=traceback.format_exc())


def _judged(outcome, pair, random, timeout):
    proof = pair.proof()
    result = check(proof, Settings(timeout)) if isinstance(proof, Proof) else proof
    outcome = replace(outcome, verdict=result.verdict, reason=result.reason)
    items = [{"n": n} for n in (5, 1, 15)] if "each.n" in pair.table else [{}]
    fault = None
    if "internal error" in result.reason or "solver's model" in result.reason:
        fault = result.reason
    elif "assumptions cannot hold" in result.reason:
        can_hold = judge.can_hold(pair, obligation_for(proof, items[0]), outcome.number)
        fault = "the assumptions do hold in a fresh wave" if can_hold else None
    elif result.verdict == "refuted":
        fault = judge.replay_fault(pair, proof, result)
        fault = fault or ("the sides are equal by construction" if pair.is_equal else None)
    elif result.verdict == "proved":
        for each in items:
            obligation = obligation_for(proof, each)
            while obligation.relaxed and NO_ALIASING in result.rules:
                obligation = obligation.relaxed()
            fault = fault or judge.contradiction(pair, obligation, outcome.number)
        if not fault and random.random() < _PLAIN_SHARE:
            can_fail = judge.plain_verdict(obligation, random.randrange(obligation.wave))
            fault = "the plain encoding finds a difference" if can_fail else None
            outcome = replace(outcome, plain=can_fail is False)
    return replace(outcome, fault=fault or "")
