"""A slice of the campaign, and that its judge does catch a prover that is wrong."""

from collections import Counter

from smtsem.prover.search import Search
from soundness import campaign
from soundness.campaign import try_pair

TIMEOUT = 1.0


def test_no_verdict_is_contradicted():
    outcomes = [try_pair(number, TIMEOUT) for number in range(300)]
    assert [f"{each.number}: {each.fault}\n{each.text}" for each in outcomes if each.fault] == []
    verdicts = Counter(each.verdict for each in outcomes)
    assert verdicts["proved"] > 120 and verdicts["refuted"] > 60


def test_a_prover_that_only_samples_is_caught(monkeypatch):
    monkeypatch.setattr(Search, "run", lambda self, boundary: self.trials.at_random())
    monkeypatch.setattr("smtsem.prover.prover.constants_in", lambda nodes: [], raising=False)
    monkeypatch.setattr("smtsem.prover.trials.constants_in", lambda nodes: [], raising=False)
    monkeypatch.setattr(campaign, "_PLAIN_SHARE", 0)
    assert any(" is wrong in wave " in try_pair(number, TIMEOUT).fault for number in range(200))


def test_a_counterexample_without_its_inputs_is_caught(monkeypatch):
    monkeypatch.setattr("smtsem.claims.counterexample._is_set", lambda location, values: False)
    assert any("counterexample" in try_pair(number, TIMEOUT).fault for number in range(40))
