"""The benchmark's generators: each draw is proved, and its wrong twin refuted."""

from pathlib import Path
from random import Random

import pytest

from benchmarks.workloads import GENERATORS
from benchmarks.workloads.pairs import proof_file
from smtsem.claims.check import check
from smtsem.core.errors import Source
from smtsem.proof_files.reader import proofs_in_toml


@pytest.mark.parametrize("name", GENERATORS)
@pytest.mark.parametrize("wrong", [False, True])
def test_a_fresh_draw_gets_its_verdict(name, wrong):
    text = proof_file({name: GENERATORS[name](Random(name), wrong)})
    (proof,) = proofs_in_toml(Source(text), Path())
    result = check(proof)
    assert (result.verdict, result.kind) == (("refuted", "value") if wrong else ("proved", None))
