"""`smtsem synth`: the cheapest instructions for a lane shuffle or a byte permutation."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from smtsem.api.arguments import mode_of
from smtsem.api.synthesis import Synthesis
from smtsem.cli import options
from smtsem.cli.output import emit
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.proof import Side
from smtsem.core.targets import machine_for
from smtsem.proof_files.sides import side_from_file
from smtsem.synth.code import Costs
from smtsem.synth.synthesis import LONGEST, Request

_STATUS = {"found": 0, "none": 1, "unknown": 3}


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
    listed: dict[str, Any] = {"action": "extend", "type": options.assignments, "default": []}
    parser.add_argument("--bind", **listed, metavar="NAME=VGPR,...", help="for PTX or IR")
    parser.add_argument(
        "--length",
        type=int,
        choices=range(1, LONGEST + 1),
        default=Request.length,
        metavar="STEPS",
        help="the longest sequences to search (default: %(default)s)",
    )
    defaults = ",".join(f"{kind}={cost}" for kind, cost in Costs._field_defaults.items())
    parser.add_argument("--cost", **listed, metavar="KIND=N,...", help=f"default: {defaults}")
    parser.add_argument("--json", metavar="FILE", help="write the outcome there; - is stdout")
    options.add_solver_arguments(parser, "the search")


def run(args: argparse.Namespace) -> int:
    if None not in (args.pattern, args.lanes) or None not in (args.ptx, args.before):
        raise InputError("give one of --lanes, --bytes, --bits, --ptx and --before")
    synthesis = Synthesis(
        machine_for(args.target, args.wave, mode_of(args.mode), args.errata),
        lanes=args.pattern if args.lanes is None else args.lanes,
        bytes=args.bytes,
        bits=args.bits,
        before=_before(args),
        in_place=args.in_place,
        partial_exec=args.partial_exec,
        output=args.output,
        assume=args.assume,
        bind=dict(args.bind),
        length=args.length,
        cost={kind: options.plain_value(cost) for kind, cost in args.cost},
    )
    with options.open_session(args) as session:
        document, text = synthesis.answer(session)
    emit(args, document, [text])
    return _STATUS[document["verdict"]]


def _before(args: argparse.Namespace) -> Side | None:
    if args.ptx is not None:
        return Side("ptx", Source(args.ptx, Position("<ptx>")), function=args.function)
    if args.before is not None:
        return replace(side_from_file(args.before), function=args.function)
    if args.function:
        raise InputError("--function is for --ptx and --before")
    return None
