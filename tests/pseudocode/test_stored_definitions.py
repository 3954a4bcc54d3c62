import pytest

from smtsem.core.errors import Position, Source
from smtsem.pseudocode import parsed
from smtsem.pseudocode.syntax import parse

SOURCE = Source("D0 = S0 + 1", Position("specs/a.isa", 3))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(parsed, "table_folder", lambda: tmp_path)
    monkeypatch.setattr(parsed, "_stored", {})
    parsed.load(b"1", [SOURCE])
    parsed._stored.clear()
    return tmp_path


def test_a_stored_body_is_not_parsed_again(folder, monkeypatch):
    monkeypatch.setattr(parsed, "parse", None)
    parsed.load(b"1", [SOURCE])
    assert parsed.parsed(SOURCE) == parse(SOURCE)


def test_an_edited_body_is_parsed_afresh(folder):
    parsed.load(b"1", [])
    edited = Source("D0 = S0 + 2", SOURCE.start)
    assert parsed.parsed(edited) == parse(edited) != parse(SOURCE)


def test_damage_anywhere_is_a_miss(folder):
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    for place in range(0, len(whole), 7):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            parsed._stored.clear()
            parsed.load(b"1", [SOURCE])
            assert parsed.parsed(SOURCE) == parse(SOURCE)
