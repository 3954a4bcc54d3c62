"""Holds a verdict against the emulator, which shares no rewrite and no solver with the prover."""

import json
from contextlib import suppress
from functools import cache, reduce

import numpy as np
from plain import NotPlain, can_fail

from smtsem.claims.obligations import obligation_for
from smtsem.claims.runs import Runs
from smtsem.core.errors import SmtsemError, Source
from smtsem.core.locations import ACTIVE, CUT_SHORT, UNDEFINED, Location, locations_named, poison_of
from smtsem.core.ops import ones, signed
from smtsem.core.result_json import result_to_json
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.executor.walk import STEP_LIMIT
from smtsem.memory import SAME_MEMORY
from smtsem.pseudocode.wave import read_pseudocode
from soundness.waves import WAVES, FromJson, Waves

_PLAIN_EFFORT = 60_000
_MOST_PLAIN_STEPS = 18
_MOST_PLAIN_OPERATIONS = 400
_MOST_STEPS = 5000
_OTHER_CHOICES = 40


class Chooser(Emulator):
    """`choose` gives each unspecified value. A loop that runs long stops as it does in a proof."""

    def __init__(self, wave, inputs, choose):
        super().__init__(wave, inputs)
        self.choose = choose

    def is_symbolic(self, value):
        return True


def _runs(obligation, inputs, choose=lambda choice, likely: likely):
    return Runs(Chooser(obligation.wave, inputs, choose), obligation, unroll=70)


def fresh_waves(pair, obligation, seed):
    """Drawn with the assumptions made true, where the generator said how."""
    inputs = Waves(seed, obligation.wave, " ".join(map(str, pair.with_key(0).table.values())))
    if pair.establish:
        program = read_pseudocode(Source("\n".join(pair.establish)), obligation.machine)
        state = Executor(State(Emulator(obligation.wave, inputs))).run(program)
        for location in program.written():
            shape = (WAVES, obligation.wave if location.varying else 1)
            inputs[location] = np.broadcast_to(state.read(location), shape).copy()
    return inputs


def _in_all_lanes(values):
    return np.broadcast_to(values, (WAVES, values.shape[1])).all(axis=1, keepdims=True)


def allowed(runs):
    return reduce(np.logical_and, map(_in_all_lanes, runs.assumptions), np.ones((WAVES, 1), bool))


def planted(pair, random, seed):
    """The pair with its KEY, which the watched register takes in one of the fresh waves."""
    first = pair.with_key(0)
    obligation = obligation_for(first.proof(), {"n": 5} if "each.n" in pair.table else {})
    runs, seen = _runs(obligation, fresh_waves(pair, obligation, seed)), []

    def watch(step, path, state):
        seen.extend(state.read(x) for x in step.writes if x.name.lstrip("%.") == pair.watched)

    for program in (obligation.before, obligation.after):
        executor = Executor(runs.entry, "after", 70, watch)
        executor.executed = STEP_LIMIT - _MOST_STEPS  # a mutant's loop may never end
        executor.run(program)
    if not seen:
        return first
    shape = (WAVES, obligation.wave)
    active = np.broadcast_to(runs.entry.read(ACTIVE), shape) & allowed(runs)
    values = np.broadcast_to(seen[-1], shape)[active].tolist() or [0]
    key = random.choice(sorted(set(values)))
    return pair.with_key(signed(key, 32) if "before.llvm" in pair.table else key)


def _same(domain, location, a, b):
    if not location.width:
        return domain.apply(SAME_MEMORY, (a.read(location), b.read(location)))
    return (a.read(location) == b.read(location)) & (
        a.read(poison_of(location)) == b.read(poison_of(location))
    )


