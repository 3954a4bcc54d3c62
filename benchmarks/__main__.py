"""Prints smtsem's speed and memory, as ratios from one run."""

import argparse
import compileall
import tempfile
from collections.abc import Callable
from pathlib import Path

import smtsem.emulator
import smtsem.specs
from benchmarks import baseline, emulation, interfaces, scaling, startup

SHARED = Path(__file__).resolve().parents[2] / "shared"
PARTS = ("start-up", "interfaces", "emulator", "growth", "baseline", "fresh")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--cases", type=Path, default=SHARED / "cases" / "speed.toml")
    parser.add_argument("--baseline", type=Path, default=SHARED / "baseline" / "direct.py")
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chosen = args.only or PARTS
    if "baseline" in chosen and not (args.cases.is_file() and args.baseline.is_file()):
        parser.error("give --cases and --baseline, or choose other parts with --only")
    for package in (smtsem, smtsem.emulator, smtsem.specs):  # as pip does, unless it is editable
        compileall.compile_dir(package.__path__[0], quiet=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts: dict[str, Callable[[], str]] = {
            "baseline": lambda: baseline.compare(args.cases, args.baseline, folder),
            "fresh": lambda: scaling.fresh_draws(folder, args.draws, args.seed),
            "growth": lambda: scaling.growth(folder, args.seed),
            "start-up": lambda: startup.start_up(folder),
            "interfaces": lambda: interfaces.interfaces(folder, args.seed),
            "emulator": emulation.emulation,
        }
        for part in chosen:
            print(f"## {part}\n\n{parts[part]()}\n", flush=True)


if __name__ == "__main__":
    main()
