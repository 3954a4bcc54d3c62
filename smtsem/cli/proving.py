"""What the commands that prove share: their flags, and the way from proofs to an exit status."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from smtsem.cli import INTERRUPTED
from smtsem.cli.options import add_jobs_argument, add_solver_arguments, positive_integer
from smtsem.cli.output import Output, add_output_arguments, write_text
from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.proof_files.reader import UNROLL_LIMIT
from smtsem.reports.progress import Progress
from smtsem.runner.selection import select
from smtsem.runner.session import Item, Session


def add_proving_arguments(parser: argparse.ArgumentParser) -> None:
    """All that `prove_and_report` and its session read."""
    group = parser.add_argument_group("proving")
    group.add_argument(
        "--unroll", type=_trips, metavar="N", help="the loop bound of proofs that set none"
    )
    group.add_argument("--no-cache", action="store_true", help="neither use nor keep results")
    group.add_argument("--cache-dir", type=Path, metavar="DIR", help="where results are kept")
    group.add_argument("--scheduler", metavar="ADDRESS", help="prove on this Dask cluster")
    group.add_argument(
        "--save", type=Path, metavar="DIR", help="write each counterexample as vectors and kernels"
    )
    add_running_arguments(parser)


def add_running_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that serve for vectors too."""
    group = parser.add_argument_group("running")
    group.add_argument("-k", metavar="TEXT", help="only those whose name contains TEXT")
    group.add_argument("--shard", type=_shard, metavar="I/N", help="only part I, from 1 to N")
    add_solver_arguments(group, "one proof, with all its `each`")
    add_jobs_argument(group)
    add_output_arguments(parser)


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, not {text!r}")
    return int(index), int(count)


def _trips(text: str) -> int:
    trips = positive_integer(text)
    if trips > UNROLL_LIMIT:
        raise argparse.ArgumentTypeError(f"the limit is {UNROLL_LIMIT}")
    return trips


def prove_and_report(items: Sequence[Item], args: argparse.Namespace, session: Session) -> int:
    """Selects, proves and reports. An item that is already a Result is only reported."""
    chosen = select(items, args.k, getattr(args, "unroll", None), args.shard)
    progress = Progress(sys.stderr, len(chosen))
    results = progress.cleared_for(session.results(chosen, progress.update))
    return report_outcomes(zip(chosen, results, strict=True), args, session)


def report_outcomes(
    outcomes: Iterable[tuple[Item, Result]], args: argparse.Namespace, session: Session
) -> int:
    """Shows each result as it comes, then writes the reports, and gives the exit status."""
    output = Output(args)
    proofs: list[Proof | None] = []
    results = []
    for item, result in outcomes:
        output.show(result)
        proofs.append(item if isinstance(item, Proof) else None)
        results.append(result)
    status = output.finish(results, proofs)
    if getattr(args, "save", None):
        _save(zip(proofs, results, strict=True), args.save)
    return INTERRUPTED if session.interrupted else status


def _save(outcomes: Iterable[tuple[Proof | None, Result]], folder: Path) -> None:
    from smtsem.vectors.saving import files_of, stem_for

    taken: set[str] = set()
    for proof, result in outcomes:
        if proof and result.counterexample:
            stem = stem_for(proof.name, taken)
            files = list(files_of(proof, result.counterexample))
            if not files:
                print(f"smtsem: {proof.name} has no machine code to save", file=sys.stderr)
            for suffix, text in files:
                if isinstance(text, str):
                    write_text(str(folder / (stem + suffix)), text)
                else:
                    print(f"smtsem: {stem}{suffix} is not saved: {text.message}", file=sys.stderr)
