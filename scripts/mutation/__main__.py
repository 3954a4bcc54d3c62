"""Puts one fault at a time into `specs/`, and counts how many the outside evidence catches."""

import argparse
import gc
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

from scripts.mutation.checks import passing_checks
from scripts.mutation.mutants import Block, Mutant, all_mutants
from scripts.mutation.trial import KINDS, Trial, User, manual_of
from smtsem.audit.examples import examples
from smtsem.audit.explain import used_by
from smtsem.core.targets import TARGETS
from smtsem.prover.solver import z3_tactic
from smtsem.pseudocode.library import library
from smtsem.reports.text import columns

_WITH_OTHER_USERS = ("specs/operands/", "specs/llvm/", "specs/ptx/")
"""The front ends call these themselves, so no set of instructions shows a mutant equivalent."""
_LOG_LINE = re.compile(r"^(\w+) +specs/(\w+)", re.MULTILINE)


def users_by_block() -> dict[Block, list[User]]:
    users: defaultdict[Block, list[User]] = defaultdict(list)
    for target in TARGETS:
        manual_of(target)
        for name in examples(target):
            definition = library().find("instruction", name, target)
            assert definition
            for block in map(Block.of, (definition, *used_by(definition, name, target))):
                if not block.file.startswith(_WITH_OTHER_USERS):
                    users[block].append(User(name, target))
    return users


def remembering(run: Callable[..., Any]) -> Callable[..., Any]:
    """LLVM's answers do not depend on the mutant, so each question is asked once."""
    answers: dict[str, Any] = {}

    def remembered(*arguments: Any, **options: Any) -> Any:
        question = repr((arguments, options))
        if question not in answers:
            answers[question] = run(*arguments, **options)
        return answers[question]

    return remembered


def tried(mutants: list[Mutant], vector_files: list[Path], seconds: float) -> Iterator[str]:
    """A line of the log for each: its outcome, the mutant, and what caught it."""
    z3_tactic()
    library().load_parsed()
    trial, users = Trial(passing_checks(vector_files), seconds), users_by_block()
    # Or each child would copy the pages of all that the collector visits.
    gc.freeze()
    for block, group in groupby(mutants, lambda mutant: mutant.block):
        same_block = list(group)
        found = trial.outcomes(same_block, users.get(block, []))
        for mutant, outcome in zip(same_block, found, strict=True):
            yield f"{outcome.kind:11}{mutant}  {outcome.witness}".rstrip()


def summary(log: list[str]) -> list[str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for kind, folder in _LOG_LINE.findall("\n".join(log)):
        counts[folder][kind] += 1
    kinds = (*KINDS, "missed", "equivalent", "malformed")
    rows = [["specs/", *kinds, "caught"]]
    for name, count in (*sorted(counts.items()), ("all", sum(counts.values(), Counter[str]()))):
        caught = sum(count[kind] for kind in KINDS)
        share = caught / max(caught + count["missed"], 1)
        rows.append([name, *(str(count[kind]) for kind in kinds), f"{share:.1%}"])
    return columns(rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.mutation", description=__doc__)
    parser.add_argument("vectors", nargs="*", type=Path, help="files of test vectors")
    parser.add_argument("--files", nargs="+", default=[""], help="prefixes, such as specs/float")
    parser.add_argument("--missed-in", type=Path, metavar="LOG", help="carry on from that run")
    parser.add_argument("--seconds", type=float, default=0.6, help="for one kind of evidence")
    parser.add_argument("--sample", type=int, help="how many mutants to try (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    mutants = [each for each in all_mutants() if each.block.file.startswith(tuple(args.files))]
    settled = []
    if args.missed_in:
        lines = args.missed_in.read_text(encoding="utf-8").splitlines()
        missed = {line.removeprefix("missed").strip(): line for line in lines}
        mutants = [each for each in mutants if str(each) in missed]
        retried = {missed[str(each)] for each in mutants}
        settled = [line for line in lines if _LOG_LINE.match(line) and line not in retried]
    if args.sample:
        mutants = sorted(random.Random(args.seed).sample(mutants, min(args.sample, len(mutants))))
    log = []
    with patch.object(subprocess, "run", remembering(subprocess.run)):
        for line in chain(settled, tried(mutants, args.vectors, args.seconds)):
            print(line, flush=True)
            log.append(line)
    print("", *summary(log), sep="\n")


if __name__ == "__main__":
    main()
