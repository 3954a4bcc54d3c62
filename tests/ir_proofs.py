"""Short ways to state claims about IR."""

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side
from smtsem.core.settings import Settings
from smtsem.core.tools import find_tool
from smtsem.llvm.compiler import Compiler, validation_proofs

SETTINGS = Settings(timeout=120)
needs_llvm_22 = pytest.mark.skipif(
    not (find_tool("llc") or "").endswith("-22"), reason="llc-22 is not installed"
)


def side(text, language="llvm"):
    return Side(language, Source(text, Position(f"test.{language}")))


def function(signature, body):
    """`signature` is `result(parameters) attributes`, and `|` parts the body's lines."""
    result, _, rest = signature.partition(" (")
    lines = "\n".join(f"  {line.strip()}" for line in body.split("|"))
    return f"define {result} @f({rest} {{\n{lines}\n}}\n"


def decide(before, after, **keys):
    for key in ("assume", "ensure", "scratch", "outputs"):
        if key in keys:
            keys[key] = tuple(map(Source, keys[key]))
    return check(Proof("test", Position("test"), after, before, **keys), SETTINGS)


def pair(signature, source, target, /, **keys):
    return decide(side(function(signature, source)), side(function(signature, target)), **keys)


def against(ir, assembly, target="gfx942", **keys):
    return decide(side(ir), side(assembly.replace("|", "\n"), "asm"), target=target, **keys)


def compiled(ir, target, *arguments, wave=None):
    compiler = Compiler(target, wave, arguments, find_tool("llc"))
    return validation_proofs(Source(ir, Position("test.ll")), compiler)


def results_of(items):
    return [check(item, SETTINGS) if isinstance(item, Proof) else item for item in items]
