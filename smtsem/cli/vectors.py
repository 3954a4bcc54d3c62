"""`smtsem vectors`: test vectors for instructions and programs."""

import argparse
import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from smtsem.api.arguments import mode_of
from smtsem.api.vectors import RANDOM, generated, subject_proof
from smtsem.cli.options import (
    COMMAND_LINE,
    add_jobs_argument,
    add_machine_arguments,
    add_solver_arguments,
    open_session,
    positive_integer,
)
from smtsem.cli.output import write_text
from smtsem.core.errors import InputError, Source
from smtsem.core.proof import Side
from smtsem.proof_files.sides import SUFFIXES, side_from_file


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
        default=RANDOM,
        metavar="N",
        help="random vectors (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    add_jobs_argument(parser)
    add_solver_arguments(parser, "the solver, for each subject")


def run(args: argparse.Namespace) -> int:
    keys = {
        "target": args.target,
        "wave": args.wave,
        "mode": mode_of(args.mode),
        "errata": args.errata,
        "assume": tuple(Source(text, COMMAND_LINE) for text in args.assume),
    }
    proofs = [subject_proof(_side(subject, args), **keys) for subject in args.subjects]
    with open_session(args) as session:
        found = generated(proofs, session, args.random, args.seed, args.words)
    for each in found:
        left = f"; {each.undecided} more undecided" if each.undecided else ""
        summary = f"{len(each.vectors)} vectors reach {each.reached} branches{left}"
        print(f"{each.name}: {summary}", file=sys.stderr)
    write_text(args.output, _text([vector for each in found for vector in each.vectors], args))
    return 3 if any(each.undecided for each in found) else 0


def _side(subject: str, args: argparse.Namespace) -> Side:
    path = Path(subject)
    if path.suffix.lower() in SUFFIXES and not re.search(r"[,;\n]", subject):
        return replace(side_from_file(path), function=args.function)
    if not args.ptx and args.target is None:
        raise InputError("give the target with --target")
    return Side("ptx" if args.ptx else "asm", Source(subject, COMMAND_LINE))


def _text(vectors: list[dict[str, Any]], args: argparse.Namespace) -> str:
    if args.format == "c" or (args.format is None and args.output.lower().endswith(".h")):
        from smtsem.vectors.c_header import c_header

        return c_header(vectors)
    return "".join(json.dumps(vector) + "\n" for vector in vectors)
