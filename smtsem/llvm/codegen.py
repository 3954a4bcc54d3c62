"""A small llc on llvmlite. It runs as a process of its own, because LLVM aborts and keeps options.

It takes -O, -mtriple, -mcpu and -mattr itself, and hands LLVM every other option.
"""

import argparse
import sys

from smtsem.llvm.canonical import llvmlite_binding


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-O", type=int, choices=range(4), default=2)
    for name in ("mtriple", "mcpu", "mattr"):
        parser.add_argument(f"-{name}", f"--{name}", action="append", default=[])
    args, others = parser.parse_known_args()
    llvm = llvmlite_binding()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in others:
        llvm.set_option("llc", option)
    machine = llvm.Target.from_triple(args.mtriple[-1]).create_target_machine(
        args.mcpu[-1], ",".join(args.mattr), args.O, reloc="pic", codemodel="small"
    )
    text = sys.stdin.buffer.read().decode()
    layout = "" if "target datalayout" in text else f'target datalayout = "{machine.target_data}" '
    module = llvm.parse_assembly(layout + text)
    module.triple, module.data_layout = args.mtriple[-1], str(machine.target_data)
    module.verify()
    sys.stdout.buffer.write(machine.emit_assembly(module).encode())


if __name__ == "__main__":
    main()
