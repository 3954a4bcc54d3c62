"""What the check reports."""

from typing import NamedTuple

from smtsem.core.errors import Position
from smtsem.waits.flow import Node


class Finding(NamedTuple):
    message: str
    position: Position
    """Of the consumer; for what is pending at the end, of the last instruction."""
    producer: Position
    mend: tuple[str, ...]
    """The instructions to put before the consumer, or at the end."""


def quoted(node: Node) -> str:
    return f"`{' '.join(node.text.split())}` (line {node.position.line})"


def listed(mend: tuple[str, ...]) -> str:
    return " and ".join(f"`{line}`" for line in mend)


def finding(producer: Node, consumer: Node, problem: str, mend: tuple[str, ...]) -> Finding:
    """`problem` joins the two instructions in a sentence that starts with the consumer."""
    message = f"{quoted(consumer)} {problem.format(quoted(producer))}: put {listed(mend)} before it"
    return Finding(message, consumer.position, producer.position, mend)
