"""What the generators share: a pair of programs, its keys, and small changes to its text."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.workloads.pairs import proof_file
from smtsem.core.errors import Source
from smtsem.proof_files.reader import proofs_in_toml

KEY = "@KEY@"
"""Stands for a value that the watched register does take, in one wave that the judge then runs."""
NUMBERS = (0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, -1, -2, -16)
_NUMBER = re.compile(r"(?<![\w.%$\[:@{])(0x[0-9a-f]+|\d+)(?![\w.'}])|(?<=[a-z]:)\d+\b")


@dataclass
class Pair:
    kind: str
    table: dict
    """The keys of a proof file."""
    is_equal: bool = False
    """By construction, so that a refutation is wrong."""
    watched: str = ""
    establish: list = field(default_factory=list)
    """For each assumption, pseudocode that makes it hold."""

    def text(self):
        return proof_file({self.kind: self.table})

    def proof(self):
        return proofs_in_toml(Source(self.text()), Path())[0]

    def with_key(self, key):
        def filled(value):
            if isinstance(value, list):
                return [filled(each) for each in value]
            return value.replace(KEY, str(key)) if isinstance(value, str) else value

        table = {name: filled(value) for name, value in self.table.items()}
        return Pair(self.kind, table, self.is_equal, self.watched, self.establish)


def mutated(random, lines, names, is_fixed=lambda line: False):
    """One slip: a line lost, repeated or moved, or another number or name. `names` is a pattern."""
    lines = list(lines)
    places = [i for i, line in enumerate(lines) if not is_fixed(line)]
    if not places:
        return lines
    at, roll = random.choice(places), random.random()
    if roll < 0.1:
        del lines[at]
    elif roll < 0.2:
        lines.insert(at, lines[at])
    elif roll < 0.5:
        lines.insert(max(0, at - random.randint(1, 2)), lines.pop(at))
    elif roll < 0.8:
        lines[at] = with_another_number(random, lines[at])
    else:
        others = re.findall(names, "\n".join(lines))
        lines[at] = _replaced(random, re.compile(names), lines[at], lambda _: random.choice(others))
    return lines


def with_another_number(random, line):
    def near(text):
        number = int(text, 0)
        return str(random.choice([number + 1, abs(number - 1), number ^ 1 << random.randrange(6)]))

    return _replaced(random, _NUMBER, line, near)


def _replaced(random, pattern, line, change):
    matches = list(pattern.finditer(line))
    if not matches:
        return line
    match = random.choice(matches)
    return line[: match.start()] + change(match[0]) + line[match.end() :]


def _in_each_lane(statement):
    return f"for i in 0 : WAVE_SIZE - 1 do {statement} endfor"


_ASSUMPTIONS = [
    *[("exec == -1", "EXEC = -1")] * 4,
    ("exec != 0", "EXEC[{n}] = 1'1U"),
    ("exec[{n}] == 0", "EXEC[{n}] = 1'0U"),
    ("exec == {mask}", "EXEC = {mask}"),
    ("vcc == (vcc & exec)", "VCC = VCC & EXEC"),
    ("s{a} == {n}", "SGPR[{a}] = {n}"),
    ("s{a} <= {mask}", "SGPR[{a}] = SGPR[{a}] & {mask}"),
    ("s{a} == s{b} + {n}", "SGPR[{a}] = SGPR[{b}] + {n}"),
    ("v{a} <= {mask}", _in_each_lane("VGPR[i][{a}] = VGPR[i][{a}] & {mask}")),
    ("v{a}[1 : 0] == 0", _in_each_lane("VGPR[i][{a}] = VGPR[i][{a}] << 2")),
    ("v{a} == lane * 4", _in_each_lane("VGPR[i][{a}] = i * 4")),
    ("v{a} == v{b}", _in_each_lane("VGPR[i][{a}] = VGPR[i][{b}]")),
    ("v{a} == s{b}", _in_each_lane("VGPR[i][{a}] = SGPR[{b}]")),
    ("v{a} == at(v{a}, 0)", _in_each_lane("VGPR[i][{a}] = SGPR[40]")),
    ("v{a} == at(v{b}, lane ^ {n})", _in_each_lane("VGPR[i][{a}] = VGPR[i ^ {n}][{b}]")),
    ("at(v{a}, {n}) == 0", "VGPR[{n}][{a}] = 0"),
    ("any(v{a} == {n})", "VGPR[SGPR[40]][{a}] = {n}"),
    ("!exec[lane] || v{a} == 0", _in_each_lane("if EXEC[i] then VGPR[i][{a}] = 0 endif")),
    ("v{a}.f32 == v{a}.f32", _in_each_lane("VGPR[i][{a}] = VGPR[i][{a}] & 0xfeffffff")),
]


def add_assumptions(random, pair):
    """They may contradict one another."""
    pair.table["assume"] = []
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        a, b = random.sample(range(6), 2)
        mask = random.choice([1, 3, 31, 0xFF, 0xFFFF, 0xFFFFFF])
        fields = {"a": a, "b": b, "n": random.randrange(32), "mask": mask}
        condition, statement = (each.format(**fields) for each in random.choice(_ASSUMPTIONS))
        pair.table["assume"].append(condition)
        pair.establish.append(statement)


def add_comparison(random, pair, scratch, written):
    """Chooses `scratch` or `outputs`, and `lanes`."""
    if written and random.random() < 0.3:
        pair.table["outputs"] = random.sample(written, random.randint(1, min(2, len(written))))
    else:
        pair.table["scratch"] = scratch + random.sample(written, min(len(written) // 3, 2))
    if random.random() < 0.25:
        pair.table["lanes"] = "active"
