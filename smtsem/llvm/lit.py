"""A lit test as proofs: one for each function and check prefix."""

from collections import Counter
from typing import Literal

from smtsem.core.errors import SmtsemError, Source, Unsupported
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result, stopped
from smtsem.llvm.check_lines import Checks
from smtsem.llvm.layouts import check_layout
from smtsem.llvm.outline import outline_of
from smtsem.llvm.run_lines import Run, optimised, runs_in


def lit_proofs(
    source: Source, opt: str | None, expect: Literal["proved", "refuted"]
) -> list[Proof | Result]:
    runs = [run for run in runs_in(source) if run.prefixes]
    outline, file = outline_of(source), source.start.file
    checks = Checks(outline, {prefix for run in runs for prefix in run.prefixes})
    found: list[Proof | Result] = []
    outputs: dict[Run, Source | None] = {}
    for run in runs:
        try:
            if not run.is_opt:
                message = "a RUN line that is not `opt | FileCheck`; `smtsem validate` checks llc"
                raise Unsupported(message, run.position)
            outputs[run] = optimised(run, source, opt) if opt else None
        except SmtsemError as error:
            found.append(stopped(run.prefixes[-1], file, error, expect))
    for name in outline.spans:
        # CHECK lines that two runs share on one machine are one claim.
        claims = {
            (checks.prefix_for(name, run.prefixes), run.target, run.wave, output): run
            for run, output in outputs.items()
        }
        uses = Counter(prefix for prefix, *_ in claims)
        for (prefix, target, wave, output), run in claims.items():
            title = f"{name}:{prefix}" + (f":line{run.position.line}" if uses[prefix] > 1 else "")
            try:
                after = (
                    outline_of(output).only(outline_of(output).choose(name))
                    if output
                    else checks.module(name, prefix)
                )
                layout, triple = "".join(run.option("data-layout")), "".join(run.option("mtriple"))
                if layout or triple:
                    texts = outline.text(name) + outline_of(after).text(name)
                    check_layout(layout, triple, texts, run.position)
            except SmtsemError as error:
                error.position = error.position or outline.position(name)
                found.append(stopped(title, file, error, expect))
                continue
            before = Side("llvm", outline.only(name), function=name)
            found.append(
                Proof(
                    title,
                    outline.position(name),
                    Side("llvm", after, function=name),
                    before,
                    target=target,
                    wave=wave,
                    expect=expect,
                )
            )
    return found
