"""`smtsem fuzz`: validates a compiler on generated functions, and shrinks what it gets wrong."""

import argparse
from pathlib import Path

from smtsem.api.fuzzing import COUNT, FINDINGS, LEVELS, SIZE, Campaign, space_for
from smtsem.cli.options import open_session, positive_integer, split_list
from smtsem.cli.proving import add_proving_arguments, report_outcomes
from smtsem.llvm.fuzzing import SELECTORS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", "--count", type=positive_integer, default=COUNT, help="default: %(default)s")
    add("--seed", type=int, help="default: a fresh one, shown in the names")
    add("--size", type=positive_integer, default=SIZE, help="operations (default: %(default)s)")
    add("--target", type=split_list, default=(), metavar="T,...", help="default: all")
    add("--wave", type=int, choices=(32, 64), help="default: all that a target has")
    add("--levels", type=split_list, default=LEVELS, metavar="N,...", help="of -O (default: all)")
    add(
        "--selectors",
        type=split_list,
        default=list(SELECTORS),
        metavar="dag,global",
        help="default: both",
    )
    add("--llc", metavar="PATH", help="the compiler (default: llvmlite's LLVM)")
    add(
        "--keep",
        type=Path,
        default=FINDINGS,
        metavar="DIR",
        help="where functions that are not proved go (default: %(default)s)",
    )
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    space = space_for(args.target, args.wave, args.levels, args.selectors, args.size, args.llc)
    with open_session(args) as session:
        campaign = Campaign(space, session, args.keep, args.unroll)
        outcomes = campaign.outcomes(args.count, args.seed, args.k or "", args.shard or (1, 1))
        return report_outcomes(outcomes, args, session)
