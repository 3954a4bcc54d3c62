import pytest

CASES = ["lanes", "claims", "traps", "speed", "field", "memory", "ptx"]


@pytest.mark.parametrize("name", CASES)
def test_each_case_gets_its_expected_verdict(shared, cli, name):
    ran = cli("prove", shared / "cases" / f"{name}.toml", "--json", "-")
    assert [(r["name"], r["verdict"], r["reason"]) for r in ran.results if not r["ok"]] == []
    assert ran.status == 0
