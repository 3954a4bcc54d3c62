"""`smtsem prove`: proof files, folders of them, and .ll files."""

import argparse
from pathlib import Path

from smtsem.cli.options import open_session
from smtsem.cli.proving import add_proving_arguments, prove_and_report
from smtsem.proof_files.finding import find_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a proof file, a .ll file or a folder"
    )
    parser.add_argument(
        "--opt", metavar="PATH", help="take a lit test's output from this opt, not from CHECK lines"
    )
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with open_session(args) as session:
        return prove_and_report(session.read(find_files(args.paths), args.opt), args, session)
