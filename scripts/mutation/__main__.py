"""Puts one fault at a time into `specs/`, and counts how many the outside evidence catches."""

import argparse
import multiprocessing
import random
from collections import Counter, defaultdict
from pathlib import Path

from scripts.mutation.mutants import mutants_of
from scripts.mutation.trial import Evidence, User, outcome
from smtsem.audit.examples import examples
from smtsem.audit.explain import used_by
from smtsem.audit.manuals import PACKAGED, packaged_manual
from smtsem.core.settings import Settings
from smtsem.core.vector import Vector
from smtsem.proof_files.vectors import read_vectors
from smtsem.prover.solver import z3_tactic
from smtsem.pseudocode.library import library
from smtsem.replay.check import check_vector

_ALU = ("specs/scalar/", "specs/vector/", "specs/float/", "specs/lanes/", "specs/integers.isa")
_MOST_USERS = 8


def users_by_block() -> dict[tuple[str, int], list[User]]:
    """For each block, the instructions of the audited targets that run it."""
    users: defaultdict[tuple[str, int], list[User]] = defaultdict(list)
    for target in PACKAGED:
        for name in examples(target):
            definition = library().find("instruction", name, target)
            assert definition
            for block in (definition, *used_by(definition, name, target)):
                users[block.source.start[:2]].append((name, target))
    return users


def passing_vectors(paths: list[Path]) -> list[Vector]:
    vectors = [each for path in paths for each in read_vectors(path) if isinstance(each, Vector)]
    return [each for each in vectors if check_vector(each, Settings()).ok]


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.mutation", description=__doc__)
    parser.add_argument("vectors", nargs="*", type=Path, help="files of test vectors")
    parser.add_argument("--sample", type=int, default=400, help="how many mutants to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--files", nargs="+", default=_ALU, help="prefixes of spec files")
    parser.add_argument("-j", "--jobs", type=int)
    args = parser.parse_args()
    choices, users = random.Random(args.seed), users_by_block()
    files = sorted({file for file, _ in users if file.startswith(tuple(args.files))})
    mutants = [each for file in files for each in mutants_of(file) if each[:2] in users]
    sample = choices.sample(mutants, min(args.sample, len(mutants)))
    context = multiprocessing.get_context("fork")
    # In a child, or every trial would inherit what it caches of the original definitions.
    with context.Pool(1) as pool:
        vectors = pool.apply(passing_vectors, (args.vectors,))
    evidence = Evidence({target: packaged_manual(target) for target in PACKAGED}, vectors)
    z3_tactic()
    counts: Counter[str] = Counter()
    with context.Pool(args.jobs, maxtasksperchild=1) as pool:
        pending = [
            pool.apply_async(outcome, (each, _some(users[each[:2]], choices), evidence))
            for each in sample
        ]
        for mutant, result in zip(sample, pending, strict=True):
            result.wait()
            # A crash in one trial must not lose the run, nor count as evidence.
            found = result.get() if result.successful() else "crashed"
            counts[found] += 1
            print(f"{found:11}{mutant}", flush=True)
    caught = counts["audit"] + counts["vectors"] + counts["references"]
    print(f"{len(sample)} of {len(mutants)} mutants: {dict(counts.most_common())}")
    missed = counts["survived"] + counts["crashed"]
    print(f"caught {caught} of {caught + missed} that change a meaning")


def _some(users: list[User], choices: random.Random) -> list[User]:
    return choices.sample(users, min(len(users), _MOST_USERS))


if __name__ == "__main__":
    main()
