import pytest
from waits import campaign
from waits.corpus import compiled, module

from smtsem.core.tools import find_tool

needs_llvm = pytest.mark.skipif(not find_tool("llc"), reason="needs LLVM's tools")
EARLY = "ds_read_b32 v2, v0\n  v_mov_b32 v1, v2\n"


@pytest.fixture
def waits(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "code.s").write_text(text)
        return cli("waits", tmp_path / "code.s", *options, "--json", "-")

    return run


def test_a_finding_fails_the_run_and_names_its_line(waits):
    ran = waits(EARLY, "--target", "gfx942")
    (result,) = ran.results
    assert (ran.status, result["verdict"], result["kind"]) == (1, "refuted", "wait")
    assert "(line 1)" in result["reason"] and "(line 2)" in result["reason"]


def test_each_function_is_checked_for_the_target_that_the_file_names(waits):
    text = (
        '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
        f"good:\n s_endpgm\nbad:\n{EARLY} s_setpc_b64 s[30:31]\n"
    )
    verdicts = [(each["name"], each["verdict"]) for each in waits(text).results]
    assert verdicts == [("good", "proved"), ("bad", "refuted")]
    assert waits(text, "--function", "good").status == 0


@pytest.mark.parametrize(
    ("text", "options", "status", "words"),
    [
        (EARLY, (), 2, "--target"),
        ("; nothing\n", ("--target", "gfx942"), 2, "no instructions"),
        ("My kernel\ns_nop 0\n", ("--target", "gfx942"), 2, "code.s:1:"),
        ("s_nop 0\nv_mov_b32 v0, v999\n", ("--target", "gfx942"), 2, "code.s:2:15"),
        ("s_branch nowhere\n", ("--target", "gfx942"), 2, "nowhere"),
        ("lds_param_load v0, attr0.x\n", ("--target", "gfx1100"), 3, "not modelled"),
    ],
)
def test_what_cannot_be_checked_says_why(waits, text, options, status, words):
    ran = waits(text, *options)
    assert ran.status == status
    assert words in ran.results[0]["reason"]


def test_the_listing_of_the_report_is_clean(cli, shared):
    assert cli("waits", shared / "seeds" / "prmt-listing.s", "--target", "gfx1100").status == 0


@needs_llvm
@pytest.mark.parametrize("target", campaign.TARGETS)
def test_compiled_code_is_clean_and_misses_each_needed_wait(target):
    assembly = compiled(module(target, range(7, 12), provable=False), target)
    counts = campaign.check_waits_of(assembly, target, pytest.fail)
    assert counts["functions"] == 5 and counts["reported"] > 15


@needs_llvm
@pytest.mark.parametrize("target", campaign.TARGETS)
def test_text_object_and_disassembly_are_proved_equal(target, tmp_path):
    counts = campaign.check_forms_of(module(target, range(2)), target, tmp_path, pytest.fail)
    assert counts == {"forms proved": 4}
