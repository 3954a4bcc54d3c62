"""`smtsem audit`: proves the definitions in `specs/` against AMD's pseudocode."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from smtsem.api.auditing import findings_for
from smtsem.audit.compare import Finding
from smtsem.audit.manuals import PACKAGED
from smtsem.cli import INTERRUPTED
from smtsem.cli.options import add_jobs_argument, add_solver_arguments, open_session, split_list
from smtsem.cli.output import add_json_argument, emit
from smtsem.core.results import StateJson
from smtsem.reports.text import columns, number_ranges, one_line

_VERDICTS = ("equal", "erratum", "different", "unknown", "not readable", "not defined")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="pseudocode pasted from a manual, each under its mnemonic (default: tinygrad's copy)",
    )
    parser.add_argument(
        "--target",
        type=split_list,
        action="extend",
        default=[],
        help=f"whose manual it is (default without FILE: {','.join(PACKAGED)})",
    )
    parser.add_argument("-k", default="", metavar="TEXT", help="only mnemonics that contain TEXT")
    add_jobs_argument(parser)
    add_solver_arguments(parser, "one comparison")
    add_json_argument(parser)
    parser.add_argument("-q", "--quiet", action="store_true", help="show only what is not equal")


def run(args: argparse.Namespace) -> int:
    findings, interrupted = [], False
    with open_session(args) as session:
        try:
            for finding in findings_for(args.files, args.target, args.k, session):
                findings.append(finding)
                if args.json != "-" and not (args.quiet and finding.verdict == "equal"):
                    print(*_lines(finding), sep="\n", flush=True)
        except KeyboardInterrupt:
            interrupted = True
    results = [asdict(finding) | {"ok": finding.ok} for finding in findings]
    emit(args, {"results": results}, ["", *_summary(findings)])
    if interrupted:
        return INTERRUPTED
    if any(each.verdict == "different" and not each.ok for each in findings):
        return 1
    # A whole manual always holds instructions that are not modelled, such as s_setreg_b32.
    owed = findings if args.files or args.k else [f for f in findings if f.was_compared]
    return 0 if all(each.ok for each in owed) else 3


def _label(finding: Finding) -> str:
    return "erratum" if finding.errata else finding.verdict


def _lines(finding: Finding) -> Iterator[str]:
    reason = "; ".join(filter(None, [finding.reason, *finding.errata]))
    yield f"{_label(finding):13}{finding.target:9}{finding.name}  {one_line(reason)}".rstrip()
    if finding.verdict == "different":
        for label in ("input", "ours", "manual"):
            yield f"    {label:8}{_values(getattr(finding, label))}"


def _summary(findings: list[Finding]) -> list[str]:
    rows = [["target", *_VERDICTS, "read"]]
    for target in dict.fromkeys(finding.target for finding in findings):
        mine = [finding for finding in findings if finding.target == target]
        counts, read = Counter(map(_label, mine)), sum(each.was_compared for each in mine)
        rows.append([target, *[str(counts[each]) for each in _VERDICTS], f"{read / len(mine):.1%}"])
    return columns(rows)


def _values(state: StateJson) -> str:
    return ", ".join(f"{name} = {_value(value)}" for name, value in state.items())


def _value(value: object) -> str:
    if not isinstance(value, list):
        return str(value)
    lanes = {each: [i for i, held in enumerate(value) if held == each] for each in value}
    parts = [f"{each} in lane {number_ranges(at)}" for each, at in lanes.items() if each != "0x0"]
    return f"[{'; '.join(parts)}]"
