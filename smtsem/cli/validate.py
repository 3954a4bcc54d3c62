"""`smtsem validate`: compiles each function of a .ll file, and proves the code against the IR."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from smtsem.cli.options import add_machine_arguments, add_switch, machine_from
from smtsem.cli.proving import add_proving_arguments, open_session, prove_and_report
from smtsem.core.errors import InputError, Undecided
from smtsem.core.files import read_source
from smtsem.core.proof import Proof
from smtsem.core.results import Result, stopped
from smtsem.core.targets import processor_named
from smtsem.llvm.compiler import Compiler, validation_proofs
from smtsem.proof_files.sides import side_from_file
from smtsem.runner.worker import Call, Failure

_SECONDS_TO_COMPILE = 3600.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.ll")
    add_machine_arguments(parser, required=True)
    parser.add_argument("--llc", metavar="PATH", help="the compiler (default: llvmlite's LLVM)")
    parser.add_argument("--llc-args", default="", metavar="ARGS", help='such as "-O0 -global-isel"')
    parser.add_argument("--asm", type=Path, metavar="FILE", help="code that is already compiled")
    add_switch(parser, "waits", "do not check wait counters and wait states")
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    machine = machine_from(args)
    if args.asm and (args.llc or args.llc_args or len(args.files) > 1):
        raise InputError("--asm goes with one file, and with neither --llc nor --llc-args")
    processor = processor_named(args.target)
    if processor != args.target.lower() and not args.asm:
        raise InputError(f"give --target {processor}, and its features as -mattr in --llc-args")
    try:
        arguments = tuple(shlex.split(args.llc_args))
    except ValueError as error:
        raise InputError(f"--llc-args has {str(error).lower()}") from None
    compiler = Compiler(processor, args.wave, arguments, args.llc)
    if args.wave and compiler.wave_asked != args.wave:
        raise InputError("--wave and --llc-args name different wave sizes")
    code = side_from_file(args.asm) if args.asm else None
    mode = None if args.mode is None else machine.mode
    calls = [
        Call(validation_proofs, (read_source(path), compiler, code), _SECONDS_TO_COMPILE)
        for path in args.files
    ]
    items: list[Proof | Result] = []
    with open_session(args) as session:
        for path, found in zip(args.files, session.pool.map(calls), strict=True):
            if isinstance(found, Failure):
                found = [stopped(str(path), str(path), Undecided(found.reason), "proved")]
            items += [
                replace(item, mode=mode, errata=machine.errata, waits=args.waits is not False)
                if isinstance(item, Proof)
                else item
                for item in found
            ]
        return prove_and_report(items, args, session)
