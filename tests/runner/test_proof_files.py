import json
import random
import tomllib
from pathlib import Path

import pytest

from smtsem.core import files
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.proof import Proof
from smtsem.proof_files import reader, sides
from smtsem.proof_files.document import parse_document
from smtsem.proof_files.finding import ProofFile, find_files, read_file

GOOD = """[[proof]]
name = "good"
target = "gfx942"
before.asm = "s_nop 0"
after.asm = "s_nop 1"
"""
RICH = '''# [[proof]] in a comment
[[proof]]
name = "a \\"quoted\\" # name"
target = 'gfx942'
scratch = [
  "v2", # a comment with a " and a ]
  'v3',
]
each = { n = "0..0xf", "d" = ["v0", 1, 0.5] }
mode = { denormals = "flush" }
before = { asm = "first\\n  second\\\\n\\u000athird" }
[proof.after]
asm = """
one \\
   continued
two\\nthree
"""

[[proof]]
program . "pseudocode" = \'\'\'
it's
[[proof]]
\'\'\'
ensure = ["v0 == 1"]
[proof.each]
k = [1, 2]
'''


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "p.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(ProofFile(path, named=True))

    return read


def text_at(text, position):
    return text.split("\n")[position.line - 1][position.column - 1 :]


def test_every_line_of_inline_code_has_its_true_position(read):
    first, second = read(RICH)
    sources = [first.before.source, first.after.source, second.after.source]
    sources += [*first.scratch, *second.ensure]
    for source in sources:
        for number, line in enumerate(source.text.splitlines(), 1):
            assert text_at(RICH, source.position(number)).startswith(line[:4])
    assert text_at(RICH, first.before.source.position(2, 3)).startswith("second")
    assert (first.position.line, second.position.line) == (2, 19)


def test_values_are_read(read):
    first, second = read(RICH)
    assert first.each == {"n": range(16), "d": ("v0", 1, "0.5")}
    assert not first.mode.keeps_input_denormals(32)
    assert (second.name, second.before, second.each) == ("p-2", None, {"k": (1, 2)})


