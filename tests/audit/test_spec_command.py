import json
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs" / "coverage.md"


def test_a_definition_comes_with_its_functions_and_errata(cli):
    out = cli("spec", "V_SUBREV_U32_dpp", "--target", "gfx950").out
    assert "D0 = sub_clamped(S1, S0, CLAMP)" in out
    assert "function sub_clamped" in out
    assert "rule dpp-second-source" in out
    assert "Source:" in out


def test_each_meaning_of_a_name_is_shown_with_its_targets(cli):
    versions = json.loads(cli("spec", "v_add_u32", "--json", "-").out)["definitions"]
    assert versions[0]["targets"] == ["gfx803"]
    assert "D1: mask" in versions[0]["text"]
    assert "gfx950" in versions[1]["targets"]


def test_the_place_is_the_line_of_the_header(cli):
    [version] = json.loads(cli("spec", "v_addc_co_u32", "--json").out)["definitions"]
    file, line = version["at"].split(":")
    text = (DOCS.parent.parent / file).read_text(encoding="utf-8")
    assert text.splitlines()[int(line) - 1].startswith("instruction v_addc_u32")


def test_a_rule_that_a_verdict_lists_can_be_looked_up(cli):
    assert "not\n  documented" in cli("spec", "swap-inactive-partner").out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["v_prem_b32"], 2, "did you mean 'v_perm_b32'"),
        (["v_permlane64_b32", "--target", "gfx942"], 2, "there is no v_permlane64_b32 on gfx942"),
        (["s_getpc_b64"], 3, "has no definition"),
        ([], 2, "give either a name"),
    ],
)
def test_refusals(cli, arguments, status, message):
    ran = cli("spec", *arguments)
    assert ran.status == status
    assert message in ran.err


def test_coverage_is_high_and_names_what_is_missing(cli):
    targets = json.loads(cli("spec", "--coverage", "--json", "-").out)["coverage"]
    assert len(targets) == 11
    for each in targets:
        assert each["percent"] >= 95
        assert "s_getpc_b64" in each["missing"]
        assert each["defined"] + len(each["missing"]) == each["total"]


def test_the_docs_show_the_coverage_of_today(cli):
    assert cli("spec", "--coverage").out in DOCS.read_text(encoding="utf-8")
