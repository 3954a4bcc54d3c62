"""The prover's shortcuts against the plain per-lane encoding and the emulator."""

from random import Random

import numpy as np
import pytest
import z3
from plain import Encoding, can_hold
from random_terms import RandomTerms

from smtsem.core.errors import Undecided
from smtsem.core.locations import Location
from smtsem.core.settings import Settings
from smtsem.graph import cone
from smtsem.prover.prover import Prover
from smtsem.prover.queries import Question, ask
from smtsem.prover.reductions import same_reduction
from smtsem.prover.samples import Sampler
from smtsem.prover.shrink import shrink
from smtsem.prover.solver import Solver, Status
from smtsem.simulation import Simulation, holds
from smtsem.terms import Terms

SLOW_FOR_Z3 = {"mul", "mulhi", "udiv", "urem", "sdiv", "srem", "popcount"}


def random_claim(seed):
    """A goal that is seldom false, and perhaps a premise."""
    random, terms = Random(seed), Terms(32)
    source = RandomTerms(terms, random)
    for _ in range(40):
        source.grow()
    easy = [
        node
        for nodes in source.pool.values()
        for node in nodes
        if node.args
        and len(below := cone([node])) < 25
        and not any(n.name in SLOW_FOR_Z3 for n in below)
    ] or [terms.lane]

    def event():
        node = random.choice(easy)
        twin = random.choice([other for other in easy if other.width == node.width])
        return terms.eq(node, source.constant(node.width) if twin is node else twin)

    return terms, terms.not_(terms.and_(event(), event())), [event()] * (random.random() < 0.3)


def plain_can_fail(goal, premises):
    encoding, lanes = Encoding(32), range(32)
    assumed = [encoding.at(premise, lane) == 1 for premise in premises for lane in lanes]
    return can_hold(
        z3.Or([encoding.at(goal, lane) == 0 for lane in lanes]), *assumed, steps=1_000_000
    )


def check_claim(seed):
    """The plain encoding's answer, which nothing in the prover contradicted."""
    terms, goal, premises = random_claim(seed)
    expected, solver = plain_can_fail(goal, premises), Solver(Settings(timeout=20))
    if expected is None:
        return None
    wrong = Status.UNSAT if expected else Status.SAT
    exact = Question(goal, premises, exact_lanes=True, exact_arithmetic=True)
    assert ask(exact, 32, solver, 0.5).status is not wrong, seed
    assert not expected or ask(Question(goal, premises), 32, solver, 0.5).status is not wrong, seed
    try:
        prover = Prover(terms, solver, premises)
        found = prover.falsify([goal])
    except Undecided:
        return None
    assert (found is not None) == expected, seed
    if found is not None:
        small = shrink(found, goal, prover.premises.all, 32)
        failing, *assumed = Simulation([goal, *premises]).run(small)
        assert not failing.all() and holds(assumed).all(), seed
    return expected


def test_random_claims_get_the_plain_encodings_verdict():
    answers = [check_claim(seed) for seed in range(80)]
    assert answers.count(True) > 15 and answers.count(False) > 15


def test_a_varying_value_is_not_taken_for_a_mask():
    terms = Terms(32)
    value, flag = (terms.input(Location(f"v{w}", w, varying=True)) for w in (32, 1))
    own_bit = terms.extract(terms.make("lshr", value, terms.lane), 0, 1)
    prover = Prover(terms, Solver(Settings()), [terms.eq(own_bit, flag)])
    assert prover.falsify([terms.eq(value, terms.ballot(flag))]) is not None


def network(terms, name, random, spans):
    """A butterfly that may have a stray step."""
    value = terms.input(Location("v0", 32, varying=True))
    for span in spans:
        moved = terms.gather(value, terms.table([lane ^ span for lane in range(64)], 32))
        if random.random() < 0.08:
            fill = random.choice([value, terms.const(0, 32), terms.const(-1, 32), terms.lane])
            moved = terms.select(terms.table([int(k != span) for k in range(64)], 1), moved, fill)
        value = terms.make(name, value, moved)
    return value


@pytest.mark.parametrize("name", ["add", "xor", "and", "or", "umin", "umax", "smin", "smax"])
def test_counting_proves_only_equal_reductions(name):
    values = Sampler(64).values(32, varying=True)
    apart = np.concatenate([np.eye(64, dtype=bool), ~np.eye(64, dtype=bool)])
    spotlights = [np.where(apart, values[k, 0], values[k, 1]) for k in (0, 1, 27, 28)]
    inputs = {Location("v0", 32, varying=True): np.concatenate([values, *spotlights])}
    verdicts = []
    for seed in range(40):
        random, terms = Random(seed), Terms(64)
        spans = [1 << bit for bit in random.sample(range(6), 4)]
        other = random.sample(spans + spans[: random.random() < 0.3], k=4)
        a, b = network(terms, name, random, spans), network(terms, name, random, other)
        x, y = Simulation([a, b]).run(inputs)
        verdicts.append(same_reduction(terms, a, b))
        assert not verdicts[-1] or (x == y).all(), seed
    assert verdicts.count(True) > 8 and verdicts.count(False) > 8