@pytest.mark.parametrize(
    ("line", "pointed_at", "message"),
    [
        ('scrach = ["v0"]', "scrach", "did you mean 'scratch'?"),
        ('after.taget = "gfx900"', "taget", "did you mean 'target'?"),
        ('after.target = "gfx924"', '"gfx924', "unknown target"),
        ('after.file = "x.s"', "file", "both asm and file"),
        ('expect = "refute"', '"refute', "did you mean 'refuted'?"),
        ("wave = 48", "48", "32 or 64"),
        ("errata = 0", "0", "true or false"),
        ("unroll = true", "true", "an integer"),
        ('assume = ["exec == 1", 2]', "2", "a string"),
        ("each.n = []", "[]", "nothing would be proved"),
        ('each.n = "3..1"', '"3', "nothing would be proved"),
        ('each.n = "0..0xffffffffffffffffff"', '"0', "limit"),
        ('each.n = "v0"', '"v0', "a list, or a range"),
        ('ensure = ["1"]', "ensure", "cannot be used together"),
        ('outputs = ["v0"]\nscratch = []', "scratch", "cannot be used together"),
        ('before.labels = ["a"]', "[", "two labels"),
    ],
)
def test_a_bad_proof_is_pointed_at_and_the_rest_are_read(read, line, pointed_at, message):
    text = f"{GOOD}{line}\n{GOOD}"
    bad, good = read(text)
    assert (bad.name, bad.verdict) == ("good", "error")
    assert message in bad.reason
    assert text_at(text, bad.position).startswith(pointed_at)
    assert isinstance(good, Proof)


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("", 1, "no [[proof]]"),
        (GOOD.replace("[[proof]]", "[proof]"), 1, "double brackets"),
        (GOOD.replace("[[proof]]", "\n[[proofs]]"), 2, "did you mean 'proof'"),
        (GOOD + "wave = \n", 6, "not valid TOML"),
        (GOOD + "x = " + "[" * 100_000, 6, "nested more than"),
        (GOOD + "x" + ".x" * 100_000 + " = 1", 6, "nested more than"),
        (GOOD + "x = " + "{a=" * 100_000, 6, "nested more than"),
        (GOOD + "wave = " + "9" * 5000, 1, "not valid TOML"),
        (GOOD + " " * (16 << 20), 1, "larger than the limit"),
        (GOOD.encode("utf-16"), 1, "UTF-8"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_one_error(read, content, line, message):
    (result,) = read(content)
    assert (result.verdict, result.position.line) == ("error", line)
    assert message in result.reason


def test_listed_combinations_are_limited(read):
    lists = "".join(f"each.n{i} = {list(range(20))}\n" for i in range(6))
    assert "limit" in read(GOOD + lists)[0].reason


def test_the_number_of_values_is_limited(read, monkeypatch):
    monkeypatch.setattr("smtsem.proof_files.document.VALUES_LIMIT", 10)
    assert "more than 10 values" in read(f"{GOOD}each.n = {list(range(10))}")[0].reason


def test_file_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(files, "SIZE_LIMIT", 20)
    assert "larger than the limit" in read(GOOD)[0].reason


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read(b"\xef\xbb\xbf" + RICH.replace("\n", "\r\n").encode()) == read(RICH)


def test_a_side_file_is_relative_to_the_proof_file(read, tmp_path):
    text = GOOD.replace('after.asm = "s_nop 1"', 'after.file = "code.S"')
    (missing,) = read(text)
    assert (missing.verdict, missing.position.line) == ("error", 5)
    (tmp_path / "code.S").write_text("s_nop 2\n")
    assert read(text)[0].after.source == Source("s_nop 2\n", Position(str(tmp_path / "code.S")))


def test_a_folder_passes_over_other_toml_but_not_a_mistyped_proof_file(tmp_path):
    (tmp_path / ".hidden").mkdir()
    contents = {
        "pyproject.toml": '[project]\nname = "proof"\n',
        "b.toml": GOOD,
        "a.toml": GOOD.replace("[[proof]]", "[[prof]]"),
        ".hidden/c.toml": GOOD,
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    found = find_files([tmp_path, tmp_path / "b.toml"])
    assert [file.path.name for file in found] == ["a.toml", "b.toml"]


def test_damaged_files_give_proofs_or_errors_and_positions_for_all_values(tmp_path):
    draw = random.Random(1)
    pieces = [*"[]{}=,.\"'#\n\\ 1x", '"""', "'''", "[[proof]]\n", "true", "1979-05-27 07:32:00"]
    valid = 0
    for _ in range(1500):
        text = RICH
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(text))
            text = text[:at] + draw.choice(["", *pieces]) + text[at + draw.randint(0, 3) :]
        try:
            pending = [parse_document(Source(text))]
            reader.proofs_in_toml(Source(text), tmp_path)
        except InputError:
            continue
        valid += 1
        for value in pending:
            if isinstance(value.data, str):
                assert text_at(text, value.position)[0] in "\"'"
            elif isinstance(value.data, dict | list):
                keys = value.data if isinstance(value.data, dict) else range(len(value.data))
                pending += [value[key] for key in keys]
    assert valid > 100


def test_the_schema_agrees_with_the_reader(read):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(Path(reader.__file__).with_name("schema.json").read_text())
    assert set(schema["definitions"]["proof"]["properties"]) == set(reader.PROOF_KEYS)
    assert set(schema["definitions"]["side"]["properties"]) == set(sides.SIDE_KEYS)
    validator = jsonschema.Draft7Validator(schema)
    extras = ["", "wave = 48", "waits = false", "each.n = []", 'each.n = "-1..0x3"', "x = 1"]
    extras += ['ensure = ["1"]', 'after.ptx = ""', "scratch = []\noutputs = []", "unroll = 0"]
    for text in [RICH, *(GOOD + extra for extra in extras)]:
        accepted = all(isinstance(proof, Proof) for proof in read(text))
        assert validator.is_valid(tomllib.loads(text)) == accepted, text
    for path in (Path(__file__).parents[2] / "proofs").rglob("*.toml"):
        validator.validate(tomllib.loads(path.read_text()))
