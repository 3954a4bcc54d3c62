"""The lineariser against a walk of the same graph, one lane at a time."""

import random

import pytest

from smtsem.core.errors import Position, Unsupported
from smtsem.core.locations import ACTIVE, EXEC_LO, Location
from smtsem.emulator.arrays import integers, row
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.portable.flow import Block, Edge, linearise
from smtsem.recorder import Recorder

WAVE = 32
CHOICES, TRACE = Location("%choices", 32, True), Location("%trace", 32, True)
CONDITION, NEXT = Location("%condition", 1, True), Location("%next", 32, True)


def arrival(block):
    return Location(f".trace at {block}", 32, True)


def block_of(number, jump, onward):
    """It adds its number to the lane's trace, and jumps if the lane's next choice is a one."""
    recorder = Recorder(WAVE)
    active, choices = recorder.read(ACTIVE), recorder.read(CHOICES)
    so_far = recorder.read(arrival(number)) if number else recorder.const(0, 32)
    scaled = recorder.make("mul", so_far, recorder.const(31, 32))
    trace = recorder.make("add", scaled, recorder.const(number + 1, 32))
    recorder.write(NEXT, trace)
    recorder.write(CONDITION, recorder.extract(choices, 0, 1))
    recorder.write_all([CHOICES], recorder.make("lshr", choices, recorder.const(1, 32)), active)
    edges = [
        Edge(target, condition, moves=((arrival(target) if target else TRACE, NEXT),))
        for target, condition in ((jump, CONDITION), (onward, None))
    ]
    return Block(Position("graph"), [recorder.finish().step(Position("graph"))], edges)


def walked(graph, choices):
    block, trace = 0, 0
    while block is not None:
        trace = (31 * trace + block + 1) % 2**32
        block, choices = graph[block][1 - choices % 2], choices >> 1
    return trace


def test_each_lane_takes_its_own_path():
    generator, tried = random.Random(0), 0
    while tried < 150:
        size = generator.randint(2, 8)
        graph = [
            (
                generator.choice([None, *range(1, size)]),
                generator.choice([*range(n + 1, size)] or [None]),
            )
            for n in range(size)
        ]
        try:
            program = linearise([block_of(n, *ways) for n, ways in enumerate(graph)], WAVE)
        except Unsupported:
            continue
        tried += 1
        choices, mask = (
            [generator.getrandbits(10) for _ in range(WAVE)],
            generator.getrandbits(WAVE),
        )
        inputs = {CHOICES: row(choices, 32), EXEC_LO: row([mask], 32)}
        state = Executor(State(Emulator(WAVE, inputs))).run(program)
        traces = integers(state.read(TRACE)) * WAVE
        assert integers(state.read(EXEC_LO)) == [mask]
        for lane in (lane for lane in range(WAVE) if mask >> lane & 1):
            assert traces[lane] == walked(graph, choices[lane]), graph


def test_a_loop_with_two_entries_is_refused():
    with pytest.raises(Unsupported):
        linearise(
            [block_of(n, *ways) for n, ways in enumerate([(1, 2), (None, 2), (1, None)])], WAVE
        )
