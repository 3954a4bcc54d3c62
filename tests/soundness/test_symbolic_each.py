"""A number that `each` leaves symbolic must mean what the same number means when it is written."""

import re
from random import Random

from smtsem.claims.check import check
from smtsem.core.settings import Settings
from soundness.assembly_pairs import random_machine
from soundness.instructions import random_instruction
from soundness.pairs import Pair

_INTEGER = re.compile(r"(?:(?<=, )|(?<=[a-z]:))-?(?:0x[0-9a-f]+|\d+)(?![\w.])")
_EXPRESSIONS = [
    "SGPR[0] = SGPR[1] + N",
    "SGPR[0] = SGPR[1].i32 < N ? 1 : 2",
    "SGPR[0].b64 = SGPR[2].u16 * N",
    "SGPR[0].b64 = SGPR[2].i32 + N",
    "SGPR[0].b64 = (N << 30) >> SGPR[2][2 : 0]",
    "SGPR[0] = SGPR[1].u8 == N",
    "SGPR[0] = SGPR[1] + N / 3 + N % 5",
    "t = N; SGPR[0].b64 = t >> 1",
    "SGPR[0].b64 = SCC ? N : SGPR[2].u16",
    "SGPR[0].b64 = ~N + signext(SGPR[2])",
    "SGPR[0] = min(N, SGPR[1].i16)",
    "SGPR[0].f32 = SGPR[1].f32 + N",
]


def verdict(random, language, template, number, machine):
    low = number - random.randint(0, 12)
    table = {
        "target": machine.target,
        "wave": machine.wave,
        "waits": False,
        f"before.{language}": template.replace("N", str(number)),
        f"after.{language}": template.replace("N", "${n}"),
        "each.n": f"{low}..{low + 12}",
        "assume": [f"${{n == {number}}} == 1"],
    }
    result = check(Pair("each", table).proof(), Settings(5))
    assert result.verdict != "refuted", table
    return result.verdict


def test_in_an_operand_or_a_modifier(seeds=range(400)):
    verdicts = []
    for random in map(Random, seeds):
        machine = random_machine(random)
        line = random_instruction(random, machine)
        if "N" not in line and (matches := list(_INTEGER.finditer(line))):
            match = random.choice(matches)
            template = line[: match.start()] + "N" + line[match.end() :]
            verdicts.append(verdict(random, "asm", template, int(match[0], 0), machine))
    assert verdicts.count("proved") > len(seeds) // 10


def test_in_pseudocode(seeds=range(60)):
    verdicts = []
    for random in map(Random, seeds):
        number = random.choice([0, 1 << 8, 1 << 15, 1 << 31, 1 << 32]) * random.choice([1, -1])
        number += random.randint(-3, 3)
        template = random.choice(_EXPRESSIONS).replace("N", "(N)")
        verdicts.append(verdict(random, "pseudocode", template, number, random_machine(random)))
    assert verdicts.count("proved") > len(seeds) // 2
