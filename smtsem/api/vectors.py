"""`vectors` and `replay`: writes test vectors, and checks them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from smtsem.api.arguments import (
    PYTHON,
    Code,
    FileName,
    ModeValue,
    SolverOptions,
    listed,
    mode_of,
    session_for,
    side_of,
)
from smtsem.core.errors import InputError, Source, Undecided, Unsupported
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result
from smtsem.core.settings import LONGEST_TIMEOUT, Settings
from smtsem.core.targets import machine_for
from smtsem.core.vector import Engine, Vector
from smtsem.proof_files.vectors import read_vectors
from smtsem.runner.selection import select_some
from smtsem.runner.session import Session
from smtsem.runner.worker import Call

RANDOM = 4
_MOST_RANDOM = 100_000


def replay_vectors(
    *files: FileName,
    engine: Engine = "emulator",
    skip_tags: Collection[str] = (),
    k: str = "",
    **options: Unpack[SolverOptions],
) -> list[Result]:
    """One result for each vector in files of JSON lines."""
    if engine not in ("emulator", "solver"):
        raise ValueError(f"engine must be 'emulator' or 'solver', not {engine!r}")
    with session_for(cache=False, **options) as session:
        return session.prove(select_some(vectors_in(map(Path, files), engine, skip_tags), k))


def vectors_in(
    files: Iterable[Path], engine: Engine, skip_tags: Collection[str]
) -> list[Vector | Result]:
    skipped = {tag.lower() for tag in listed(skip_tags)}
    return [
        item
        for file in files
        for item in read_vectors(file, engine)
        if not isinstance(item, Vector) or skipped.isdisjoint(item.tags)
    ]


class Vectors(NamedTuple):
    """Those of one instruction or program."""

    name: str
    vectors: list[dict[str, Any]]
    reached: int
    """How many branches of the definitions they reach."""
    undecided: int
    """Branches that they do not reach, and that the solver could not rule out."""


def make_vectors(
    *subjects: Code,
    target: str | None = None,
    wave: int | None = None,
    mode: ModeValue = None,
    errata: bool = True,
    assume: Sequence[str] = (),
    random: int = RANDOM,
    seed: int = 0,
    words: bool = False,
    **options: Unpack[SolverOptions],
) -> list[Vectors]:
    """For each subject, which is code or a bare mnemonic."""
    premises = tuple(Source(text, PYTHON) for text in listed(assume))
    keys = {"target": target, "wave": wave, "mode": mode_of(mode), "errata": errata}
    proofs = [subject_proof(side_of(each), assume=premises, **keys) for each in subjects]
    with session_for(cache=False, **options) as session:
        return generated(proofs, session, random, seed, words)


def subject_proof(side: Side, **keys: Any) -> Proof:
    """Named after the function, the file or the first word. `keys` are fields of Proof."""
    file = side.source.start.file
    is_inline = file.startswith("<")
    name = "".join(side.source.text.split()[:1]) if is_inline else Path(file).stem
    return Proof(side.function or name, side.source.start, side, **keys)


def generated(
    proofs: Sequence[Proof], session: Session, random: int, seed: int, words: bool
) -> list[Vectors]:
    if not 0 <= random <= _MOST_RANDOM:
        raise InputError(f"--random is at most {_MOST_RANDOM}")
    # The timeout is that of each question to the solver.
    calls = [
        Call(_generate, (proof, session.settings, random, seed, words), LONGEST_TIMEOUT)
        for proof in proofs
    ]
    found: list[Vectors] = session.pool.values(calls)
    if not any(each.vectors for each in found):
        raise Undecided("no state was found in which the code is defined")
    return found


def _generate(proof: Proof, settings: Settings, random: int, seed: int, words: bool) -> Vectors:
    from smtsem.vectors.generation import generate

    made = generate(_with_operands(proof), settings, random, seed)
    if words:
        _add_words(made.vectors, proof.after.source)
    return Vectors(proof.name, made.vectors, made.reached, made.undecided)


def _with_operands(proof: Proof) -> Proof:
    """Gives a bare mnemonic some. If it is none, the reader will say what is wrong."""
    from smtsem.assembly.forms import find_mnemonic
    from smtsem.audit.examples import example

    side = proof.after
    if side.language != "asm" or not re.fullmatch(r"\w+", side.source.text):
        return proof
    if proof.target is None:
        raise InputError("give the target with --target")
    name, machine = side.source.text.lower(), machine_for(proof.target, proof.wave)
    line = example(name, machine.target, machine.wave)
    if line is None and (mnemonic := find_mnemonic(name, machine.target)):
        if mnemonic.single:
            raise InputError(f"{name} is half of a pair: give a whole line, or {mnemonic.single}")
        raise Unsupported(f"{name} has no definition yet")
    if line and line.endswith(":"):
        # A branch needs something to skip, or nothing would show whether it was taken.
        line = line.replace("\n", "\ns_not_b32 s0, s0\n")
    return replace(proof, after=replace(side, source=replace(side.source, text=line or name)))


def _add_words(vectors: list[dict[str, Any]], subject: Source) -> None:
    from smtsem.listings.binaries import assembled_words

    known: dict[tuple[str, str, int], list[str]] = {}
    for vector in vectors:
        if "asm" in vector:
            code, target, wave = key = vector["asm"], vector["target"], vector["wave"]
            if key not in known:
                words = assembled_words(Source(code, subject.start), target, wave)
                known[key] = [f"{word:#010x}" for word in words]
            vector["words"] = known[key]
