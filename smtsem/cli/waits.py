"""`smtsem waits`: the wait check alone, on every function of each file."""

import argparse
from pathlib import Path

from smtsem.api.waits import check_waits
from smtsem.cli.options import split_list
from smtsem.cli.output import add_output_arguments, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="assembly, disassembly or a code object"
    )
    parser.add_argument("--target", help="a processor; default: the one that the file names")
    parser.add_argument("--wave", type=int, choices=(32, 64), help="default: the kernel's")
    parser.add_argument("--function", help="check only this one")
    parser.add_argument(
        "--labels", type=_two_labels, metavar="FROM,TO", help="check only this range"
    )
    add_output_arguments(parser)


def _two_labels(text: str) -> tuple[str, str]:
    first, last, *more = [*split_list(text), "", ""]
    if not last or any(more):
        raise argparse.ArgumentTypeError(f"expected FROM,TO, not {text!r}")
    return first, last


def run(args: argparse.Namespace) -> int:
    part = {key: value for key in ("function", "labels") if (value := getattr(args, key))}
    results = [
        result
        for path in args.files
        for result in check_waits({"file": path, **part}, target=args.target, wave=args.wave)
    ]
    return report(results, args)
