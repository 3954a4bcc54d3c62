"""Follows results that are in flight, until a wait on their counter shows that they have landed.

While an operation is outstanding, so is each later one that completes in order with it. A counter
that is at most the number of those later ones therefore proves it complete, whatever else the
counter counts. One that completes in no order needs the counter to reach zero.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from smtsem.core.errors import Unsupported
from smtsem.waits import masks
from smtsem.waits.effects import Effect
from smtsem.waits.findings import Finding, finding, listed, quoted
from smtsem.waits.flow import Code
from smtsem.waits.waiting import capacities, counter_wait

UNORDERED = ""
_SPECIAL = frozenset(["call", "indexed", "lds"])


class Event(NamedTuple):
    counter: str
    order: str
    """Events of one counter with the same name complete in the order of issue."""


InFlight: TypeAlias = dict[tuple[int, Event], int]
"""For a node and its event, the fewest later events that complete in order with it."""


@lru_cache(maxsize=1 << 10)
def _events(traits: frozenset[str], generation: int) -> tuple[Event, ...]:
    split = generation >= 12
    lds_counter = "dscnt" if split else "lgkmcnt"
    if "smem" in traits or "scalar_result" in traits:
        return (Event("kmcnt" if split else "lgkmcnt", UNORDERED),)
    if "lds" in traits and "uncounted" not in traits:
        return (Event(lds_counter, "lds"),)
    if "vmem" not in traits:
        return ()
    counter = "loadcnt" if split else "vmcnt"
    if split and traits & {"sample", "bvh"}:
        counter = "samplecnt" if "sample" in traits else "bvhcnt"
    counted = {"load", "counted_as_load"} if generation >= 10 else {"load", "store", "atomic"}
    # gfx8 has no other way to reach global memory, and LLVM counts on its flat accesses as such.
    generic = "flat" in traits and generation > 8
    ordered = not generic or generation >= 10
    events = [Event(counter, "memory" if ordered else UNORDERED)] if traits & counted else []
    if generic:
        events.append(Event(lds_counter, "lds" if ordered else UNORDERED))
    return tuple(events)


class Counters:
    def __init__(self, code: Code, generation: int) -> None:
        self.code = code
        self.generation = generation
        self.capacities = capacities(generation)
        self.events = [self._events_of(effect) for effect in code.effects]
        self.found: dict[int, Finding] = {}
        self.unmodelled: dict[int, Unsupported] = {}
        self.at_exit: InFlight = {}
        if any(self.events):
            self.at_exit = code.flow_forward(self.at_exit, self._transfer, _join) or {}

    def _events_of(self, effect: Effect) -> tuple[Event, ...]:
        events = _events(effect.traits, self.generation)
        return (Event("expcnt", str(effect.subject)),) if "export" in effect.traits else events

    def pending_at_exit(self) -> int:
        return self._unwritten(self.at_exit)

    def left_pending(self, allowed: int, excuse: str) -> list[Finding]:
        """What is still to be written at the exit, outside `allowed`."""
        effects, nodes = self.code.effects, self.code.nodes
        late = {key: n for key, n in self.at_exit.items() if effects[key[0]].writes & ~allowed}
        if not late:
            return []
        producer = nodes[max(index for index, _ in late)]
        mend = self._mend(late)
        name = masks.name_of(producer.effect.writes & ~allowed)
        message = (
            f"{name} is still in flight from {quoted(producer)} when the code ends at "
            f"{quoted(nodes[-1])}{excuse}: put {listed(mend)} at the end"
        )
        return [Finding(message, nodes[-1].position, producer.position, mend)]

    def _unwritten(self, flying: InFlight) -> int:
        mask = 0
        for index, _ in flying:
            mask |= self.code.effects[index].writes
        return mask

    def _busy(self, flying: InFlight) -> int:
        mask = 0
        for index, _ in flying:
            mask |= _held(self.code.effects[index])
        return mask

    def _transfer(self, entry: InFlight, block: range) -> InFlight:
        flying, busy = dict(entry), self._busy(entry)
        effects = self.code.effects
        for index in block:
            effect = effects[index]
            if flying:
                count = len(flying)
                if busy & (effect.reads | effect.writes):
                    self._check(index, flying)
                if effect.waits:
                    _wait(flying, effect.waits)
                if not effect.traits.isdisjoint(_SPECIAL):
                    self._special(index, flying)
                if len(flying) != count:
                    busy = self._busy(flying)
            if self.events[index]:
                self._issue(index, flying)
                busy |= _held(effect)
        return flying

    def _issue(self, index: int, flying: InFlight) -> None:
        effect = self.code.effects[index]
        for event in self.events[index]:
            if event.order != UNORDERED:
                # Issue stalls before a counter overflows, so the oldest must have made room.
                capacity = self.capacities[event.counter]
                for key in [key for key in flying if key[1] == event]:
                    flying[key] += 1
                    if flying[key] >= capacity:
                        del flying[key]
            if _held(effect) or "to_lds" in effect.traits:
                flying[index, event] = 0

    def _check(self, index: int, flying: InFlight) -> None:
        effects = self.code.effects
        effect = effects[index]
        clashes = {key: n for key, n in flying.items() if self._clash(*key, index)}
        if not clashes:
            return
        producer, event = max(clashes)
        shared = self._clash(producer, event, index)
        verb = "reads" if shared & effect.reads & effects[producer].writes else "overwrites"
        state = "written" if effects[producer].writes else "read"
        problem = f"{verb} {masks.name_of(shared)}, which {{}} may not have {state} yet"
        nodes = self.code.nodes
        self.found[index] = finding(nodes[producer], nodes[index], problem, self._mend(clashes))
        # Go on as if mended, so that one missing wait is reported once.
        _wait(flying, _counts(clashes))

    def _clash(self, earlier: int, event: Event, later: int) -> int:
        producer, consumer = self.code.effects[earlier], self.code.effects[later]
        # gfx12's loads count in order but write in any, as do images of different kinds.
        writes_in_order = (
            self.events[later] == (event,)
            and event.order != UNORDERED
            and event.counter not in ("loadcnt", "samplecnt", "bvhcnt")
            and not (producer.traits ^ consumer.traits) & {"sample", "bvh"}
        )
        overwritten = 0 if writes_in_order else _held(producer) & consumer.writes
        return producer.writes & consumer.reads | overwritten

    def _special(self, index: int, flying: InFlight) -> None:
        effects = self.code.effects
        traits = effects[index].traits
        reason = ""
        if "call" in traits:
            flying.clear()  # a function starts by waiting for everything
        elif "indexed" in traits:
            if self._unwritten(flying) & _within_reach(effects[index]):
                reason = "an indexed register while a load is in flight"
        elif any("to_lds" in effects[earlier].traits for earlier, _ in flying):
            reason = "an LDS access while a load into LDS is in flight"
        if reason:
            message = f"the wait check does not model {reason}"
            self.unmodelled[index] = Unsupported(message, self.code.nodes[index].position)

    def _mend(self, flying: InFlight) -> tuple[str, ...]:
        return counter_wait(_counts(flying), self.generation)


def _within_reach(indexed: Effect) -> int:
    """An index is added to the number of a register, so it reaches those above."""
    if not indexed.writes:
        return masks.VGPRS  # it turns indexing on for the vector instructions that follow
    bank = masks.SGPRS if "salu" in indexed.traits else masks.VGPRS
    named = (indexed.reads | indexed.writes) & bank
    return bank & -(named & -named)


def _held(effect: Effect) -> int:
    """What nothing may overwrite until the operation is complete."""
    return effect.reads | masks.EXEC if "export" in effect.traits else effect.writes


def _wait(flying: InFlight, counts: Mapping[str, int]) -> None:
    for key, later in list(flying.items()):
        if counts.get(key[1].counter, later + 1) <= later:
            del flying[key]


def _counts(flying: InFlight) -> dict[str, int]:
    """The weakest wait that covers all."""
    counts: dict[str, int] = {}
    for (_, event), later in flying.items():
        counts[event.counter] = min(later, counts.get(event.counter, later))
    return counts


def _join(one: InFlight, other: InFlight) -> InFlight:
    return one | {key: min(later, one.get(key, later)) for key, later in other.items()}
