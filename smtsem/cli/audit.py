"""`smtsem audit`: proves the definitions in `specs/` against AMD's pseudocode."""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from smtsem.audit.compare import Finding
from smtsem.audit.manuals import PACKAGED, Manual, packaged_manual, pasted_manual
from smtsem.audit.run import audit, selected
from smtsem.cli.options import add_solver_arguments, positive_integer, settings_from, split_list
from smtsem.cli.output import add_json_argument, write_json
from smtsem.core.errors import InputError
from smtsem.core.files import read_source
from smtsem.core.results import StateJson
from smtsem.core.targets import target_named
from smtsem.reports.text import columns, number_ranges, one_line
from smtsem.runner.pool import Pool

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
        help=f"whose manual it is (default without FILE: {','.join(PACKAGED)})",
    )
    parser.add_argument("-k", metavar="TEXT", help="only mnemonics that contain TEXT")
    parser.add_argument(
        "-j", "--jobs", type=positive_integer, metavar="N", help="workers (default: all cores)"
    )
    add_solver_arguments(parser)
    add_json_argument(parser)
    parser.add_argument("-q", "--quiet", action="store_true", help="show only what is not equal")


def run(args: argparse.Namespace) -> int:
    chosen = list(selected(_manuals(args), args.k))
    if not (args.files or args.k):
        # The LDS permutes are no ALU instructions, and the solver takes minutes over them.
        chosen = [(name, manual) for name, manual in chosen if not name.startswith("ds_")]
    if not chosen:
        raise InputError("no instruction was selected")
    findings = []
    with closing(Pool(args.jobs, fork=True)) as pool:
        for finding in audit(chosen, settings_from(args), pool):
            findings.append(finding)
            if args.json != "-" and not (args.quiet and finding.verdict == "equal"):
                print(*_lines(finding), sep="\n", flush=True)
    if args.json != "-":
        print("", *_summary(findings), sep="\n")
    if args.json:
        write_json(args.json, {"results": [asdict(f) | {"ok": f.ok} for f in findings]})
    if any(each.verdict == "different" and not each.ok for each in findings):
        return 1
    # A whole manual always holds instructions that are not modelled, such as s_setreg_b32.
    owed = findings if args.files or args.k else [f for f in findings if f.was_compared]
    return 0 if all(each.ok for each in owed) else 3


def _manuals(args: argparse.Namespace) -> list[Manual]:
    if args.files and not args.target:
        raise InputError("say whose manual this is, as in --target gfx950")
    targets = [target_named(name) for name in args.target or PACKAGED]
    if not args.files:
        return [packaged_manual(target) for target in targets]
    return [pasted_manual(read_source(path), target) for path in args.files for target in targets]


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
