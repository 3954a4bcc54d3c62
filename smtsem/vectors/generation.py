"""The vectors of one instruction or program."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, TypeAlias

from smtsem.assembly.instruction import Instruction
from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import InputError, SmtsemError, Source, Unsupported
from smtsem.core.obligation import Obligation
from smtsem.core.proof import Proof, Side
from smtsem.core.settings import Settings
from smtsem.core.targets import Machine
from smtsem.sides import MACHINE_CODE, listing_of
from smtsem.simulation import Inputs
from smtsem.vectors.outcome import describe_run
from smtsem.vectors.states import States

VectorJson: TypeAlias = dict[str, Any]


@dataclass
class Generated:
    vectors: list[VectorJson] = field(default_factory=list)
    reached: int = 0
    """Branches of the definitions. The solver has shown that no state reaches any other, except
    for the `undecided`."""
    undecided: int = 0


def generate(proof: Proof, settings: Settings, random_count: int = 4, seed: int = 0) -> Generated:
    """Vectors for the proof's `after`, under its target, wave, mode, errata and assumptions."""
    language, code = _code_of(proof)
    obligation = obligation_for(proof)
    states = States(obligation, settings, seed)
    generated = Generated()

    def add(kind: str, text: str, its: Obligation, entries: Iterable[Inputs]) -> None:
        assert its.machine
        for entry in entries:
            run = describe_run(its, entry)
            name = f"{proof.name}/{len(generated.vectors):04}"
            vector = new_vector(name, its.machine, {language: text})
            generated.vectors.append(vector | run | {"tags": [kind, *run["tags"]]})

    add("corners", code, obligation, states.corners())
    add("random", code, obligation, states.random(random_count))
    add("exec", code, obligation, states.partial_exec())
    add("solver", code, obligation, states.solved())
    generated.reached, generated.undecided = len(states.reached), states.undecided
    for text in _overlapping(obligation):
        try:
            side = Side("asm", Source(text, proof.after.source.start))
            variant = obligation_for(replace(proof, after=side))
            its_states = States(variant, settings, seed)
        except SmtsemError:
            continue  # the target does not allow this overlap
        add("overlap", text, variant, [*its_states.random(1), *its_states.partial_exec(1)])
    return generated


def new_vector(name: str, machine: Machine, code: dict[str, str]) -> VectorJson:
    vector: VectorJson = {"name": name, "target": machine.target, "wave": machine.wave, **code}
    return vector if machine.errata else vector | {"errata": False}


def _code_of(proof: Proof) -> tuple[str, str]:
    side = proof.after
    if side.language in MACHINE_CODE:
        text = listing_of(side, proof.target, proof.wave).source.text.strip()
        if not text:
            raise InputError("there are no instructions here", side.source.start)
        return "asm", text
    if side.language != "ptx":
        raise Unsupported("vectors are made for machine code and for PTX", side.source.start)
    if side.function:
        raise Unsupported("a vector holds all of its PTX, so it cannot pick a function")
    return "ptx", side.source.text


def _overlapping(obligation: Obligation) -> Iterator[str]:
    """A lone instruction with two of its registers made one, and with all that can be."""
    steps = obligation.after.steps
    if len(steps) != 1 or not isinstance(instruction := steps[0].detail, Instruction):
        return
    by_kind: dict[tuple[str, int], dict[str, None]] = {}
    for half in instruction.halves:
        for operand in half.operands:
            if (register := operand.register) and register.bank != "named":
                kind = register.bank, len(register.locations)
                by_kind.setdefault(kind, {})[register.name.partition(".")[0]] = None
    groups = [list(names) for names in by_kind.values()]
    merges = [pair for names in groups for pair in combinations(names, 2)]
    for kept, *others in [*merges, *(tuple(names) for names in groups if len(names) > 2)]:
        pattern = rf"\b(?:{'|'.join(map(re.escape, others))})(?!\w)"
        text, count = re.subn(pattern, kept, steps[0].text, flags=re.IGNORECASE)
        if count:
            yield text
