"""Flags that several commands share."""

import argparse
import math
import re
from pathlib import Path

from smtsem.core.errors import Position
from smtsem.core.settings import LONGEST_TIMEOUT, Settings
from smtsem.core.state_json import parse_integer
from smtsem.runner.pool import DEFAULT_MEMORY, Pool
from smtsem.runner.session import Session

COMMAND_LINE = Position("<command line>")


def positive_integer(text: str) -> int:
    number = parse_integer(text)
    if number is None or number < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, not {text!r}")
    return number


def seconds(text: str) -> float:
    number = float(text)
    if math.isnan(number) or number <= 0:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {text!r}")
    return min(number, LONGEST_TIMEOUT)


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


def split_list(text: str) -> list[str]:
    """At the commas that are outside brackets."""
    items = re.findall(r"(?:\[[^]]*\]|\([^)]*\)|[^,])+", text)
    return [item.strip() for item in items if item.strip()]


def assignments(text: str) -> list[tuple[str, str]]:
    return list(map(assignment, split_list(text)))


def plain_value(text: str) -> int | bool | str:
    """A word of a flag, with the type that it would have in a proof file."""
    number = parse_integer(text)
    return {"true": True, "false": False}.get(text, text) if number is None else number


def mode_value(text: str) -> object:
    if "=" not in text:
        return plain_value(text)
    return {name: plain_value(value) for name, value in assignments(text)}


def add_switch(parser: argparse._ActionsContainer, name: str, help_off: str) -> None:
    """`--no-NAME`, or `--NAME false` as in a proof file."""
    parser.add_argument(f"--no-{name}", dest=name, action="store_false", help=help_off)
    parser.add_argument(f"--{name}", type=_truth, metavar="BOOL", help="true or false")


def _truth(text: str) -> bool:
    value = plain_value(text.lower())
    if not isinstance(value, bool):
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return value


def add_machine_arguments(parser: argparse._ActionsContainer, required: bool = False) -> None:
    parser.add_argument("--target", required=required, help="a processor, such as gfx942")
    parser.add_argument("--wave", type=int, choices=(32, 64), help="default: the target's")
    parser.add_argument("--mode", type=mode_value, help="the float mode: bits, or FIELD=VALUE,...")
    add_switch(parser, "errata", "follow AMD's manual even where silicon is known to differ")


def add_limit_arguments(parser: argparse._ActionsContainer, timed: str) -> None:
    """`timed` is what the timeout is for."""
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=Settings.timeout,
        metavar="SECONDS",
        help=f"for {timed} (default: %(default)g)",
    )
    parser.add_argument(
        "--memory",
        type=positive_integer,
        default=DEFAULT_MEMORY,
        metavar="MIB",
        help="the cap for one worker (default: %(default)s)",
    )


def add_solver_arguments(parser: argparse._ActionsContainer, timed: str) -> None:
    add_limit_arguments(parser, timed)
    parser.add_argument("--solver", choices=("z3", "bitwuzla"), default="z3", help="default: z3")
    parser.add_argument(
        "--cross-check", action="store_true", help="have both solvers answer each query"
    )
    parser.add_argument("--emit-smt2", type=Path, metavar="DIR", help="write each query there")


def add_jobs_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "-j", "--jobs", type=positive_integer, metavar="N", help="workers (default: all cores)"
    )


def open_session(args: argparse.Namespace) -> Session:
    """A command that has no flags for the cache does not use it."""
    flags = vars(args)
    settings = Settings(**{key: flags[key] for key in Settings.__annotations__ if key in flags})
    cache = False if flags.get("no_cache", True) else args.cache_dir or True
    pool = Pool(flags.get("jobs"), args.memory, fork=True)
    return Session(settings, pool, cache, flags.get("scheduler"))
