"""`smtsem spec`: shows a definition with its errata, or the coverage of each target."""

import argparse
from typing import Any

from smtsem.api.definitions import coverage, spec
from smtsem.cli.options import split_list
from smtsem.cli.output import add_json_argument, emit
from smtsem.core.errors import InputError
from smtsem.reports.text import columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a mnemonic, or a function or rule of specs/"
    )
    parser.add_argument(
        "--target", type=split_list, action="extend", default=[], help="processors (default: all)"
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
    if args.coverage:
        targets = coverage(args.target)
        emit(args, {"coverage": targets}, _coverage_lines(targets, names_missing=bool(args.target)))
    else:
        versions = [each for name in args.names for each in spec(name, args.target)]
        emit(args, {"definitions": versions}, ["\n\n".join(map(_version_text, versions))])
    return 0


def _version_text(version: dict[str, Any]) -> str:
    heading = f"// {version['name']} on {' '.join(version['targets'])}\n"
    blocks = (version, *version["functions"], *version["rules"])
    return heading + "\n\n".join(f"// {block['at']}\n{block['text']}" for block in blocks)


def _coverage_lines(targets: list[dict[str, Any]], names_missing: bool) -> list[str]:
    rows = [["target", "ALU", *targets[0]["groups"]]]
    missing = []
    for each in targets:
        groups = each["groups"].values()
        fractions = [f"{group['defined']}/{group['total']}" for group in groups]
        rows.append([each["target"], f"{each['percent']}%", *fractions])
        names = " ".join(name for group in groups for name in group["missing"])
        missing.append(f"\nNot defined on {each['target']}: {names}")
    return columns(rows) + (missing if names_missing else [])
