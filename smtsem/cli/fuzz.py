"""`smtsem fuzz`: validates a compiler on generated functions, and shrinks what it gets wrong."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from smtsem.cli import INTERRUPTED
from smtsem.cli.options import positive_integer, split_list
from smtsem.cli.output import Output
from smtsem.cli.proving import add_proving_arguments, open_session
from smtsem.core.errors import InputError, Undecided, suggestion
from smtsem.core.files import write_whole
from smtsem.core.proof import Proof
from smtsem.core.results import Result, stopped
from smtsem.core.targets import TARGETS, machine_for
from smtsem.llvm.fuzzing import SELECTORS, Case, Space, case_number, shrunk
from smtsem.runner.session import Session
from smtsem.runner.worker import Call, Failure

_BATCH = 32
_SECONDS_TO_COMPILE = 180.0
_MOST_CASES = 1_000_000
_LARGEST = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--count", type=positive_integer, default=100, help="default: 100")
    parser.add_argument("--seed", type=int, help="default: a fresh one, shown in the names")
    parser.add_argument("--size", type=positive_integer, default=8, help="operations (default: 8)")
    parser.add_argument("--target", type=split_list, metavar="T,...", help="default: all")
    parser.add_argument("--wave", type=int, choices=(32, 64), help="default: all that a target has")
    parser.add_argument(
        "--levels", type=split_list, default=list("0123"), metavar="N,...", help="of -O"
    )
    parser.add_argument(
        "--selectors",
        type=split_list,
        default=list(SELECTORS),
        metavar="dag,global",
        help="default: both",
    )
    parser.add_argument("--llc", metavar="PATH", help="the compiler (default: llvmlite's LLVM)")
    parser.add_argument(
        "--keep", type=Path, default=Path("fuzz-findings"), metavar="DIR",
        help="where functions that are not proved go (default: %(default)s)",
    )  # fmt: skip
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    space, output = _space(args), Output(args)
    seed = random.randrange(10**6) if args.seed is None else abs(args.seed)
    index, shards = args.shard or (1, 1)
    numbers = [
        n for n in range(index - 1, args.count, shards) if (args.k or "") in f"fuzz_{seed}_{n}"
    ]
    results: list[Result] = []
    proofs: list[Proof | None] = []
    with open_session(args) as session:
        for first in range(0, len(numbers), _BATCH):
            cases = [case_number(n, seed, space) for n in numbers[first : first + _BATCH]]
            for case, (item, result) in zip(cases, _judged(cases, session), strict=True):
                if result.verdict == "refuted":
                    case = _shrunk(case, result, session)
                    [(item, result)] = _judged([case], session)
                if not result.ok:
                    result = _kept(case, result, args.keep)
                output.show(result)
                results.append(result)
                proofs.append(item if isinstance(item, Proof) else None)
            if session.interrupted:
                break
        status = output.finish(results, proofs)
        return INTERRUPTED if session.interrupted else status


def _space(args: argparse.Namespace) -> Space:
    if args.count > _MOST_CASES or args.size > _LARGEST:
        raise InputError(f"--count is at most {_MOST_CASES}, and --size {_LARGEST}")
    for flag, known in (("levels", list("0123")), ("selectors", list(SELECTORS))):
        for word in getattr(args, flag) or [""]:
            if word not in known:
                raise InputError(f"--{flag} takes {', '.join(known)}{suggestion(word, known)}")
    everywhere = [each for each in TARGETS if args.wave != 32 or machine_for(each).wave == 32]
    targets = [each.lower() for each in args.target or everywhere]
    for target in targets:
        machine_for(target, args.wave)
    return Space(
        targets, list(map(int, args.levels)), args.selectors, args.size, args.wave, args.llc
    )


def _judged(cases: Sequence[Case], session: Session) -> list[tuple[Proof | Result, Result]]:
    compiled = session.pool.map([Call(Case.proof, (case,), _SECONDS_TO_COMPILE) for case in cases])
    items = [
        stopped(case.function.name, "", Undecided(item.reason), "proved")
        if isinstance(item, Failure)
        else item
        for case, item in zip(cases, compiled, strict=True)
    ]
    return list(zip(items, session.results(items), strict=False))


def _shrunk(case: Case, result: Result, session: Session) -> Case:
    def still_fails(variant: Case) -> bool:
        return not session.interrupted and _judged([variant], session)[0][1].kind == result.kind

    return shrunk(case, still_fails)


def _kept(case: Case, result: Result, folder: Path) -> Result:
    path = folder / f"{case.function.name}.ll"
    command = case.command(path)
    write_whole(path, f"; {result.verdict}: {' '.join(command.split())}\n{case.function.text()}")
    return replace(result, file=str(path), reason=f"{result.reason}; to repeat: {command}")
