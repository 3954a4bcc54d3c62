"""Builds into the entry state what assumptions say of it, so that it folds without a solver.

This loses no state that the assumptions allow, and they are evaluated again afterwards.
"""

from collections.abc import Iterator, Sequence

from smtsem.graph import Node, cone
from smtsem.prover.premises import conjuncts
from smtsem.terms import Terms


def bind_inputs(terms: Terms, conditions: Sequence[Node]) -> bool:
    """True if any input was bound."""
    bound: dict[Node, Node] = {}
    for condition in conjuncts(terms, conditions):
        for subject, value in _equations(terms, condition):
            whole, low = subject, 0
            if subject.name == "extract":
                whole, low = subject.args[0], subject.op.params[0]
            if whole.name != "input" or (value.varying and not whole.varying):
                continue
            (value,), old = terms.substitute([value], bound), bound.get(whole, whole)
            # A second, different value for the same bits must stay visible as a contradiction.
            if terms.extract(old, low, subject.width) is subject and whole not in cone([value]):
                new = {whole: terms.insert(whole, low, value)}
                held = terms.substitute([*bound.values(), old], new)
                bound = dict(zip([*bound, whole], held, strict=True))
                break
    terms.bindings |= {whole.location: value for whole, value in bound.items()}
    return bool(bound)


def _equations(terms: Terms, condition: Node) -> Iterator[tuple[Node, Node]]:
    """Pairs that are equal where the condition holds."""
    is_negated = condition.name == "not"
    test = condition.args[0] if is_negated else condition
    if test.name == "eq" and not is_negated:
        yield from ((test.args[0], test.args[1]), (test.args[1], test.args[0]))
    elif test.name == "ult":
        subject, limit = test.args[::-1] if is_negated else test.args
        if limit.value is not None:
            used = (limit.value if is_negated else limit.value - 1).bit_length()
            if spare := subject.width - used:
                yield terms.extract(subject, used, spare), terms.const(0, spare)
    else:
        yield test, terms.false if is_negated else terms.true
