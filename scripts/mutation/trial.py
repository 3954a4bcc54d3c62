"""Tries the mutants of one block, each in a process of its own."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from scripts.mutation.checks import Check
from scripts.mutation.mutants import Mutant
from scripts.mutation.watching import in_place, watched
from smtsem.audit.compare import audit_instruction, excerpt
from smtsem.audit.coverage import definition_for
from smtsem.audit.manuals import Manual, packaged_manual
from smtsem.audit.operands import MODIFIERS, slots_of
from smtsem.audit.sides import lower_definition
from smtsem.claims.check import decide
from smtsem.core.errors import SmtsemError
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.settings import Settings
from smtsem.core.targets import Machine, wave_sizes

KINDS = ("audit", "vectors", "tools", "manuals")
"""The evidence, in the order in which a mutant meets it."""
_OTHER_MODE = Mode(0x80_0005)
"""Round up, flush denormals, clamp f16 overflow, and neither IEEE nor DX10 clamp."""
_MALFORMED = "malformed"


class User(NamedTuple):
    """An instruction that runs the changed code."""

    name: str
    target: str


class Outcome(NamedTuple):
    kind: str
    """One of KINDS; else `malformed`, `equivalent` or `missed`."""
    witness: str = ""


@cache
def manual_of(target: str) -> Manual:
    with suppress(SmtsemError):
        return packaged_manual(target)
    return Manual(target, {})


@dataclass(frozen=True)
class Trial:
    checks: Sequence[Check]
    seconds: float
    """Of CPU time, for one kind of evidence. After that it has found nothing."""

    def outcomes(self, mutants: Sequence[Mutant], users: Sequence[User]) -> Iterator[Outcome]:
        """What caught one mutant is the first to meet the next."""
        catchers: set[str] = set()
        for mutant in mutants:
            outcome = self._outcome(mutant, users, catchers)
            catchers.add(outcome.witness)
            yield outcome

    def _outcome(self, mutant: Mutant, users: Sequence[User], catchers: set[str]) -> Outcome:
        settings = Settings(timeout=self.seconds / 2)
        audited = [user for user in users if user.name in manual_of(user.target).pseudocode]
        audited.sort(key=lambda user: " ".join(user) not in catchers)
        place = mutant.block.file, mutant.statement
        reaching = [check for check in self.checks if place in check.statements]
        reaching.sort(key=lambda check: check.name not in catchers)
        for kind in KINDS:
            mine = [check for check in reaching if check.kind == kind]
            witness = ""
            if kind == "audit" and audited:
                witness = _in_child(partial(_audit, mutant, audited, settings), self.seconds)
            elif mine:
                witness = _in_child(partial(_first_to_fail, mutant, mine), self.seconds)
            if witness == _MALFORMED:
                return Outcome(_MALFORMED)
            if witness and (mine or _passes_unchanged(User(*witness.split()), settings)):
                return Outcome(kind, witness)
        proof = partial(_equivalence, mutant, users, settings)
        return Outcome((_in_child(proof, 2 * self.seconds) if users else "") or "missed")


def _in_child(stage: Callable[[], str], seconds: float) -> str:
    """Empty if it crashes or runs out of time. A fork leaves this process's caches as they are."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            os.write(writing, stage().encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, encoding="utf-8") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return answer


def _first_to_fail(mutant: Mutant, checks: Sequence[Check]) -> str:
    with in_place(mutant), watched() as seen:
        for check in checks:
            seen.is_malformed = False
            if not check.passes():
                return _MALFORMED if seen.is_malformed else check.name
    return ""


def _audit(mutant: Mutant, users: Sequence[User], settings: Settings) -> str:
    for user in users:
        # The audit has no more to say of a mutant that leaves its own machines' code as it was.
        machines = [
            Machine(user.target, 64),
            Machine(user.target, 64, Mode.from_json({"ieee": False}, None)),
            Machine(user.target, wave_sizes(user.target)[0], errata=False),
        ]
        with watched() as seen, suppress(SmtsemError):
            if any(_changed(mutant, user, machine) for machine in machines):
                with in_place(mutant):
                    if _audit_objects(user, settings):
                        return " ".join(user)
                continue
        if seen.is_malformed:
            return _MALFORMED
    return ""


def _audit_objects(user: User, settings: Settings) -> bool:
    finding = audit_instruction(user.name, excerpt(manual_of(user.target), user.name), settings)
    return finding.verdict == "different" and not finding.ok


@cache
def _passes_unchanged(user: User, settings: Settings) -> bool:
    return not _in_child(lambda: "objects" * _audit_objects(user, settings), 2 * settings.timeout)


def _changed(mutant: Mutant, user: User, machine: Machine) -> tuple[Program, Program] | None:
    """The instruction without and with the mutant, unless both lower to the same code."""
    original = _lowered(user, machine)
    with in_place(mutant):
        mutated = _lowered(user, machine)
    return None if _code_of(original) == _code_of(mutated) else (original, mutated)


def _code_of(program: Program) -> tuple[object, ...]:
    routine = program.steps[0].routine
    return routine.inputs, routine.code, routine.outputs, routine.results


def _lowered(user: User, machine: Machine) -> Program:
    """With all modifiers free."""
    definition = definition_for(*user)
    assert definition
    return lower_definition(definition, slots_of(definition, set(MODIFIERS)), machine, True)


def _equivalence(mutant: Mutant, users: Sequence[User], settings: Settings) -> str:
    """`equivalent` if that is proved of every user, in each wave size and in two float modes."""
    with watched() as seen, suppress(SmtsemError):
        proved = set()
        for user in users:
            machines = [Machine(user.target, wave) for wave in wave_sizes(user.target)]
            machines += [
                Machine(user.target, 64, _OTHER_MODE),
                Machine(user.target, 64, errata=False),
            ]
            for machine in machines:
                pair = _changed(mutant, user, machine) or ()
                question = (machine.wave, *map(_code_of, pair))
                if pair and question not in proved and not _same(machine.wave, settings, *pair):
                    return ""
                proved.add(question)
        return "equivalent"
    return _MALFORMED if seen.is_malformed else ""


def _same(wave: int, settings: Settings, original: Program, mutated: Program) -> bool:
    """One refines the other both ways, for either may leave something unspecified."""
    compared = tuple(sorted(original.written() | mutated.written()))
    return all(
        decide(Obligation(wave, before, after, compared), settings).verdict == "proved"
        for before, after in ((original, mutated), (mutated, original))
    )
