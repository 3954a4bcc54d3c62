"""`smtsem lanes`: the lane map that some cross-lane code performs."""

import argparse

from smtsem.cli.options import open_session
from smtsem.cli.output import emit
from smtsem.cli.starting import add_starting_arguments, emulation_from

add_arguments = add_starting_arguments


def run(args: argparse.Namespace) -> int:
    with open_session(args) as session:
        document, lines = session.call(emulation_from(args).lanes)
    emit(args, document, lines)
    return 0
