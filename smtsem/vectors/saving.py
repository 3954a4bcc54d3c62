"""Turns a counterexample into files that run without the proof."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from smtsem.claims.each import instances
from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import SmtsemError, Source
from smtsem.core.locations import SPACES, find_registers
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Counterexample, StateJson
from smtsem.core.targets import Machine
from smtsem.sides import MACHINE_CODE, listing_of
from smtsem.tracing.inputs import inputs_for, read_alone
from smtsem.tracing.trace import run_wave
from smtsem.vectors.generation import VectorJson, new_vector
from smtsem.vectors.kernel import kernel_for

_LONGEST_STEM = 100


def stem_for(name: str, taken: set[str]) -> str:
    """A file name that is safe everywhere, and that `taken` does not hold in any letter case."""
    base = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:_LONGEST_STEM] or "proof"
    stem, number = base, 1
    while stem.lower() in taken:
        number += 1
        stem = f"{base}-{number}"
    taken.add(stem.lower())
    return stem


def files_of(proof: Proof, example: Counterexample) -> Iterator[tuple[str, str | SmtsemError]]:
    """Each suffix with its text, or with why there is none. Only machine code is saved."""
    vectors = list(_vectors(proof, example))
    if vectors:
        yield ".jsonl", "".join(json.dumps(vector) + "\n" for _, _, vector in vectors)
    for role, machine, vector in vectors:
        try:
            text, _ = kernel_for(vector["asm"], machine, vector["in"], vector["out"])
        except SmtsemError as error:
            yield f".{role}.s", error
        else:
            yield f".{role}.s", text


def _vectors(proof: Proof, example: Counterexample) -> Iterator[tuple[str, Machine, VectorJson]]:
    chosen = replace(proof, each={name: [item] for name, item in example.each.items()})
    filled = next(instances(chosen, lambda instance: instance.proof))
    if isinstance(filled, SmtsemError):
        raise filled
    obligation = obligation_for(filled)
    for role, side, machine, choices in (
        ("before", filled.before, obligation.before_machine, example.before_choices),
        ("after", filled.after, obligation.machine, example.choices),
    ):
        if side and machine and side.language in MACHINE_CODE:
            code = listing_of(side, machine.target, machine.wave).source.text.strip()
            vector = new_vector(f"{proof.name}/{role}", machine, {"asm": code})
            yield role, machine, vector | _run(code, machine, example.entry, choices)


def _run(code: str, machine: Machine, entry: StateJson, choices: StateJson) -> VectorJson:
    wave = machine.wave
    state = {k: v for k, v in entry.items() if k in SPACES or find_registers(k, wave)}
    # In a vector the code is always the side `after`.
    choices = {f"after/{name.partition('/')[2]}": value for name, value in choices.items()}
    if machine.mode != Mode():
        state["mode"] = machine.mode.to_json()
    read = read_alone(Side("asm", Source(code)), state, machine.target, wave, machine.errata)
    out = run_wave(read.after, wave, inputs_for(read, state, choices)).state
    run: VectorJson = {"in": state, "out": out, "tags": ["counterexample"]}
    return run | ({"choices": choices} if choices else {})
