"""Tests that hold for every instruction in specs/, so that a new one costs no new test code."""

import os
import random
import tomllib
from collections import defaultdict

import numpy as np
import pytest

from scripts import inactive_lanes
from smtsem.assembly.forms import find_mnemonic
from smtsem.assembly.reader import read_assembly
from smtsem.audit.examples import examples
from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.locations import EXEC_HI, EXEC_LO, Location
from smtsem.core.proof import Proof, Side
from smtsem.core.settings import Settings
from smtsem.core.targets import TARGETS, machine_for
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.prover.samples import WAVES, Sampler
from smtsem.pseudocode.library import library
from smtsem.replay.solving import run_on_solver
from smtsem.simulation import Simulation, wave_of
from smtsem.terms import Terms

SEED = int(os.environ.get("SMTSEM_TEST_SEED", 0))
EVERYTHING = bool(os.environ.get("SMTSEM_TEST_ALL"))


def one_for_each(key):
    """A seeded choice of one target and mnemonic from each group of definitions."""
    groups = defaultdict(list)
    for target in TARGETS:
        for name in examples(target):
            groups[key(library().find("instruction", name, target))].append((target, name))
    choices = random.Random(SEED)
    return [choices.choice(group) for group in groups.values()]


DEFINITIONS = one_for_each(lambda definition: definition)
BLOCKS = one_for_each(lambda definition: definition.source.start)
FILES = one_for_each(lambda definition: definition.source.start.file)


def program_and_inputs(target, name):
    machine = machine_for(target)
    program = read_assembly(Source(examples(target)[name]), machine)
    touched = {each for step in program.steps for each in (*step.reads, *step.writes)}
    locations = [each for each in touched if isinstance(each, Location) and each.name[0] != "."]
    sampler = Sampler(machine.wave, seed=SEED)
    return machine.wave, program, sampler.inputs(sorted({*locations, EXEC_LO, EXEC_HI}))


def touches_memory(inputs):
    return any(not location.width for location in inputs)


class _Likely(Terms):
    def choose(self, choice, likely):
        return likely


def test_each_definition_is_reached_by_some_target():
    reached = {library().find("instruction", name, target) for target, name in DEFINITIONS}
    blocks = {
        definition.source.start
        for name in library().names("instruction")
        for definition in library().versions("instruction", name)
        if any(find_mnemonic(name, target) for target in TARGETS)
    }
    assert blocks == {definition.source.start for definition in reached}


def test_the_terms_of_each_instruction_compute_what_the_emulator_does():
    for target, name in DEFINITIONS if EVERYTHING else BLOCKS:
        wave, program, inputs = program_and_inputs(target, name)
        if touches_memory(inputs):
            continue
        emulated = Executor(State(Emulator(wave, inputs))).run(program)
        symbolic = Executor(State(_Likely(wave))).run(program)
        written = [each for each in sorted(program.written()) if each.name[0] != "."]
        values = Simulation([symbolic.read(each) for each in written]).run(inputs)
        for location, value in zip(written, values, strict=True):
            assert np.all(value == emulated.read(location)), (target, name, location)


@pytest.mark.parametrize(("target", "name"), DEFINITIONS if EVERYTHING else FILES)
def test_z3_agrees_with_the_emulator(target, name):
    wave, program, batch = program_and_inputs(target, name)
    if sum(each.varying for each in program.written()) == 256:
        pytest.skip("a relative move into any VGPR is too large for one query")
    inputs = wave_of(batch, random.Random(f"{SEED}{name}").randrange(WAVES))
    solved, _ = run_on_solver(program, wave, inputs, Settings(), name)
    emulated = Executor(State(Emulator(wave, inputs))).run(program)
    for location in program.written():
        if location.width and location.name[0] != ".":
            assert np.all(solved.read(location) == emulated.read(location))


def test_the_proof_file_on_inactive_lanes_is_complete():
    stale = inactive_lanes.PROOFS.read_text(encoding="utf-8") != inactive_lanes.proof_file()
    assert not stale, "run `python -m scripts.inactive_lanes`"
    proofs = tomllib.loads(inactive_lanes.proof_file())["proof"]
    covered = {
        (target, line.split()[0])
        for proof in proofs
        for target in proof["each"]["target"]
        for line in proof["each"]["instruction"]
    }
    assert {("gfx803", "v_mov_b32"), ("gfx1200", "global_load_b32")} <= covered


@pytest.mark.parametrize("name", inactive_lanes.EXCEPTIONS)
@pytest.mark.parametrize("target", TARGETS)
def test_each_exception_does_write_inactive_lanes(target, name):
    program = Side("asm", Source(examples(target)[name]))
    ensure = (Source("inactive_lanes_unchanged"),)
    proof = Proof(name, Position(name), program, ensure=ensure, target=target)
    assert check(proof).verdict == "refuted"
