"""Checks llc's output: no false alarm, each needed wait missed when removed, three forms equal.

Run it whole with `PYTHONPATH=tests python -m waits.campaign`; the tests run a slice.
"""

import argparse
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate
from waits.corpus import compiled, module
from waits.oracle import uses_a_late_result

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import machine_for
from smtsem.core.tools import find_tool, run_tool
from smtsem.listings import function_names, read_functions
from smtsem.waits.alone import check_listing

TARGETS = ("gfx900", "gfx942", "gfx950", "gfx1100", "gfx1200")
_WAIT = re.compile(r"s_wait|s_nop|v_nop")
_ALU_WAIT = re.compile(r"s_nop|s_waitcnt_depctr")
_COUNTER_WAIT = re.compile(r"s_waitcnt |s_wait_\w+cnt")


def weakened(line):
    """One wait state fewer, or no wait."""
    nop = re.fullmatch(r"s_nop ([1-9]\d*)", line)
    return [f"s_nop {int(nop[1]) - 1}"] if nop else []


def _is_closed_by_a_later_wait(listing, lines, index, machine):
    """llc adds waits from the top down, so along a back edge it misses those still to come."""
    later = [line for line in lines[index + 1 :] if not _ALU_WAIT.match(line)]
    earlier = [*lines[:index], *weakened(lines[index])]
    mutant = listing._replace(source=Source("\n".join(earlier + later)))
    findings = check_listing(mutant, machine).findings
    return any(each.position.line == len(earlier) + 1 for each in findings)


def _why_not_needed(listing, lines, index, without, machine):
    """None if there is no known reason."""
    if _COUNTER_WAIT.match(lines[index]):
        late = uses_a_late_result(without, machine.generation, at_the_end=True)
        return None if late else "no late result"
    if "s_sendmsg" in lines[index + 1]:
        return "before a message"
    if lines[index] == "s_nop 0" and re.match(r"v_pk_|v_fma_mix", lines[index - 1]):
        return "after a packed result"
    is_called = listing.returns or any(line.startswith("s_swappc") for line in lines)
    if is_called and lines[index].startswith("s_wait_alu"):
        return "for the caller"
    return "closed later" if _is_closed_by_a_later_wait(listing, lines, index, machine) else None


def check_waits_of(assembly, target, complain=print):
    """Counts what comes of removing each wait in turn."""
    counts = Counter()
    for listing in read_functions(Side("asm", Source(assembly))):
        machine = machine_for(target, listing.wave)
        counts["functions"] += 1
        report = check_listing(listing, machine)
        counts["unsupported"] += bool(report.unmodelled)
        if report.findings:
            counts["alarms"] += 1
            complain(f"{target} {listing.name}: {report.findings[0].message}")
            continue
        lines = listing.source.text.split("\n")
        for index in [index for index, line in enumerate(lines) if _WAIT.match(line)]:
            without = [*lines[:index], *weakened(lines[index]), *lines[index + 1 :]]
            mutant = listing._replace(source=Source("\n".join(without)))
            if check_listing(mutant, machine).findings:
                counts["reported"] += 1
            elif reason := _why_not_needed(listing, lines, index, without, machine):
                counts[reason] += 1
            else:
                counts["unexplained"] += 1
                complain(f"{target} {listing.name}: not missed: {lines[index - 1 : index + 2]}")
    return counts


def three_forms(ir, target, folder):
    """The assembly file, the code object and its disassembly."""
    path = Path(folder) / f"{target}.o"
    compiled(ir, target, "-filetype=obj", "-o", path)
    dump = run_tool(find_tool("llvm-objdump"), ["-d", path]).stdout
    return (
        Side("asm", Source(compiled(ir, target), Position("code.s"))),
        Side("object", Source("", Position("code.o")), binary=path.read_bytes()),
        Side("asm", Source(dump, Position("code.dis"))),
    )


def check_forms_of(ir, target, folder, complain=print):
    counts = Counter()
    text, *others = three_forms(ir, target, folder)
    for name in function_names(text):
        for other in others:
            sides = [replace(side, function=name) for side in (other, text)]
            result = check(Proof(name, Position(target), *sides, target=target))
            counts[f"forms {result.verdict}"] += 1
            if result.verdict != "proved":
                complain(f"{target} {name}: {result.reason}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS)
    parser.add_argument("--count", type=int, default=50, help="functions of each of the two sorts")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    seeds, rows = range(args.seed, args.seed + args.count), []
    with TemporaryDirectory() as folder:
        for target in args.targets:
            provable, other = module(target, seeds), module(target, seeds, provable=False)
            counts = check_forms_of(provable, target, folder)
            for ir in (provable, other):
                counts.update(check_waits_of(compiled(ir, target), target))
            rows.append({"target": target, **counts})
    print(tabulate(rows, headers="keys", tablefmt="github", missingval="0"))


if __name__ == "__main__":
    main()
