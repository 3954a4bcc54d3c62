"""`smtsem spec`: shows a definition with its errata, or the coverage of each target."""

import argparse
from typing import Any

from smtsem.audit.coverage import ALU, GROUPS, coverage
from smtsem.audit.explain import Version, versions_of
from smtsem.cli.options import split_list
from smtsem.cli.output import add_json_argument, write_json
from smtsem.core.errors import InputError
from smtsem.core.targets import TARGETS, target_named
from smtsem.pseudocode.library import Definition
from smtsem.reports.text import columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a mnemonic, or a function or rule of specs/"
    )
    parser.add_argument(
        "--target", type=split_list, action="extend", help="processors (default: all)"
    )
    parser.add_argument(
        "--coverage",
        action="store_true",
        help="count the mnemonics that are defined; with --target, name those that are not",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.names) == args.coverage:
        raise InputError("give either a name, such as v_perm_b32, or --coverage")
    targets = [target_named(name) for name in args.target or TARGETS]
    data: dict[str, Any]
    if args.coverage:
        data = {"coverage": [_coverage_json(target) for target in targets]}
        text = _coverage_text(data["coverage"], names_missing=bool(args.target))
    else:
        versions = [each for name in args.names for each in versions_of(name, targets)]
        data = {"definitions": [_version_json(each) for each in versions]}
        text = "\n\n".join(map(_version_text, versions))
    if args.json != "-":
        print(text)
    if args.json:
        write_json(args.json, data)
    return 0


def _version_text(version: Version) -> str:
    heading = f"// {version.name} on {' '.join(version.targets)}\n"
    blocks = (version.definition, *version.functions, *version.rules)
    return heading + "\n\n".join(f"// {_place(block)}\n{block}" for block in blocks)


def _version_json(version: Version) -> dict[str, Any]:
    return {
        **_block_json(version.definition),
        "name": version.name,
        "targets": version.targets,
        "functions": [_block_json(each) for each in version.functions],
        "rules": [_block_json(each) | {"kind": each.traits[0]} for each in version.rules],
    }


def _block_json(block: Definition) -> dict[str, Any]:
    return {"name": block.names[0][0], "kind": block.kind, "at": _place(block), "text": str(block)}


def _place(block: Definition) -> str:
    start = block.source.start
    return f"{start.file}:{start.line - 1 - block.header.count(chr(10))}"


def _coverage_json(target: str) -> dict[str, Any]:
    def counts(*groups: str) -> dict[str, Any]:
        found = coverage(target, *groups)
        return {"defined": len(found.defined), "total": found.total, "missing": found.missing}

    alu = counts(*ALU)
    percent = round(100 * alu["defined"] / alu["total"], 1)
    return {"target": target, "percent": percent, **alu, "groups": {g: counts(g) for g in GROUPS}}


def _coverage_text(targets: list[dict[str, Any]], names_missing: bool) -> str:
    rows = [["target", "ALU", *GROUPS]]
    missing = []
    for each in targets:
        groups = each["groups"].values()
        fractions = [f"{group['defined']}/{group['total']}" for group in groups]
        rows.append([each["target"], f"{each['percent']}%", *fractions])
        names = " ".join(name for group in groups for name in group["missing"])
        missing.append(f"\nNot defined on {each['target']}: {names}")
    return "\n".join(columns(rows) + (missing if names_missing else []))
