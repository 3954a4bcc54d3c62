"""Counts the wait states between each consumer and the producers on every path before it."""

from functools import lru_cache
from typing import NamedTuple

from smtsem.core.targets import target_set
from smtsem.waits import masks
from smtsem.waits.findings import Finding, finding
from smtsem.waits.flow import Code
from smtsem.waits.matrix_rules import MATRIX_RULES
from smtsem.waits.rules import RULES, Rule
from smtsem.waits.waiting import nops


class _Shortfall(NamedTuple):
    missing: int
    needed: int
    producer: int
    use: str


@lru_cache(maxsize=1 << 10)
def _rules_for(consumer: frozenset[str], present: frozenset[str], target: str) -> list[Rule]:
    """Those whose producer occurs at all, the most demanding first."""
    rules = [r for r in (*RULES, *MATRIX_RULES) if r.consumer in consumer and r.producer in present]
    return sorted((r for r in rules if target in target_set(r.targets)), key=lambda r: -r.most)


def check_wait_states(code: Code, target: str) -> list[Finding]:
    findings = []
    mended: dict[int, int] = {}
    for block in code.blocks:
        for index in block:
            rules = _rules_for(code.effects[index].traits, code.traits, target)
            if rules and (worst := _worst_shortfall(code, index, rules, mended, target)):
                mended[index] = worst.missing
                problem = (
                    f"{worst.use} too soon after {{}}, with {worst.needed - worst.missing} of "
                    f"the {worst.needed} wait states that it needs"
                )
                producer = code.nodes[worst.producer]
                findings.append(finding(producer, code.nodes[index], problem, nops(worst.missing)))
    return findings


def _worst_shortfall(
    code: Code, index: int, rules: list[Rule], mended: dict[int, int], target: str
) -> _Shortfall | None:
    """`mended` counts as inserted, so that one missing s_nop is reported once."""
    effects = code.effects
    consumer, horizon = effects[index], rules[0].most
    shortfalls: list[_Shortfall] = []

    def visit(earlier: int, trail: tuple[int, ...]) -> tuple[int, ...] | None:
        # The trail is the distance so far, then for each rule what nearer producers hide.
        producer, distance = effects[earlier], trail[0]
        hidden = trail[1:]
        for place, rule in enumerate(rules):
            if distance >= rule.most or rule.producer not in producer.traits:
                continue
            if shared := rule.shared(producer, consumer) & ~hidden[place]:
                needed = rule.states(producer, consumer, target) if rule.states else rule.most
                if needed > distance:
                    use = rule.use.format(masks.name_of(shared))
                    shortfalls.append(_Shortfall(needed - distance, needed, earlier, use))
                if rule.nearest_only:
                    hidden = (*hidden[:place], hidden[place] | shared, *hidden[place + 1 :])
        distance += producer.states + mended.get(earlier, 0)
        return None if distance >= horizon or "call" in producer.traits else (distance, *hidden)

    code.look_back(index, (0,) * (len(rules) + 1), visit)
    return max(shortfalls, default=None)
