"""`smtsem vectors`: test vectors for instructions and programs."""

import argparse
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from smtsem.assembly.forms import find_mnemonic
from smtsem.audit.examples import example
from smtsem.cli.options import (
    COMMAND_LINE,
    add_machine_arguments,
    add_solver_arguments,
    positive_integer,
    settings_from,
)
from smtsem.cli.output import write_text
from smtsem.core.errors import InputError, Source, Undecided, Unsupported
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import Machine, machine_for
from smtsem.proof_files.sides import SUFFIXES, side_from_file
from smtsem.vectors.c_header import c_header
from smtsem.vectors.generation import VectorJson, generate

_MOST_RANDOM = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subjects", nargs="+", metavar="WHAT", help="a mnemonic, a line of code, or a file"
    )
    add_machine_arguments(parser)
    parser.add_argument("--ptx", action="store_true", help="the lines of code are PTX")
    parser.add_argument("--function", metavar="NAME", help="the symbol to take from a file")
    parser.add_argument("--assume", action="append", default=[], help="true in every entry state")
    parser.add_argument("-o", "--output", metavar="FILE", default="-", help="default: stdout")
    parser.add_argument("--format", choices=("jsonl", "c"), help="default: c for a .h file")
    parser.add_argument("--words", action="store_true", help="add the machine code, by llvm-mc")
    parser.add_argument(
        "--random",
        type=positive_integer,
        default=4,
        metavar="N",
        help="random vectors (default: 4)",
    )
    parser.add_argument("--seed", type=int, default=0)
    add_solver_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.random > _MOST_RANDOM:
        raise InputError(f"--random is at most {_MOST_RANDOM}")
    vectors: list[VectorJson] = []
    undecided = 0
    for proof in [_proof(subject, args) for subject in args.subjects]:
        generated = generate(proof, settings_from(args), args.random, args.seed)
        vectors += generated.vectors
        undecided += generated.undecided
        left = f"; {generated.undecided} more undecided" if generated.undecided else ""
        summary = f"{len(generated.vectors)} vectors reach {generated.reached} branches{left}"
        print(f"{proof.name}: {summary}", file=sys.stderr)
    if not vectors:
        raise Undecided("no state was found in which the code is defined")
    if args.words:
        _add_words(vectors)
    is_c = args.format == "c" or (args.format is None and args.output.lower().endswith(".h"))
    lines = (json.dumps(vector) + "\n" for vector in vectors)
    write_text(args.output, c_header(vectors) if is_c else "".join(lines))
    return 3 if undecided else 0


def _proof(subject: str, args: argparse.Namespace) -> Proof:
    name, side = _side(subject, args)
    return Proof(
        name,
        side.source.start,
        side,
        target=args.target,
        wave=args.wave,
        mode=None if args.mode is None else Mode.from_json(args.mode, None),
        assume=tuple(Source(text, COMMAND_LINE) for text in args.assume),
        errata=args.errata is not False,
    )


def _side(subject: str, args: argparse.Namespace) -> tuple[str, Side]:
    path = Path(subject)
    if path.suffix.lower() in SUFFIXES and not re.search(r"[,;\n]", subject):
        return args.function or path.stem, replace(side_from_file(path), function=args.function)
    name = "".join(subject.split()[:1])
    if args.ptx:
        return name, Side("ptx", Source(subject, COMMAND_LINE))
    if args.target is None:
        raise InputError("give the target with --target")
    if re.fullmatch(r"\w+", subject):
        subject = _line_for(subject.lower(), machine_for(args.target, args.wave))
    return name, Side("asm", Source(subject, COMMAND_LINE))


def _line_for(name: str, machine: Machine) -> str:
    """A mnemonic with operands. If there is none, the reader will say what is wrong."""
    line = example(name, machine.target, machine.wave)
    if line is None and find_mnemonic(name, machine.target):
        raise Unsupported(f"{name} has no definition of its own for {machine.target}")
    if line and line.endswith(":"):
        # A branch needs something to skip, or nothing would show whether it was taken.
        return line.replace("\n", "\ns_not_b32 s0, s0\n")
    return line or name


def _add_words(vectors: list[VectorJson]) -> None:
    from smtsem.listings.binaries import assembled_words

    known: dict[tuple[str, str, int], list[str]] = {}
    for vector in vectors:
        if "asm" in vector:
            code, target, wave = key = vector["asm"], vector["target"], vector["wave"]
            if key not in known:
                words = assembled_words(Source(code, COMMAND_LINE), target, wave)
                known[key] = [f"{word:#010x}" for word in words]
            vector["words"] = known[key]
