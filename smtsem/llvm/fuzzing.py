"""The cases of a fuzzing run: a generated function, and one way to compile it."""

import random
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.core.targets import machine_for, wave_sizes
from smtsem.llvm.compiler import Compiler, validation_proofs
from smtsem.llvm.random_functions import RandomFunction, random_function

SELECTORS = {"dag": (), "global": ("-global-isel",)}


@dataclass(frozen=True)
class Space:
    """What a case is drawn from."""

    targets: Sequence[str]
    levels: Sequence[int]
    selectors: Sequence[str]
    size: int
    wave: int | None = None
    llc: str | None = None


@dataclass(frozen=True)
class Case:
    function: RandomFunction
    compiler: Compiler

    def proof(self) -> Proof | Result:
        source = Source(self.function.text(), Position(f"{self.function.name}.ll"))
        return validation_proofs(source, self.compiler)[0]

    def command(self, path: Path) -> str:
        compiler = self.compiler
        words = ["smtsem", "validate", str(path), "--target", compiler.target]
        words += ["--wave", str(compiler.wave), *(["--llc", compiler.llc] if compiler.llc else [])]
        return shlex.join([*words, "--llc-args", " ".join(compiler.arguments)])


def case_number(number: int, seed: int, space: Space) -> Case:
    """The same for the same arguments, however many cases the run has."""
    generator = random.Random(f"{seed}/{number}")
    target = generator.choice(space.targets)
    waves = wave_sizes(machine_for(target).target)
    machine = machine_for(target, space.wave or generator.choice(waves))
    selector = SELECTORS[generator.choice(space.selectors)]
    arguments = (f"-O{generator.choice(space.levels)}", *selector)
    function = random_function(f"fuzz_{seed}_{number}", machine, generator, space.size)
    return Case(function, Compiler(target, machine.wave, arguments, space.llc))


def shrunk(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    """A case that fails, none of whose simpler variants does."""
    while True:
        variants = (replace(case, function=each) for each in case.function.simpler())
        simpler = next(filter(still_fails, variants), None)
        if simpler is None:
            return case
        case = simpler
