"""The table of traits against the definitions, which were written apart from it."""

import pytest

from smtsem.core.targets import TARGETS
from smtsem.pseudocode.library import library
from smtsem.waits.traits import traits_of

UNITS = {"sop": "salu", "vop": "valu", "sme": "smem", "ds": "lds"}


def writes(parameter):
    return parameter.name[0] == "D" and not parameter.name.startswith("DATA")


@pytest.mark.parametrize("target", TARGETS)
def test_the_table_agrees_with_every_definition(target):
    wrong = []
    for name in library().names("instruction"):
        if not (definition := library().find("instruction", name, target)):
            continue
        traits = traits_of(name, target)
        results = sum(map(writes, definition.parameters))
        operands = [p for p in definition.parameters if not {"imm", "modifier"} & set(p.traits)]
        if traits & {"valu", "salu"}:
            listed = 0 if "no_result" in traits else 2 if traits & {"carry_out", "swaps"} else 1
        else:
            listed = int(bool(traits & {"load", "atomic"}))
        masks_read = any(p.type == "mask" and not writes(p) for p in definition.parameters)
        agreements = [
            UNITS.get(definition.traits[0][:3], "vmem") in traits,
            results == listed or not operands or "indexed" in traits,
            masks_read == bool(traits & {"select", "carry_in"}),
            "writes_exec" in traits or "writes_exec" not in definition.traits,
            "transcendental" in traits or "transcendental" not in definition.traits,
            "dot" in traits or "dot" not in definition.traits,
        ]
        if not all(agreements):
            wrong.append((name, agreements.index(False)))
    assert not wrong
