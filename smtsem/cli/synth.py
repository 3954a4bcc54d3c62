"""`smtsem synth`"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from smtsem.cli import options
from smtsem.core.errors import InputError, Position, Source, suggestion
from smtsem.core.files import write_whole
from smtsem.core.proof import Side
from smtsem.core.state_json import parse_integer
from smtsem.proof_files.sides import side_from_file
from smtsem.synth import patterns, report
from smtsem.synth.code import Costs
from smtsem.synth.functions import synthesize_function
from smtsem.synth.moves import Style
from smtsem.synth.shuffles import synthesize_shuffle
from smtsem.synth.synthesis import LONGEST, Outcome, Request

_HIGHEST_COST = 100
_STATUS = {"found": 0, "none": 1, "unknown": 3}
_GOALS = ("pattern", "lanes", "bytes", "bits", "ptx", "before")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    goal = parser.add_argument_group("what to find code for (one of these)")
    goal.add_argument("pattern", nargs="?", help="the same as --lanes")
    goal.add_argument("--lanes", help="the lane that each lane reads: 'lane ^ 5', or 1,0,3,2")
    goal.add_argument("--bytes", help="four of 0..7, s0..s7, zero and ones, the lowest first")
    goal.add_argument("--bits", help="an expression, such as '(v0 & v1) | (~v0 & v2)'")
    goal.add_argument("--ptx", help="a PTX fragment, such as 'prmt.b32 d, a, b, 0x5140;'")
    goal.add_argument("--before", type=Path, metavar="FILE", help="code with one 32-bit result")
    options.add_machine_arguments(parser, required=True)
    parser.add_argument("--in-place", action="store_true", help="shuffle v0 itself, not into v1")
    parser.add_argument(
        "--partial-exec", action="store_true", help="a shuffle may need only its sources active"
    )
    parser.add_argument("--function", help="which function of FILE")
    parser.add_argument("--output", help="the result to keep (default: the last one written)")
    parser.add_argument("--assume", action="append", default=[], help="true of the inputs")
    parser.add_argument("--bind", action="append", default=[], metavar="NAME=VGPR,...")
    parser.add_argument(
        "--length",
        type=int,
        choices=range(1, LONGEST + 1),
        default=Request.length,
        metavar="STEPS",
        help="the longest sequences to search (default: %(default)s)",
    )
    defaults = ",".join(f"{kind}={cost}" for kind, cost in Costs._field_defaults.items())
    parser.add_argument("--cost", type=_costs, default=Costs(), help=f"default: {defaults}")
    parser.add_argument("--json", metavar="FILE", help="write the outcome there; - is stdout")
    options.add_solver_arguments(parser)


def _costs(text: str) -> Costs:
    given = {}
    for kind, value in map(options.assignment, options.split_list(text)):
        cost = parse_integer(value)
        if kind not in Costs._fields:
            hint = suggestion(kind, Costs._fields)
            raise argparse.ArgumentTypeError(f"the kinds are {', '.join(Costs._fields)}{hint}")
        if cost is None or not (kind != "salu") <= cost <= _HIGHEST_COST:
            raise argparse.ArgumentTypeError(f"a cost is from 1 to {_HIGHEST_COST}; salu may be 0")
        given[kind] = cost
    return Costs(**given)


def run(args: argparse.Namespace) -> int:
    request = Request(
        options.machine_from(args), args.cost, args.length, options.settings_from(args)
    )
    outcome = _synthesize(args, request)
    document = json.dumps(report.as_json(outcome, request), indent=2)
    print(document if args.json == "-" else report.as_text(outcome, request))
    if args.json not in (None, "-"):
        write_whole(Path(args.json), document + "\n")
    return _STATUS[outcome.verdict]


def _synthesize(args: argparse.Namespace, request: Request) -> Outcome:
    goals = [name for name in _GOALS if getattr(args, name) is not None]
    if len(goals) != 1:
        raise InputError("give one of --lanes, --bytes, --bits, --ptx and --before")
    goal, machine = goals[0], request.machine
    source = Source(str(getattr(args, goal)), Position(f"<{goal}>"))
    style = Style(args.in_place, args.partial_exec)
    if goal in ("pattern", "lanes"):
        if args.assume or args.bind or args.output or args.function:
            raise InputError("a lane pattern takes no --assume, --bind, --output or --function")
        return synthesize_shuffle(patterns.lane_pattern(source, machine), request, style)
    if any(style):
        raise InputError("--in-place and --partial-exec are for a lane pattern")
    if goal == "bytes":
        before = patterns.bytes_side(source, machine.wave)
    elif goal == "bits":
        before = patterns.expression_side(source, machine)
    else:
        before = Side("ptx", source) if goal == "ptx" else side_from_file(args.before)
    assume = [Source(text, Position("<assume>")) for text in args.assume]
    pairs = [item for text in args.bind for item in options.split_list(text)]
    bind = {name.strip(): place.strip() for name, _, place in (p.partition("=") for p in pairs)}
    return synthesize_function(
        replace(before, function=args.function), request, args.output, assume, bind
    )
