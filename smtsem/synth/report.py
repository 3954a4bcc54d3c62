"""What `smtsem synth` prints. The text is valid assembly: all but the code is in comments."""

import textwrap
from typing import Any

from smtsem.synth.synthesis import Outcome, Request

_WIDTH = 100


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"up to {count} steps"


def conclusion(outcome: Outcome) -> str:
    """What was proved about the code that is not shown."""
    answer, sentences = outcome.answer, []
    if answer and outcome.is_least:
        sentences.append("Proved: no sequence of these steps costs less.")
    elif outcome.searched:
        claim = "costs less" if answer else "does this"
        sentences.append(f"Proved: no sequence of {_steps(outcome.searched)} {claim}.")
    if outcome.obstacle:
        sentences.append(f"Length {outcome.searched + 1} was not decided: {outcome.obstacle}.")
    return " ".join(sentences)


def as_text(outcome: Outcome, request: Request) -> str:
    machine, answer = request.machine, outcome.answer
    costs = ", ".join(f"{kind} {cost}" for kind, cost in request.costs._asdict().items())
    operands = ", ".join(f"{name} {register}" for name, register in outcome.operands.items())
    notes = [f"{machine.target}, wave{machine.wave}: {operands}"]
    if answer:
        notes += [
            f"Proved, at cost {answer.cost} ({costs}, waits 0).",
            f"EXEC: {answer.premise.words}.",
        ]
        if answer.scratch:
            notes.append(f"Overwrites {', '.join(answer.scratch)}.")
        if answer.result.rules:
            notes.append(f"Rules: {', '.join(answer.result.rules)}.")
    notes += [conclusion(outcome), f"Steps: {', '.join(outcome.space)}."]
    comments = [
        line
        for note in notes
        for line in textwrap.wrap(note, _WIDTH, initial_indent="// ", subsequent_indent="//   ")
    ]
    return "\n".join([*comments, *(answer.lines if answer else [])])


def as_json(outcome: Outcome, request: Request) -> dict[str, Any]:
    answer = outcome.answer
    return {
        "target": request.machine.target,
        "wave": request.machine.wave,
        "verdict": outcome.verdict,
        "registers": outcome.operands,
        "code": answer.lines if answer else None,
        "cost": answer.cost if answer else None,
        "costs": request.costs._asdict(),
        "exec": answer.premise.words if answer else None,
        "assume": [each.text for each in answer.proof.assume] if answer else [],
        "scratch": answer.scratch if answer else [],
        "rules": list(answer.result.rules) if answer else [],
        "steps": outcome.space,
        "searched": outcome.searched,
        "least": outcome.is_least,
        "reason": conclusion(outcome),
    }
