"""Every rewrite that fires on random terms is checked on the emulator, and each kind by Z3."""

import ast
import inspect
import re
import sys
from collections import defaultdict
from random import Random

import pytest
from plain import Encoding, can_hold
from random_terms import RandomTerms

from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.prover.samples import Sampler
from smtsem.simulation import Simulation
from smtsem.terms import Terms, bitwise, conditions, lanes, masks, products, segments, slices, sums

MODULES = (bitwise, conditions, lanes, masks, products, segments, slices, sums)
FEWEST_SEEDS, MOST_SEEDS = 150, 1000


class Watched(Terms):
    """Notes each rewrite, with the `return` statements that it came out of."""

    def __init__(self, wave):
        self.rewrites, self.returns = [], [set()]
        super().__init__(wave)

    def simplify(self, op, args):
        self.returns.append(set())
        result = super().simplify(op, args)
        places = self.returns.pop()
        if result is not None:
            self.rewrites.append((self.add_node(op, args), result, places))
        return result

    def profile(self, frame, event, value):
        if event == "return" and value is not None:
            self.returns[-1].add((frame.f_code.co_filename, frame.f_lineno))


def rewrites_of(seed):
    terms = Watched(64 if seed % 4 else 32)
    source = RandomTerms(terms, Random(seed))
    sys.setprofile(terms.profile)
    try:
        for _ in range(60):
            source.grow()
    finally:
        sys.setprofile(None)
    return terms


@pytest.fixture(scope="module")
def runs():
    """As many as it takes for every rule to fire."""
    drawn, unfired = [first_active_lane()], list(rules())
    while len(drawn) < FEWEST_SEEDS or (unfired and len(drawn) < MOST_SEEDS):
        drawn.append(rewrites_of(len(drawn)))
        fired = {place for _, _, places in drawn[-1].rewrites for place in places}
        unfired = [
            (file, lines) for file, lines in unfired if not fired & {(file, n) for n in lines}
        ]
    return drawn


def first_active_lane():
    """Random terms never read the first lane of a mask that they also write under."""
    terms = Watched(32)
    mask = terms.input(Location("s0"))
    new, old = (terms.input(Location(name, 4, True)) for name in "ab")
    sys.setprofile(terms.profile)
    terms.gather(terms.select(terms.lanebit(mask), new, old), terms.make("ctz", mask))
    sys.setprofile(None)
    return terms


def narrow_product_by_words():
    """No solver proves this rule at 64 bits, where it fires."""
    terms = Watched(32)
    a, b = (terms.input(Location(name, 4)) for name in "ab")
    sys.setprofile(terms.profile)
    product = products.by_words(terms, a, b)
    sys.setprofile(None)
    terms.rewrites = [(terms.add_node(Op("mul", 4), (a, b)), product, terms.returns[0])]
    return terms


def outside_memory_rules(node):
    """Rules that look through stores are held against the emulator in tests/memory."""
    yield node
    if not (
        isinstance(node, ast.If) and re.search("resolves|_reads_stores", ast.unparse(node.test))
    ):
        for child in ast.iter_child_nodes(node):
            yield from outside_memory_rules(child)


def rules():
    """Each `return` of a term in a rule module, as its file and lines."""
    for module in MODULES:
        for function in ast.walk(ast.parse(inspect.getsource(module))):
            if isinstance(function, ast.FunctionDef) and "terms" in [
                a.arg for a in function.args.args
            ]:
                for node in outside_memory_rules(function):
                    if isinstance(node, ast.Return) and ast.unparse(node) != "return None":
                        yield module.__file__, range(node.lineno, node.end_lineno + 1)


def test_each_rewrite_keeps_the_value_on_the_emulator(runs):
    for seed, terms in enumerate(runs):
        roots = [node for old, new, _ in terms.rewrites for node in (old, new, old.args[0])]
        simulation = Simulation(roots)
        inputs = Sampler(terms.wave, seed=seed).inputs(simulation.locations)
        values = dict(zip(roots, simulation.run(inputs), strict=True))
        for old, new, _ in terms.rewrites:
            cared = values[old.args[0]] if old.name == "when" else True
            assert not ((values[old] != values[new]) & cared).any(), (seed, old, new)
            assert new.width == old.width
            assert old.varying or not new.varying, (seed, old, new)


def test_z3_proves_an_instance_of_each_rule(runs):
    by_place = defaultdict(list)
    for terms in [*runs, narrow_product_by_words()]:
        for old, new, places in terms.rewrites:
            for place in places:
                by_place[place].append((old.index, terms.wave, old, new))
    unproved = []
    for file, lines in rules():
        instances = sorted((x for line in lines for x in by_place[file, line]), key=lambda x: x[0])
        answers = (differ(*instance[1:]) for instance in instances[:: 1 + len(instances) // 8])
        answer = next((answer for answer in answers if answer is not None), None)
        assert answer is not True, (file, lines)
        if answer is None:
            unproved.append(f"{file}:{lines[0]} ({len(instances)} instances)")
    assert not unproved, "\n".join(unproved)


def differ(wave, old, new):
    encoding, lane = Encoding(wave), old.index % wave
    given = [encoding.at(old.args[0], lane) == 1] if old.name == "when" else []
    return can_hold(encoding.at(old, lane) != encoding.at(new, lane), *given, steps=500_000)
