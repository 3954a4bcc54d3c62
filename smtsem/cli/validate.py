"""`smtsem validate`: compiles each function of a .ll file, and proves the code against the IR."""

import argparse
from pathlib import Path

from smtsem.api.arguments import mode_of
from smtsem.api.validation import Validation
from smtsem.cli.options import add_machine_arguments, add_switch, open_session
from smtsem.cli.proving import add_proving_arguments, prove_and_report
from smtsem.proof_files.sides import side_from_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.ll")
    add_machine_arguments(parser, required=True)
    parser.add_argument("--llc", metavar="PATH", help="the compiler (default: llvmlite's LLVM)")
    parser.add_argument("--llc-args", default="", metavar="ARGS", help='such as "-O0 -global-isel"')
    parser.add_argument("--asm", type=Path, metavar="FILE", help="code that is already compiled")
    add_switch(parser, "waits", "do not check wait counters and wait states")
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    code = side_from_file(args.asm) if args.asm else None
    compiler = args.target, args.wave, args.llc, args.llc_args
    validation = Validation(*compiler, code, mode_of(args.mode), args.errata, args.waits)
    with open_session(args) as session:
        return prove_and_report(validation.proofs(args.files, session), args, session)
