import pytest

from smtsem.pseudocode import library, stored


@pytest.fixture
def body(tmp_path, monkeypatch):
    """Writes a definition, and gives its body as a new process would find it."""
    (tmp_path / "specs").mkdir()
    monkeypatch.setattr(stored, "table_folder", lambda: tmp_path)

    def found(expression):
        (tmp_path / "specs" / "a.isa").write_text(f"function f(x)\n  return {expression}\nend\n")
        fresh = library.Library(tmp_path / "specs")
        fresh.load_parsed()
        return fresh.find("function", "f", "gfx942").body

    return found


def test_a_stored_body_is_not_parsed_again(body, monkeypatch):
    first = body("x + 1")
    monkeypatch.setattr(library, "parse", None)
    assert body("x + 1") == first


def test_an_edited_body_is_parsed_afresh(body):
    assert body("x + 1") != body("x + 2")


def test_damage_anywhere_is_a_miss(body, tmp_path):
    first = body("x + 1")
    (path,) = tmp_path.glob("definitions-*")
    whole = path.read_bytes()
    for place in range(0, len(whole), 23):
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            path.write_bytes(damaged)
            assert body("x + 1") == first


def test_a_folder_that_cannot_be_written_changes_nothing(body, tmp_path, monkeypatch):
    first = body("x + 1")
    monkeypatch.setattr(stored, "table_folder", lambda: tmp_path / "specs" / "a.isa")
    assert body("x + 1") == first
