"""The proofs that a `.ll` file states."""

import re
from pathlib import Path
from typing import Literal

from smtsem.core.errors import InputError, SmtsemError, Source, suggestion
from smtsem.core.files import read_source
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result, stopped
from smtsem.llvm.lit import lit_proofs
from smtsem.llvm.outline import outline_of
from smtsem.llvm.run_lines import runs_in

_HALF = re.compile(r"(src|tgt)((?:[_.\d].*)?)")
_EXPECT = re.compile(r"^[ \t]*;+[ \t]*expect[ \t]*:[ \t]*(\w*)", re.MULTILINE | re.IGNORECASE)


def expectation(source: Source) -> Literal["proved", "refuted"]:
    found = _EXPECT.search(source.text)
    word = found[1].lower() if found else "proved"
    if found and word not in ("proved", "refuted"):
        position = source.position(source.text.count("\n", 0, found.end()) + 1)
        hint = suggestion(word, ("proved", "refuted"))
        raise InputError(f"expect is proved or refuted, not {word!r}{hint}", position)
    return "refuted" if word == "refuted" else "proved"


def proofs_in(path: Path, opt: str | None = None) -> list[Proof | Result]:
    """Those of its pairs, or else of the lit test that it is. It may be neither."""
    try:
        source = read_source(path)
        expect = expectation(source)
        return _pairs(source, path.stem, expect) or lit_proofs(source, opt, expect)
    except SmtsemError as error:
        return [stopped(path.stem, str(path), error, "proved")]


def _pairs(source: Source, stem: str, expect: Literal["proved", "refuted"]) -> list[Proof | Result]:
    """`@src` goes with `@tgt`, and `@src_one` with `@tgt_one`."""
    outline = outline_of(source)
    suffixes = [n[3:] for n in outline.spans if n[:3] == "src" and f"tgt{n[3:]}" in outline.spans]
    runs = [run for run in runs_in(source) if run.target or run.wave] if suffixes else []
    proofs: list[Proof | Result] = [
        Proof(
            f"{stem}:{suffix.lstrip('_.')}" if suffix else stem,
            outline.position(f"src{suffix}"),
            after=Side("llvm", outline.only(f"tgt{suffix}"), function=f"tgt{suffix}"),
            before=Side("llvm", outline.only(f"src{suffix}"), function=f"src{suffix}"),
            target=runs[0].target if runs else None,
            wave=runs[0].wave if runs else None,
            expect=expect,
        )
        for suffix in suffixes
    ]
    for name in outline.spans if suffixes else ():
        half = _HALF.fullmatch(name)
        if half and half[2] not in suffixes:
            other = "tgt" if half[1] == "src" else "src"
            error = InputError(f"@{name} has no @{other}{half[2]}", outline.position(name))
            proofs.append(stopped(f"{stem}:{name}", source.start.file, error, expect))
    return proofs
