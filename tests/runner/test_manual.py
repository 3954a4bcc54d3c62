"""Runs the examples in the README and the pages on proof files, commands, the API and CI."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from runner.samples import proof, write

from smtsem.cli import COMMANDS
from smtsem.proof_files.reader import PROOF_KEYS
from smtsem.proof_files.sides import SIDE_KEYS, SUFFIXES

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def test_the_proof_files(cli, tmp_path):
    assert cli("prove", write(tmp_path, *blocks("proof-files.md", "toml"))).status == 0


def test_every_key_suffix_and_command_is_described():
    for word in (*PROOF_KEYS, *SIDE_KEYS, *SUFFIXES):
        assert f"`{word}" in page("proof-files.md")
    for command in COMMANDS:
        assert f"`{command}`" in page("commands.md")


@pytest.mark.parametrize("name", ["commands.md", "../README.md"])
def test_the_console_sessions(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for step in "".join(blocks(name, "console")).split("$ ")[1:]:
        line, _, shown = step.partition("\n")
        program, *arguments = shlex.split(line)
        if program == "cat":
            Path(arguments[0]).write_text(shown)
        else:
            printed, wanted = cli(*arguments).out, re.sub(r"\d+\.\d+ s", "... s", shown)
            assert doctest.OutputChecker().check_output(wanted, printed, doctest.ELLIPSIS), printed


def test_the_python_examples():
    names = {}
    exec("".join(blocks("api.md", "python")), names)
    assert names["result"].verdict == "error"


def test_the_command_of_the_workflow(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("proofs").mkdir()
    write(Path("proofs"), proof("first"), proof("second"))
    (command,) = re.findall("run: smtsem (.*)", page("examples/proofs.yml"))
    assert cli(*command.replace("${{ matrix.shard }}", "2").split()).status == 0
    assert "second" in Path("report.xml").read_text() and Path("report.html").exists()


def test_the_schema_can_be_printed(cli):
    assert '"title": "smtsem proof file"' in cli("--schema").out


def test_every_page_is_listed_and_every_link_leads_somewhere():
    pages = [DOCS.parent / "README.md", *DOCS.glob("*.md")]
    links = {
        (path.parent / target).resolve()
        for path in pages
        for target in re.findall(r"\]\((?!http|#)([\w./-]+)[^)]*\)", page(path))
    }
    assert [link for link in links if not link.exists()] == []
    assert [path for path in pages[1:] if f"(docs/{path.name})" not in page(pages[0])] == []
