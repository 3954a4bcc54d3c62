"""A small llc on llvmlite. It runs in a process of its own, because LLVM aborts and keeps options.

It takes -O, -mtriple, -mcpu and -mattr itself, and hands LLVM every other option.
"""

import argparse
import faulthandler
import multiprocessing
import os
from collections.abc import Sequence
from functools import cache
from subprocess import CompletedProcess
from tempfile import TemporaryFile
from typing import Any

from smtsem.core.errors import Undecided
from smtsem.llvm.canonical import llvmlite_binding

_SECONDS = 60.0


def run_llvmlite(arguments: Sequence[str], text: str = "") -> CompletedProcess[str]:
    """Like `run_tool` on llc. It forks, for starting Python takes ten times as long as most IR."""
    llvm = _with_targets()
    with TemporaryFile() as output, TemporaryFile() as complaints:
        streams = output.fileno(), complaints.fileno()
        forking = multiprocessing.get_context("fork")
        process = forking.Process(target=_main, args=(llvm, arguments, text, *streams))
        process.start()
        try:
            process.join(_SECONDS)
            if (status := process.exitcode) is None:
                raise Undecided(f"llvmlite's LLVM did not finish in {_SECONDS:g} s")
        finally:
            process.kill()
            process.join()
        output.seek(0)
        complaints.seek(0)
        printed = (stream.read().decode(errors="replace") for stream in (output, complaints))
        return CompletedProcess(arguments, status, *printed)


@cache
def _with_targets() -> Any:
    llvm = llvmlite_binding()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm


def _main(llvm: Any, arguments: Sequence[str], text: str, output: int, complaints: int) -> None:
    faulthandler.disable()  # an abort is an answer here
    os.dup2(output, 1)
    os.dup2(complaints, 2)
    try:
        with open(output, "wb") as stream:
            stream.write(_assembly(llvm, arguments, text).encode())
    except RuntimeError as error:
        os.write(complaints, f"error: {error}".encode())
        os._exit(1)


def _assembly(llvm: Any, arguments: Sequence[str], text: str) -> str:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-O", type=int, choices=range(4), default=2)
    for name in ("mtriple", "mcpu", "mattr"):
        parser.add_argument(f"-{name}", f"--{name}", action="append", default=[])
    args, others = parser.parse_known_args(arguments)
    for option in others:
        llvm.set_option("llc", option)
    machine = llvm.Target.from_triple(args.mtriple[-1]).create_target_machine(
        args.mcpu[-1], ",".join(args.mattr), args.O, reloc="pic", codemodel="small"
    )
    layout = "" if "target datalayout" in text else f'target datalayout = "{machine.target_data}" '
    module = llvm.parse_assembly(layout + text)
    module.triple, module.data_layout = args.mtriple[-1], str(machine.target_data)
    module.verify()
    return str(machine.emit_assembly(module))
