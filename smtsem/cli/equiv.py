"""`smtsem equiv`: one claim from two files, with the keys of a proof as flags."""

import argparse
from pathlib import Path
from typing import Any

from smtsem.cli.options import (
    add_machine_arguments,
    add_switch,
    assignment,
    assignments,
    open_session,
    plain_value,
    split_list,
)
from smtsem.cli.proving import add_proving_arguments, prove_and_report
from smtsem.core.errors import Position
from smtsem.proof_files.document import Value
from smtsem.proof_files.reader import proof_or_error

_SIDES = ("before", "after")
_SIDE_FLAGS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "TARGET"},
    "function": {"metavar": "NAME"},
    "labels": {"metavar": "FROM,TO", "type": split_list},
}
_SAME_AS_KEYS = (
    "name", "target", "wave", "mode", "assume", "scratch", "outputs", "lanes", "errata", "waits",
    "reassociate", "expect",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", help="the code to be replaced")
    parser.add_argument("after", help="the code that replaces it")
    claim = parser.add_argument_group("the claim", "These are the keys of a proof file.")
    add_machine_arguments(claim)
    listed: dict[str, Any] = {"action": "extend", "type": split_list, "metavar": "REG,..."}
    claim.add_argument("--assume", action="append", metavar="EXPR", help="true on entry")
    claim.add_argument("--scratch", **listed, help="what may differ at the end")
    claim.add_argument("--outputs", **listed, help="compare only these")
    claim.add_argument("--lanes", choices=("all", "active"), help="which lanes are compared")
    claim.add_argument(
        "--each",
        action="append",
        type=assignment,
        metavar="NAME=VALUES",
        help="for every item of a list such as v0,v1 or of a range such as 0..31",
    )
    claim.add_argument(
        "--bind",
        action="extend",
        type=assignments,
        metavar="NAME=REG,...",
        help="which register holds each name of PTX or IR",
    )
    add_switch(claim, "waits", "do not check the wait counters and wait states of AFTER")
    claim.add_argument(
        "--reassociate", action="store_const", const=True, help="float sums may be regrouped"
    )
    claim.add_argument("--expect", choices=("proved", "refuted"), help="default: proved")
    claim.add_argument("--name", help="the name of the result")
    claim.add_argument("--function", metavar="NAME", help="the symbol to take from both files")
    for side in _SIDES:
        for key, options in _SIDE_FLAGS.items():
            claim.add_argument(f"--{side}-{key}", **options, help=f"{key} of {side.upper()} alone")
    add_proving_arguments(parser)


def run(args: argparse.Namespace) -> int:
    name = f"{Path(args.before).name} -> {Path(args.after).name}"
    proof = proof_or_error(Value(_table(args), Position(args.after)), name, Path())
    with open_session(args) as session:
        return prove_and_report([proof], args, session)


def _table(args: argparse.Namespace) -> dict[str, Any]:
    """What a proof file would say."""
    flags = {name: value for name, value in vars(args).items() if value is not None}
    table = {key: flags[key] for key in _SAME_AS_KEYS if key in flags}
    table["each"] = {name: _axis(values) for name, values in args.each or ()}
    table["bind"] = dict(args.bind or ())
    for side in _SIDES:
        shared = {"function": args.function} if args.function else {}
        own = {key: flags[f"{side}_{key}"] for key in _SIDE_FLAGS if f"{side}_{key}" in flags}
        table[side] = {"file": flags[side], **shared, **own}
    return table


def _axis(values: str) -> object:
    return values if ".." in values else [plain_value(item) for item in split_list(values)]
