"""`smtsem replay`: checks test vectors."""

import argparse
from pathlib import Path

from smtsem.api.vectors import vectors_in
from smtsem.cli.options import open_session, split_list
from smtsem.cli.proving import add_running_arguments, prove_and_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="vectors, as JSON lines"
    )
    parser.add_argument(
        "--engine",
        choices=("emulator", "solver"),
        default="emulator",
        help="solver runs them through the SMT formulas (default: emulator)",
    )
    parser.add_argument(
        "--skip-tag",
        action="extend",
        type=split_list,
        default=[],
        metavar="TAG,...",
        help="leave out the vectors with these tags",
    )
    add_running_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with open_session(args) as session:
        return prove_and_report(vectors_in(args.files, args.engine, args.skip_tag), args, session)
