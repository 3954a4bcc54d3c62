"""The table of traits against the definitions, which were written apart from it."""

import random

import pytest
from assembly.running import read

from scripts.instruction_table.samples import defined_names, sample_lines
from smtsem.assembly.forms import all_mnemonics, find_mnemonic
from smtsem.assembly.registers import register_named
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.locations import Location
from smtsem.core.targets import TARGETS, machine_for
from smtsem.pseudocode.library import library
from smtsem.waits import masks
from smtsem.waits.effects import effect_of_text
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


@pytest.mark.parametrize("target", TARGETS)
def test_an_alias_has_the_traits_of_what_it_stands_for(target):
    for name in all_mnemonics(target):
        if (meaning := find_mnemonic(name, target).name) != name:
            assert traits_of(name, target) == traits_of(meaning, target), name


def mask(operands):
    named = (register_named(each.name) for each in operands if isinstance(each, Location))
    return sum({masks.mask_of(register) for register in named if register})


@pytest.mark.parametrize("target", ["gfx950", "gfx1200"])
def test_the_check_sees_every_register_that_a_step_uses(target):
    choices, seen = random.Random(target), 0
    names = [name for name in defined_names() if find_mnemonic(name, target)]
    for line in sample_lines(target, choices.sample(names, 80), 0, choices):
        try:
            (step,) = read(line, target).steps
        except (InputError, Unsupported):
            continue
        effect = effect_of_text(line, machine_for(target))
        if "indexed" not in effect.traits:
            seen += 1
            assert not mask(step.writes) & ~effect.writes, line
            implied = masks.EXEC | masks.M0
            assert not mask(step.reads) & ~(effect.reads | effect.writes | implied), line
    assert seen > 100