def _stated_checks(pair, runs, before, after):
    """For registers, the keys are read again here, in case the obligation leaves something out."""
    table, wave = pair.table, runs.domain.wave
    if not any(key in table for key in ("before.asm", "before.pseudocode")):
        return runs.checks(before, after)

    def named(key):
        return {each for name in table.get(key, ()) for each in locations_named(name, wave)}

    old, new = before.state, after.state
    written = {each for each in (*old.values, *new.values) if each.name[0] != "."}
    exempt = old.read(CUT_SHORT) | new.read(CUT_SHORT)
    inactive = ~runs.entry.read(ACTIVE) & (table.get("lanes") == "active")
    return [
        (each, _same(runs.domain, each, old, new) | exempt | (inactive & each.varying))
        for each in sorted(named("outputs") or written - named("scratch"))
    ]


def contradiction(pair, obligation, seed):
    """What differs in a fresh wave although `before`'s unspecified values have no bearing on it."""
    inputs = fresh_waves(pair, obligation, seed)
    likely = _runs(obligation, inputs)
    valid, before, after = allowed(likely), likely.before(), likely.after()
    if (valid & ~likely.finished(before, after)).any():
        return "a loop is still running after 70 trips"
    trials = [(likely, before, after)]
    if after.executor.choices:
        old, new = (_runs(obligation, inputs, _in_turn(inputs)) for _ in range(2))
        trials.append((likely, old.before(), new.after()))
    others = cache(lambda salt: _runs(obligation, inputs, _chooser(inputs, salt)).before().state)
    for runs, before, after in trials:
        for subject, holds in _stated_checks(pair, runs, before, after):
            wrong = ~holds & valid
            for salt in range(_OTHER_CHOICES if before.executor.choices else 0):
                if wrong.any():
                    wrong = wrong & _same(runs.domain, subject, before.state, others(salt))
                    wrong = wrong & ~others(salt).read(UNDEFINED)
            if wrong.any():
                wave, lane = np.argwhere(wrong)[0]
                name = subject.name if isinstance(subject, Location) else subject.text
                return f"{name} is wrong in wave {wave}, lane {lane}"
    return None


def _in_turn(inputs):
    """Random choices, which are the same for two sides that meet the same rules in one order."""
    met = {}

    def choose(choice, _):
        rule = choice.name.split("/")[1]
        ordinals = met.setdefault(rule, {})
        return inputs.noise(choice._replace(name=rule), ordinals.setdefault(choice, len(ordinals)))

    return choose


def _chooser(inputs, salt):
    """Noise; NaNs, which are all that some choices can take; or corner values."""

    def choose(choice, _):
        values = (inputs.drawn if salt % 3 == 2 else inputs.noise)(choice, salt)
        exponent = ones(choice.width - 1) ^ ones(max(choice.width - 13, 0))
        return values | exponent if salt % 3 == 1 and choice.width in (16, 32, 64) else values

    return choose


def can_hold(pair, obligation, seed):
    return bool(allowed(_runs(obligation, fresh_waves(pair, obligation, seed))).any())


def plain_verdict(obligation, lane):
    """True if the plain encoding finds a failure in the lane; None if it cannot tell."""
    steps = (*obligation.before.steps, *obligation.after.steps)
    if (
        len(steps) > _MOST_PLAIN_STEPS
        or sum(len(s.routine.code) for s in steps) > _MOST_PLAIN_OPERATIONS
    ):
        return None
    with suppress(NotPlain, SmtsemError, RecursionError):
        return can_fail(obligation, [lane], _PLAIN_EFFORT)
    return None


def replay_fault(pair, proof, result):
    """Why the counterexample, as a report has it, does not refute the claim; or None."""
    example = json.loads(json.dumps(result_to_json(result)))["counterexample"]
    obligation = obligation_for(proof, example["each"])
    state = FromJson(example["in"] | example["choices"], obligation.wave)
    given = FromJson(example["choices"] | example.get("before_choices", {}), obligation.wave)

    def as_after(choice, likely):
        return given.get(choice._replace(name=choice.name.replace("before/", "after/")), likely)

    for choose in (given.get, as_after):
        runs = _runs(obligation, state, choose)
        if not all(each.all() for each in runs.assumptions):
            return "the counterexample breaks an assumption"
        before, after = runs.before(), runs.after()
        if all(holds.all() for _, holds in _stated_checks(pair, runs, before, after)):
            return "the counterexample shows no difference"
    return None
