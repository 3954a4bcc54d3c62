"""Lets one run of llvm-mc serve the same stage of many probes.

A probe is a generator: it yields some lines, and is sent the assembler's answers to them.
"""

from collections.abc import Generator, Iterable
from typing import Any, TypeAlias, TypeVar

from scripts.instruction_table.llvm_mc import Answer, Assembler

T = TypeVar("T")
Probe: TypeAlias = Generator[list[str], list[Answer], T]


def run_probes(assembler: Assembler, probes: Iterable[Probe[T]]) -> list[T]:
    probe = together(probes)
    try:
        lines = next(probe)
        while True:
            lines = probe.send(assembler.assemble(lines))
    except StopIteration as end:
        results: list[T] = end.value
        return results


def together(probes: Iterable[Probe[T]]) -> Probe[list[T]]:
    results: dict[int, T] = {}
    replies: dict[int, Any] = {}
    running = dict(enumerate(probes))
    while running:
        asked: dict[int, list[str]] = {}
        for index, probe in list(running.items()):
            try:
                asked[index] = probe.send(replies.get(index))  # type: ignore[arg-type]
            except StopIteration as end:
                results[index] = end.value
                del running[index]
        answers = iter(
            (yield [line for lines in asked.values() for line in lines]) if asked else []
        )
        replies = {index: [next(answers) for _ in lines] for index, lines in asked.items()}
    return [results[index] for index in sorted(results)]
