"""The command line. A command is a module with `add_arguments(parser)` and `run(args) -> int`."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from smtsem import __version__
from smtsem.cli.parser import CommandParser
from smtsem.core.errors import InputError, SmtsemError, suggestion
from smtsem.runner.worker import ALLOCATIONS_PER_COLLECTION

COMMANDS = {
    "prove": "run proof files, folders of them, and .ll files",
    "equiv": "prove that the code in one file may replace that in another",
    "validate": "compile LLVM IR and prove the machine code against it",
    "fuzz": "validate a compiler on generated functions",
    "run": "execute code on the emulator",
    "replay": "check test vectors",
    "vectors": "write test vectors for an instruction or a program",
    "spec": "show an instruction's definition, or coverage for each target",
    "waits": "check a listing's wait counters and wait states",
    "lanes": "show the lane map that some code performs",
    "audit": "prove our definitions against a vendor's pseudocode",
    "synth": "find the cheapest instructions for a lane shuffle or a byte permutation",
}
INTERRUPTED = 128 + signal.SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in COMMANDS:
        _explain(words)
    name = words[0]
    parser = CommandParser(f"smtsem {name}", description=COMMANDS[name])
    try:
        command = import_module(f"smtsem.cli.{name}")
        command.add_arguments(parser)
        status: int = command.run(parser.parse(words[1:]))
    except SmtsemError as error:
        print(f"smtsem {name}: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _explain(words: list[str]) -> NoReturn:
    listing = "".join(f"  {name:10}{summary}\n" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "smtsem",
        usage="smtsem COMMAND ...",
        description=f"A formal semantics checker for GPU wave code.\n\ncommands:\n{listing}",
        epilog="`smtsem COMMAND --help` describes a command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"smtsem {__version__}")
    parser.add_argument("--schema", action="store_true", help="print a proof file's JSON Schema")
    if not words:
        parser.exit(2, parser.format_help())
    if parser.parse_known_args(words[:1])[0].schema:
        from importlib.resources import files

        print(files("smtsem.proof_files").joinpath("schema.json").read_text("utf-8"), end="")
        parser.exit()
    parser.error(f"unknown command {words[0]!r}{suggestion(words[0], COMMANDS)}")


def run_and_exit() -> NoReturn:
    """The `smtsem` program: `main`, with the settings that belong to a whole process."""
    # Nothing here uses BLAS, and its threads slow numpy's import and make forking unsafe.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            status = main()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    gc.freeze()  # or the last collection would walk all that was imported
    sys.exit(status)
