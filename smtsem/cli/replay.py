"""`smtsem replay`: checks test vectors."""

import argparse
from pathlib import Path

from smtsem.cli.options import settings_from, split_list
from smtsem.cli.proving import add_running_arguments, prove_and_report
from smtsem.core.vector import Vector
from smtsem.proof_files.vectors import read_vectors
from smtsem.runner.pool import Pool
from smtsem.runner.session import Session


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
    items = [
        item
        for file in args.files
        for item in read_vectors(file, args.engine)
        if not (isinstance(item, Vector) and set(item.tags).intersection(args.skip_tag))
    ]
    pool = Pool(args.jobs, args.memory, fork=True)
    with Session(settings_from(args), pool, cache=False) as session:
        return prove_and_report(items, args, session)
