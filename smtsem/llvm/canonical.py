"""Has LLVM check a module and print it, so that only one spelling of IR needs parsing.

llvmlite shows neither flags nor most constants, which is why the printed text is read at all.
"""

import re
from functools import lru_cache
from typing import Any

from smtsem.core.errors import InputError, Position, Source, Unsupported
from smtsem.llvm.layouts import implied_layout
from smtsem.llvm.triples import with_classic_triple

_DIAGNOSTIC = re.compile(r"<string>:(\d+):(\d+): error: (.*)")


def llvmlite_binding(position: Position | None = None) -> Any:
    try:
        import llvmlite.binding
    except ImportError:
        message = "LLVM IR needs llvmlite: pip install 'smtsem[llvm]'"
        raise Unsupported(message, position) from None
    return llvmlite.binding


@lru_cache(maxsize=16)
def canonical_text(source: Source) -> str:
    llvm = llvmlite_binding(source.start)
    if "\0" in source.text:
        line = source.text.count("\n", 0, source.text.index("\0")) + 1
        raise InputError("a NUL character; is this text?", source.position(line))
    text = f"{implied_layout(source.text)}\n{with_classic_triple(source.text)}"
    with llvm.create_context() as context:
        try:
            module = llvm.parse_assembly(text, context)
        except RuntimeError as error:
            if found := _DIAGNOSTIC.search(str(error)):
                position = source.position(int(found[1]) - 1, int(found[2]))
                raise InputError(found[3], position) from None
            raise InputError(" ".join(str(error).split()), source.start) from None
        with module:
            try:
                module.verify()
            except RuntimeError as error:
                raise _rejected(str(error), source) from None
            return str(module)


def _rejected(report: str, source: Source) -> InputError:
    """The verifier quotes instructions, but does not say where they stand."""
    problem, *quoted = [line.strip() for line in report.splitlines()]
    lines = [line.strip() for line in source.text.split("\n")]
    numbers = [lines.index(each) + 1 for each in quoted if each and each in lines]
    message = f"{problem.rstrip('!')}: {quoted[0]}" if quoted else problem
    return InputError(message, source.position(numbers[0]) if numbers else source.start)
