"""Functions of IR, each written on one line, and LLVM's programs to put them through."""

import re
from functools import cache

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side
from smtsem.core.settings import Settings
from smtsem.core.tools import find_tool, run_tool

_PARAMETER = re.compile(r"(<\d+ x \w+>|\w+) (%[a-e])\b")


def function(line, name="f"):
    """From `TYPE = first; second`. The values are %0, %1 and so on, and the last is returned.

    %a to %e are parameters, each of the type that first stands before it. `@x` is `@llvm.x`.
    """
    type_, _, rest = line.partition(" = ")
    rest, _, attributes = rest.partition(" # ")
    parameters = {}
    for its_type, parameter in _PARAMETER.findall(rest):
        parameters.setdefault(parameter, its_type)
    for parameter in re.findall(r"%[a-e]\b", rest):
        parameters.setdefault(parameter, parameters["%a"])
    listed = ", ".join(f"{parameters[each]} {each}" for each in sorted(parameters))
    steps = rest.replace("@", "@llvm.").split("; ")
    body = "".join(f"  %{number} = {step}\n" for number, step in enumerate(steps))
    head = f"define {type_} @{name}({listed}) {attributes}"
    return f"{head} {{\nentry:\n{body}  ret {type_} %{len(steps) - 1}\n}}\n"


def ran(tool, text, *options):
    path = find_tool(tool)
    if not (path and path.endswith("-22")):
        pytest.skip(f"needs {tool}-22")
    return run_tool(path, options, text)


@cache
def through(tool, text, *options):
    done = ran(tool, text, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def module(lines):
    return "".join(function(line, f"f{number}") for number, line in enumerate(lines))


def optimised(lines, line, passes):
    """All the lines go through opt at once, for its start takes longer than its work."""
    text = through("opt", module(lines), "-S", "-mtriple=amdgcn", f"-passes={passes}")
    found = re.search(rf"^define [^\n]*@f{lines.index(line)}\(.*?^}}\n", text, re.M | re.S)[0]
    return re.sub(r"@f\d+\(", "@f(", re.sub(r" #\d+ {", " {", found))


def decide(before, after, language="llvm", **keys):
    sides = Side(language, Source(after)), Side("llvm", Source(before))
    return check(Proof("test", Position("test"), *sides, **keys), Settings(timeout=60))
