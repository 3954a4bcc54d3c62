"""The plain per-lane encoding: z3py terms for each lane, sharing nothing with the prover."""

import operator
from functools import reduce

import z3

from smtsem.claims.runs import Runs
from smtsem.executor import DEFAULT_UNROLL
from smtsem.graph import Graph, Node, cone
from smtsem.softfloat import EXPANDED, expand


class Unrewritten(Graph):
    """A domain that only records what the executor does."""

    def _fold(self, op, args):
        return None

    def choose(self, choice, likely):
        return self.input(choice)

    def truth(self, condition):
        return None if condition.value is None else bool(condition.value)

    def is_symbolic(self, value):
        return True


def flag(condition):
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def bits(value):
    return [z3.Extract(k, k, value) for k in range(value.size())]


def joined(parts):
    return z3.Concat(*parts) if len(parts) > 1 else parts[0]


def zeros_before(listed):
    count = z3.BitVecVal(len(listed), len(listed))
    for place, bit in reversed(list(enumerate(listed))):
        count = z3.If(bit == 1, place, count)
    return count


def high_product(a, b):
    width = a.size()
    return z3.Extract(2 * width - 1, width, z3.ZeroExt(width, a) * z3.ZeroExt(width, b))


LANE_WISE = {
    "not": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mulhi": high_product,
    "udiv": z3.UDiv,
    "urem": z3.URem,
    "sdiv": operator.truediv,
    "srem": z3.SRem,
    "shl": operator.lshift,
    "lshr": z3.LShR,
    "ashr": operator.rshift,
    "umin": lambda a, b: z3.If(z3.ULT(a, b), a, b),
    "umax": lambda a, b: z3.If(z3.ULT(a, b), b, a),
    "smin": lambda a, b: z3.If(a < b, a, b),
    "smax": lambda a, b: z3.If(a < b, b, a),
    "popcount": lambda x: reduce(operator.add, [z3.ZeroExt(x.size() - 1, b) for b in bits(x)]),
    "ctz": lambda x: zeros_before(bits(x)),
    "clz": lambda x: zeros_before(bits(x)[::-1]),
    "reverse": lambda x: joined(bits(x)),
    "eq": lambda a, b: flag(a == b),
    "ult": lambda a, b: flag(z3.ULT(a, b)),
    "slt": lambda a, b: flag(a < b),
    "select": lambda condition, a, b: z3.If(condition == 1, a, b),
    "when": lambda _, value: value,
    "concat": lambda *parts: joined(parts),
}


class NotPlain(Exception):
    """Memory and approximate functions have no plain encoding."""


class Encoding:
    def __init__(self, wave):
        self.wave = wave
        self.done = {}

    def at(self, node: Node, lane: int):
        key = (node, lane if node.varying else 0)
        if key not in self.done:
            self.done[key] = self.build(*key)
        return self.done[key]

    def build(self, node, lane):
        name, params, width = node.name, node.op.params, node.width
        if node.fixed:
            return z3.BitVecVal(params[lane], width)
        if name == "input" and width:
            return z3.BitVec(f"{node.location.name}@{lane}", width)
        if name == "ballot":
            return joined([self.at(node.args[0], k) for k in reversed(range(self.wave))])
        if name == "gather":
            return self.gathered(node.args[0], z3.simplify(self.at(node.args[1], lane)))
        if name in EXPANDED:
            return self.at(expand(Graph(self.wave), node.op, node.args), lane)
        args = [self.at(arg, lane) for arg in node.args]
        if name == "lanebit":
            return z3.Extract(lane % params[0], lane % params[0], args[0])
        if name == "extract":
            return z3.Extract(params[0] + width - 1, params[0], args[0])
        if name in ("zext", "sext"):
            return (z3.ZeroExt if name == "zext" else z3.SignExt)(width - params[0], args[0])
        if name not in LANE_WISE:
            raise NotPlain(name)
        return LANE_WISE[name](*args)

    def gathered(self, source, index):
        if z3.is_bv_value(index):
            return self.at(source, index.as_long())
        options = [self.at(source, k) for k in range(self.wave)]
        for bit in bits(index):
            options = [
                z3.If(bit == 1, hi, lo) for lo, hi in zip(options[::2], options[1::2], strict=True)
            ]
        return options[0]


def can_hold(*facts, steps=3_000_000):
    """True, False, or None if Z3 needs more steps."""
    solver = z3.Then("simplify", "bit-blast", "sat").solver()
    solver.set(rlimit=steps)
    solver.add(*facts)
    return {"sat": True, "unsat": False}.get(str(solver.check()))


def can_fail(obligation, lanes, steps=3_000_000):
    """Whether a check can be false in one of `lanes`. `before` must have nothing unspecified."""
    runs = Runs(Unrewritten(obligation.wave), obligation, DEFAULT_UNROLL)
    before, after = runs.before(), runs.after()
    goals = [check.holds for check in runs.checks(before, after)]
    if any(
        node.name == "input" and node.location in before.executor.choices for node in cone(goals)
    ):
        raise NotPlain("an unspecified value in before")
    encoding = Encoding(obligation.wave)
    assumed = [encoding.at(each, k) == 1 for each in runs.assumptions for k in range(encoding.wave)]
    failing = z3.Or([encoding.at(goal, lane) == 0 for goal in goals for lane in lanes])
    return can_hold(failing, *assumed, steps=steps)
