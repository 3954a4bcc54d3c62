"""Keeps verdicts between runs, one file for each."""

import hashlib
import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

from smtsem.core.errors import Position, Source
from smtsem.core.files import write_whole
from smtsem.core.proof import Proof
from smtsem.core.result_json import result_from_json, result_to_json
from smtsem.core.results import Result
from smtsem.core.settings import Settings
from smtsem.runner.fingerprint import fingerprint

_KEPT_VERDICTS = ("proved", "refuted")
_SECONDS_UNUSED = 14 * 24 * 3600
_VERSION_FOLDER = re.compile(r"results-[0-9a-f]{32}")


def default_folder() -> Path:
    if chosen := os.environ.get("SMTSEM_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("smtsem")


class Cache:
    """A cache that cannot be read or written only misses."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder / f"results-{fingerprint()}"
        self._settings = (settings.solver, settings.cross_check)
        try:
            os.utime(self._folder)
        except OSError:
            _remove_unused_versions(folder)

    def get(self, proof: Proof) -> Result | None:
        started = time.perf_counter()
        for key in self._keys(proof):
            with suppress(OSError, ValueError):
                checksum, _, text = (self._folder / key).read_text("utf-8").partition("\n")
                if checksum == _digest(key + text):
                    return replace(
                        result_from_json(json.loads(text)),
                        name=proof.name,
                        file=proof.position.file,
                        expect=proof.expect,
                        seconds=time.perf_counter() - started,
                        cached=True,
                    )
        return None

    def put(self, proof: Proof, result: Result) -> None:
        if result.verdict not in _KEPT_VERDICTS:
            return
        anywhere, in_place = self._keys(proof)
        names_no_place = result.verdict == "proved" and not (result.position or result.reason)
        key = anywhere if names_no_place else in_place
        text = json.dumps(result_to_json(result))
        with suppress(OSError):
            write_whole(self._folder / key, f"{_digest(key + text)}\n{text}")

    def _keys(self, proof: Proof) -> tuple[str, str]:
        """Without and with positions, so that a proved claim may move in its file."""
        places: list[object] = []
        content = _content(replace(proof, name="", expect="proved"), places)
        anywhere = _digest(ascii((self._settings, content)))
        return anywhere, _digest(ascii((anywhere, places)))


def _content(value: object, places: list[object]) -> object:
    """Every field, so that one added to Proof is part of the key. Positions go to `places`."""
    if isinstance(value, Source):
        places.append((value.start, value.line_starts))
        return value.text
    if isinstance(value, Position):
        places.append(value)
        return None
    if is_dataclass(value):
        return {field.name: _content(getattr(value, field.name), places) for field in fields(value)}
    if isinstance(value, tuple):
        return [_content(item, places) for item in value]
    return value


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=20).hexdigest()


def _remove_unused_versions(folder: Path) -> None:
    with suppress(OSError):
        for version in folder.iterdir():
            unused = time.time() - version.stat().st_mtime > _SECONDS_UNUSED
            if unused and _VERSION_FOLDER.fullmatch(version.name):
                shutil.rmtree(version)
