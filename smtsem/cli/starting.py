"""What `run` and `lanes` share: a file of code, and the state that it starts from."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from smtsem.cli.options import add_machine_arguments, assignment, split_list
from smtsem.cli.output import add_json_argument, write_json
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.files import read_source
from smtsem.core.locations import Location
from smtsem.core.obligation import Obligation
from smtsem.core.results import StateJson
from smtsem.emulator.arrays import Array
from smtsem.proof_files.sides import side_from_file
from smtsem.proof_files.vectors import parse_json
from smtsem.reports.text import printable
from smtsem.tracing.inputs import inputs_for, read_alone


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
    add_json_argument(parser)


def start(args: argparse.Namespace) -> tuple[Obligation, dict[Location, Array]]:
    state, position = _given_state(args.state)
    if args.mode is not None:
        state["mode"] = args.mode
    side = replace(side_from_file(args.file), function=args.function)
    read = read_alone(side, state, args.target, args.wave, args.errata is not False)
    inputs_for(read, state, position=position)  # so that a fault in the file names the file
    flags = {name: _flag_value(text, read.wave) for name, text in args.set}
    return read, inputs_for(read, state | flags)


def _given_state(argument: str | None) -> tuple[StateJson, Position | None]:
    if argument is None:
        return {}, None
    is_inline = argument.lstrip().startswith("{")
    source = Source(argument, Position("<state>")) if is_inline else read_source(Path(argument))
    state = parse_json(source)
    if not isinstance(state, dict):
        raise InputError('expected a state, such as {"exec": "0x1", "v0": [1, 2]}', source.start)
    return state, source.start


def _flag_value(text: str, wave: int) -> object:
    if text == "lane":
        return list(range(wave))
    return split_list(text) if "," in text else text


def emit(args: argparse.Namespace, document: dict[str, Any], lines: Iterable[str]) -> int:
    """Prints the text, writes the JSON, and gives the exit status."""
    if args.json != "-":
        for line in lines:
            print(printable(line))
    if args.json:
        write_json(args.json, document)
    return 0
