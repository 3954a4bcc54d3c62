"""`validate`: compiles each function of a .ll file, and proves the code against the IR."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from smtsem.api.arguments import Code, FileName, ModeValue, Options, mode_of, session_for, side_of
from smtsem.core.errors import InputError, Source
from smtsem.core.files import read_source
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result, stopped
from smtsem.core.targets import machine_for, processor_named
from smtsem.runner.selection import select_some
from smtsem.runner.session import Session
from smtsem.runner.worker import Call, Failure

_SECONDS_TO_COMPILE = 3600.0


def validate(
    *files: FileName,
    target: str,
    wave: int | None = None,
    llc: str | None = None,
    llc_args: str = "",
    asm: Code | None = None,
    mode: ModeValue = None,
    errata: bool = True,
    waits: bool = True,
    k: str = "",
    unroll: int | None = None,
    **options: Unpack[Options],
) -> list[Result]:
    """One result for each function. `asm` is what a compiler has already made of the one file."""
    code = None if asm is None else side_of(asm)
    validation = Validation(target, wave, llc, llc_args, code, mode_of(mode), errata, waits)
    with session_for(**options) as session:
        items = validation.proofs(list(map(Path, files)), session)
        return session.prove(select_some(items, k, unroll))


class Validation(NamedTuple):
    target: str
    wave: int | None
    llc: str | None
    llc_args: str
    code: Side | None
    mode: Mode | None
    errata: bool
    waits: bool

    def proofs(self, files: Sequence[Path], session: Session) -> list[Proof | Result]:
        """Workers compile the files, because LLVM can abort."""
        machine_for(self.target, self.wave)
        if self.code and (self.llc or self.llc_args or len(files) > 1):
            raise InputError("--asm goes with one file, and with neither --llc nor --llc-args")
        processor = processor_named(self.target)
        if processor != self.target.lower() and not self.code:
            raise InputError(f"give --target {processor}, and its features as -mattr in --llc-args")
        calls = [Call(self._compiled, (read_source(file),), _SECONDS_TO_COMPILE) for file in files]
        items: list[Proof | Result] = []
        for file, found in zip(map(str, files), session.map(calls), strict=True):
            if isinstance(found, Failure) and found.raised:
                raise found.raised
            items += [stopped(file, file, found.error)] if isinstance(found, Failure) else found
        return items

    def _compiled(self, source: Source) -> list[Proof | Result]:
        from smtsem.llvm.compiler import Compiler, validation_proofs

        try:
            arguments = tuple(shlex.split(self.llc_args))
        except ValueError as error:
            raise InputError(f"--llc-args has {str(error).lower()}") from None
        compiler = Compiler(processor_named(self.target), self.wave, arguments, self.llc)
        if self.wave and compiler.wave_asked != self.wave:
            raise InputError("--wave and --llc-args name different wave sizes")
        return [
            replace(item, mode=self.mode, errata=self.errata, waits=self.waits)
            if isinstance(item, Proof)
            else item
            for item in validation_proofs(source, compiler, self.code)
        ]
