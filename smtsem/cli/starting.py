"""What `run` and `lanes` share: a file of code, and the state that it starts from."""

import argparse
from dataclasses import replace
from pathlib import Path

from smtsem.api.emulation import Emulation
from smtsem.cli.options import add_limit_arguments, add_machine_arguments, assignment, split_list
from smtsem.cli.output import add_json_argument
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.files import read_source
from smtsem.core.results import StateJson
from smtsem.proof_files.sides import side_from_file
from smtsem.proof_files.vectors import parse_json


def add_starting_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="code in any language of a side")
    add_machine_arguments(parser)
    parser.add_argument("--function", metavar="NAME", help="the symbol to take from the file")
    parser.add_argument("--state", metavar="JSON", help="the entry state: a file, or {...} itself")
    parser.add_argument(
        "--set",
        action="append",
        type=assignment,
        default=[],
        metavar="REG=VALUE",
        help="one value, a list from lane 0, or `lane` for each lane's number",
    )
    add_limit_arguments(parser, "the run")
    add_json_argument(parser)


def emulation_from(args: argparse.Namespace) -> Emulation:
    state, position = _given_state(args.state)
    if args.mode is not None:
        state["mode"] = args.mode
    side = replace(side_from_file(args.file), function=args.function)
    overrides = {name: split_list(text) if "," in text else text for name, text in args.set}
    return Emulation(side, state, args.target, args.wave, args.errata, position, overrides)


def _given_state(argument: str | None) -> tuple[StateJson, Position | None]:
    if argument is None:
        return {}, None
    is_inline = argument.lstrip().startswith("{")
    source = Source(argument, Position("<state>")) if is_inline else read_source(Path(argument))
    state = parse_json(source)
    if not isinstance(state, dict):
        raise InputError('expected a state, such as {"exec": "0x1", "v0": [1, 2]}', source.start)
    return state, source.start
