import random

import pytest
from assembly.running import read

from scripts.instruction_table.differential import all_lines, disagreements, is_known
from scripts.instruction_table.samples import defined_names, sample_lines
from smtsem.assembly.binding import definition_of
from smtsem.assembly.forms import all_mnemonics, find_mnemonic, split_suffix
from smtsem.assembly.instruction import type_width
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.targets import TARGETS, wave_sizes
from smtsem.core.tools import find_tool, run_tool

MACHINES = [(target, wave) for target in TARGETS for wave in wave_sizes(target)]


@pytest.fixture(scope="module")
def names():
    return defined_names()


@pytest.fixture(scope="module")
def llvm_22():
    path = find_tool("llvm-mc")
    if not path or "version 22." not in run_tool(path, ["--version"]).stdout:
        pytest.skip("needs llvm-mc 22")


@pytest.mark.usefixtures("llvm_22")
@pytest.mark.parametrize(("target", "wave"), MACHINES)
def test_llvm_mc_agrees_on_a_slice(target, wave):
    lines = all_lines(target, wave, 2, random.Random(f"{target}/{wave}"), share=0.05)
    assert len(lines) > 200
    assert [each for each in disagreements(target, wave, lines) if not is_known(each)] == []


@pytest.mark.usefixtures("llvm_22")
def test_the_comparison_notices_a_difference():
    out_of_order = "v_add_f32 v0, v1, v2 mul:2 clamp"
    (found,) = disagreements("gfx942", 64, [out_of_order, "v_add_f32 v0, v1, v2 clamp mul:2"])
    assert found.startswith(f"{out_of_order}: only smtsem accepts it")


@pytest.mark.parametrize(("target", "wave"), MACHINES)
def test_each_header_has_the_operands_of_its_forms(target, wave):
    for name in all_mnemonics(target):
        mnemonic = find_mnemonic(name, target)
        definition = definition_of(mnemonic, target)
        for form in mnemonic.forms if definition else ():
            if not form.suffixes or form.wave not in (0, wave):
                continue
            written = [each for each in definition.parameters if "modifier" not in each.traits]
            if len(written) > len(form.slots):
                written = [each for each in written if each.type != "mask"]
            assert not any(slot.words for slot in form.slots[len(written) :]), name
            for parameter, slot in zip(written, form.slots[: len(written)], strict=True):
                if slot.words and "number" not in parameter.traits:
                    assert (type_width(parameter.type, wave) + 31) // 32 == slot.words, name


@pytest.mark.parametrize("target", ["gfx803", "gfx950", "gfx1030", "gfx1200"])
def test_a_legal_line_is_lifted_or_unsupported(target, names):
    choices, lifted = random.Random(target), 0
    for line in sample_lines(target, choices.sample(names, 60), 1, choices):
        if not find_mnemonic(split_suffix(line.split()[0])[0], target):
            continue
        try:
            lifted += len(read(line, target).steps)
        except (InputError, Unsupported) as error:
            assert "specs/" not in error.message, line
    assert lifted > 50
