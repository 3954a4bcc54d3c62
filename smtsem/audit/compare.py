"""Decides whether one definition equals a manual's pseudocode."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from smtsem.assembly.forms import all_mnemonics
from smtsem.audit.coverage import definition_for
from smtsem.audit.known import known_differences
from smtsem.audit.manuals import Manual
from smtsem.audit.operands import Slot
from smtsem.audit.sides import TAKEN, Pairing, names_in
from smtsem.claims.check import decide
from smtsem.core.errors import InputError, Source, Undecided, Unsupported, suggestion
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.results import Counterexample, Result, StateJson
from smtsem.core.settings import Settings
from smtsem.core.state_json import in_lane, number_from_json
from smtsem.core.targets import Machine, wave_sizes
from smtsem.pseudocode.library import Definition
from smtsem.pseudocode.syntax import parse

Verdict = Literal["equal", "different", "unknown", "not readable", "not defined"]


@dataclass(frozen=True)
class Finding:
    name: str
    target: str
    verdict: Verdict
    reason: str = ""
    errata: tuple[str, ...] = ()
    """The rules that account for all of a difference."""
    input: StateJson = field(default_factory=dict)
    ours: StateJson = field(default_factory=dict)
    manual: StateJson = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.verdict == "equal" or bool(self.errata)

    @property
    def was_compared(self) -> bool:
        return self.verdict not in ("not readable", "not defined")


def excerpt(manual: Manual, name: str) -> Manual:
    """The instruction and all that its pseudocode calls."""
    needed, pending = {}, [name]
    while pending:
        callee = pending.pop()
        if callee in manual.pseudocode and callee not in needed:
            needed[callee] = manual.pseudocode[callee]
            pending += re.findall(r"(\w+)\(", needed[callee].text)
    return Manual(manual.target, needed)


def audit_instruction(name: str, manual: Manual, settings: Settings) -> Finding:
    started = time.perf_counter()
    definition = definition_for(name, manual.target)
    if definition is None:
        hint = "" if name in all_mnemonics() else suggestion(name, all_mnemonics(manual.target))
        return Finding(name, manual.target, "not defined", f"specs/ has no definition{hint}")
    try:
        finding = _Comparison(name, definition, manual, settings).run()
    except (InputError, Unsupported) as error:
        finding = Finding(name, manual.target, "not readable", str(error))
    return replace(finding, seconds=time.perf_counter() - started)


@dataclass(frozen=True)
class _Comparison:
    name: str
    definition: Definition
    manual: Manual
    settings: Settings

    def run(self) -> Finding:
        pairing = self._pairing([])
        difference = self._difference(pairing, errata=True)
        if difference is None and self._saturates():
            difference = self._difference(self._pairing([], is_clamped=True), errata=True)
        if difference is None:
            note = "but for the documented error" if pairing.is_approximate else ""
            return Finding(self.name, self.manual.target, "equal", note)
        # With errata off, the definition has to follow the manual wherever no rule excuses it.
        known = known_differences(self.name, self.manual.target)
        errata = tuple(sorted(self._errata(pairing) | {each.rule for each in known}))
        if not errata:
            return difference
        conditions = [each.agrees_where for each in known if each.agrees_where]
        if len(conditions) < len(known):
            return replace(difference, errata=errata)
        remaining = self._difference(self._pairing(conditions), errata=False)
        return remaining or replace(difference, errata=errata)

    def _saturates(self) -> bool:
        is_integer = not any("f" in each.type for each in self.definition.parameters)
        return is_integer and "CLAMP" in names_in(self.definition.body)

    def _pairing(self, conditions: list[Source], is_clamped: bool = False) -> Pairing:
        pseudocode = self.manual.pseudocode
        parsed = [parse(each, "expression") for each in conditions]
        return Pairing(self.definition, pseudocode[self.name], pseudocode, parsed, is_clamped)

    def _machines(self, pairing: Pairing, errata: bool) -> Iterator[Machine]:
        """Each wave size and IEEE mode that the pseudocode tells apart."""
        target = self.manual.target
        waves = wave_sizes(target) if pairing.mentioned & {"WAVE32", "WAVE64"} else [64]
        texts = [source.text for source in self.manual.pseudocode.values()]
        for wave in waves:
            yield Machine(target, wave, errata=errata)
            if any("WAVE_MODE.IEEE" in text for text in texts):
                yield Machine(target, wave, Mode.from_json({"ieee": False}, None), errata)

    def _errata(self, pairing: Pairing) -> set[str]:
        """The rules that `errata = false` turns off."""
        on, off = (
            {
                rule
                for machine in self._machines(pairing, errata)
                for rule, _ in pairing.ours(machine).steps[0].routine.rules
            }
            for errata in (True, False)
        )
        return on - off

    def _difference(self, pairing: Pairing, errata: bool) -> Finding | None:
        """None if the two are proved equal."""
        for machine in self._machines(pairing, errata):
            # Ours is `before`, so what it leaves unspecified may be what the manual computes.
            theirs, ours = pairing.theirs(machine), pairing.ours(machine)
            compared = tuple(sorted(ours.written() | theirs.written()))
            assumptions = (pairing.assumption(machine),) if pairing.conditions else ()
            obligation = Obligation(machine.wave, ours, theirs, compared, assumptions=assumptions)
            try:
                result = decide(obligation, self.settings, self.name)
            except Undecided as error:
                return Finding(self.name, machine.target, "unknown", error.message)
            if result.counterexample:
                return self._described(pairing, machine, result, result.counterexample)
        return None

    def _described(
        self, pairing: Pairing, machine: Machine, result: Result, example: Counterexample
    ) -> Finding:
        wrong = example.differences[0]
        crosses_lanes = pairing.is_whole_wave
        lane = None if crosses_lanes else next(iter(wrong.lanes), 0)
        written = [slot for slot in pairing.slots if slot.is_written]
        given = _by_operand(example.entry, pairing.slots, lane)
        if not (crosses_lanes or "EXEC" in pairing.mentioned):
            given.pop("exec", None)
        if "laneId" in pairing.mentioned or crosses_lanes:
            given["lane"] = next(iter(wrong.lanes), 0)
        if pairing.is_clamped:
            given["CLAMP"] = 1
        if machine.mode != Mode():
            given["mode"] = machine.mode.to_json()
        if len(wave_sizes(machine.target)) > 1 and crosses_lanes:
            given["wave"] = machine.wave
        ours, manual = (_by_operand(x, written, lane) for x in (example.before, example.after))
        differing = [name for name in ours if ours[name] != manual.get(name)]
        reason = f"{differing[0]} differs" if differing else result.reason
        return Finding(self.name, machine.target, "different", reason, (), given, ours, manual)


def _by_operand(state: StateJson, slots: list[Slot], lane: int | None) -> StateJson:
    """The state under the operands' names: in one lane, or else in all."""
    rest = dict(state)
    named: StateJson = {}
    for slot in slots:
        words = [rest.pop(each.name, 0) for each in slot.registers(slot.manual_width)]
        if lane is None and isinstance(words[0], list):
            named[slot.name] = words[0]
            continue
        numbers = [number_from_json(in_lane(word, lane or 0), 32, slot.name) for word in words]
        named[slot.name] = hex(sum(number << 32 * index for index, number in enumerate(numbers)))
    if TAKEN.name in rest:
        named["TAKEN"] = rest.pop(TAKEN.name)
    return named | rest
