import random
from dataclasses import replace

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import InputError, Position, SmtsemError, Source, Unsupported
from smtsem.core.files import read_source
from smtsem.core.proof import Proof, Side
from smtsem.listings import function_names, read_listing
from smtsem.listings.includes import with_includes

FILE = """\
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.text
	.globl	scale ; -- Begin function scale
	.p2align	8
	.type	scale,@function
scale:
	s_cbranch_execz .LBB0_2
first:	v_mov_b32_e32 v0, 1 /* a
	comment */
.LBB0_2:
	s_endpgm
	.section	.rodata,"a",@progbits
	.amdhsa_kernel scale
		.amdhsa_kernarg_size 16
		.amdhsa_user_sgpr_count 15
		.amdhsa_user_sgpr_dispatch_ptr 1
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_id_z 1
		.amdhsa_wavefront_size32 0
		.amdhsa_next_free_vgpr max(scale.num_vgpr, 1)
		.amdhsa_next_free_sgpr 20
	.end_amdhsa_kernel
	.text
.Lfunc_end0:
	.size	scale, .Lfunc_end0-scale
	.set scale.num_vgpr, 2
	.type	helper,@function
helper:
	v_add_nc_u32_e32 v0, v0, v1
	s_setpc_b64 s[30:31]
	.size	helper, .-helper
	.p2alignl 7, 3214868480
	.fill 96, 4, 3214868480
	.amdgpu_metadata
---
amdhsa.version:
  - 1
  - 2
amdhsa.kernels: []
...
	.end_amdgpu_metadata
"""
DUMP = """
k.o:	file format elf64-amdgpu

Disassembly of section .text:

0000000000001000 <k>:
	s_cbranch_execz 3                 // 000000001000: BF880003 <k+0x10>
	v_mov_b32_e32 v0, 0x1234          // 000000001004: 7E0002FF 00001234
	s_cbranch_scc1 65533              // 00000000100C: BF85FFFD <k+0x4>
	s_endpgm                          // 000000001010: BF810000
	s_nop 0                           // 000000001014: BF800000
	v_cndmask_b32_e32 v0, s0, v0, vcc // 000000001018: 00000000
		...
"""


def side(text, **keys):
    return Side("asm", Source(text, Position("code.s")), **keys)


def instructions(listing):
    return [line for line in listing.source.text.split("\n") if not line.endswith(":")]


@pytest.fixture(autouse=True)
def without_llvm(monkeypatch, tmp_path):
    monkeypatch.setenv("SMTSEM_LLVM", str(tmp_path))


def test_a_plain_fragment_is_passed_on_as_it_is():
    fragment = side("v_mov_b32 v[0:0], v1 ; a copy\nds_read_b32 v0, v1 offset:4")
    assert read_listing(fragment).source is fragment.source


def test_a_kernel_keeps_its_places_and_its_descriptor():
    listing = read_listing(side(FILE, function="scale"))
    assert instructions(listing) == ["s_cbranch_execz .LBB0_2", "v_mov_b32_e32 v0, 1", "s_endpgm"]
    line = listing.source.text.split("\n").index("v_mov_b32_e32 v0, 1") + 1
    assert listing.source.position(line, 15) == Position("code.s", 8, 22)
    descriptor = listing.descriptor
    assert (listing.target, descriptor.wave, descriptor.kernarg_size) == ("gfx1100", 64, 16)
    assert descriptor.mode.bits == 0x3C0  # by default the assembler flushes f32 denormals
    assert descriptor.sgprs == {
        "dispatch_ptr": range(2),
        "kernarg_segment_ptr": range(2, 4),
        "workgroup_id_x": range(15, 16),
        "workgroup_id_z": range(16, 17),
    }


def test_a_return_jumps_to_the_end():
    listing = read_listing(side(FILE, function="helper"))
    *_, jump, label = listing.source.text.split("\n")
    assert listing.returns and listing.descriptor is None
    assert jump == f"s_branch {label[:-1]}"


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ("s_nop 0\ns_setpc_b64 s[30:31]", "proved"),
        ("s_mov_b32 s30, 0\ns_setpc_b64 s[30:31]", "refuted"),
        ("s_setpc_b64 s[4:5]", "unsupported"),
    ],
)
def test_only_a_return_to_the_same_place_replaces_a_return(after, verdict):
    sides = side(after), side("s_setpc_b64 s[30:31]")
    proof = Proof("", Position(""), *sides, target="gfx900", scratch=(Source("s30"),))
    assert check(proof).verdict == verdict


def test_a_range_has_the_descriptor_of_its_kernel():
    listing = read_listing(side(FILE, labels=("first", ".LBB0_2")))
    assert instructions(listing) == ["v_mov_b32_e32 v0, 1"]
    assert listing.descriptor.wave == 64 and not listing.from_entry


def test_line_ends_and_the_case_of_directives_do_not_matter():
    changed = FILE.replace(".text", ".TEXT").replace("\n", "\r\n").replace("\t", "  ")
    texts = [read_listing(side(text, function="scale")).source.text for text in (FILE, changed)]
    assert texts[0] == texts[1]
    assert function_names(side(changed)) == ["scale", "helper"]


def test_offsets_in_a_disassembly_become_labels():
    rows = read_listing(side(DUMP)).source.text.split("\n")
    assert rows[rows.index(rows[1].split()[1] + ":") + 1] == "s_endpgm"
    assert rows[rows.index(rows[4].split()[1] + ":") + 1].startswith("v_mov")
    assert rows[-1] == "s_endpgm"


@pytest.mark.parametrize(
    ("text", "keys", "error", "words"),
    [
        (FILE, {}, InputError, "scale, helper"),
        (FILE, {"function": "scal"}, InputError, "did you mean 'scale'"),
        (FILE, {"function": "scale", "target": "gfx942"}, InputError, "for gfx1100"),
        (FILE, {"labels": (".LBB0_2", "first")}, InputError, "does not follow"),
        (FILE, {"labels": ("scale", "first")}, Unsupported, "leaves the code"),
        (FILE.replace(".end_amdhsa_kernel", ""), {}, InputError, "is missing"),
        (FILE.replace("helper:", "scale:"), {}, InputError, "defined twice"),
        (DUMP.replace("execz 3", "execz 1"), {}, InputError, "middle of an instruction"),
        (
            DUMP.replace("execz 3", "execz 300").replace("...", ""),
            {},
            InputError,
            "out of the code",
        ),
        ("v_mov_b32 v0, table@abs32@lo", {}, Unsupported, "address of table"),
        ("s_cbranch_scc1 on\ns_setpc_b64 s[30:31]\non:", {}, Unsupported, "two exits"),
        (FILE.replace("kernarg_size", "kernarg_sise"), {}, InputError, "mean 'kernarg_size'"),
        (FILE.replace("user_sgpr_count", "kernarg_size"), {}, InputError, "given twice"),
        (".type f,@function\nentry: v_nop\nf: s_endpgm", {}, InputError, "code outside f"),
        ("v_nop\n.section .text.b\nmore: v_nop", {}, InputError, "another section"),
        ('.section .text.f,"ax"\nf: .long 1', {"target": "gfx900"}, Unsupported, "needs llvm-mc"),
        ("v_nop\n. = . + 4", {"target": "gfx900"}, Unsupported, "needs llvm-mc"),
        ("v_max_i16_e32 v3, 0x3c00, v6 // 00000000: 60060CF2\n.text", {}, Unsupported, "constant"),
        ("#define N 4\ns_nop N", {}, InputError, "preprocessor"),
        (".macro m\n.endm", {"target": "gfx900"}, Unsupported, ".macro needs llvm-mc"),
        (".set n, 1\ns_nop n", {"target": "gfx900"}, Unsupported, "symbol n needs llvm-mc"),
        (".long 0x7e000301", {"target": "gfx900"}, Unsupported, "needs llvm-mc"),
        ('.incbin "code.bin"', {"target": "gfx900"}, Unsupported, ".incbin"),
    ],
)
def test_what_cannot_be_read_says_why(text, keys, error, words):
    with pytest.raises(error, match=words.replace(".", r"\.")):
        read_listing(side(text, **keys))


def test_addresses_that_no_longer_join_up_are_not_believed():
    edited = DUMP.replace("\tv_mov_b32_e32", "\ts_nop 0\n\tv_mov_b32_e32")
    with pytest.raises(Unsupported, match="needs llvm-mc"):
        read_listing(side(edited), "gfx900")


@pytest.mark.parametrize("branch", ["s_branch 2", "s_branch_e32 2", "s_branch(2)"])
def test_an_offset_over_padding_is_left_to_the_assembler(branch):
    with pytest.raises(Unsupported, match="needs llvm-mc"):
        read_listing(side(f"{branch}\n.p2align 4\nv_nop\nv_nop\nv_nop"), "gfx900")


def test_a_fragment_needs_no_assembler_for_offsets_and_numbered_labels():
    for text in (".Ltop:\ns_cbranch_scc1 1\ns_nop 0", "1: s_cbranch_scc1 1b"):
        assert read_listing(side(text)).source.text == text


def test_a_comment_may_start_like_a_directive_of_the_preprocessor():
    assert instructions(read_listing(side("# if it is 0\nv_nop"))) == ["v_nop"]


def test_a_template_has_its_own_section_and_a_long_name():
    name = "_Z" + "N2ck" * 3000
    text = (
        f'.section .text.{name},"axG",@progbits,{name},comdat\n.type {name},@function\n{name}:\n'
        "s_endpgm\n.text\n.p2alignl 6, 3212836864\n.fill 256, 4, 3212836864\n"
    )
    proof = Proof("", Position(""), side(text), side("s_endpgm"), target="gfx942")
    assert check(proof).verdict == "proved"


def test_the_hosts_part_of_a_bundle_is_passed_over():
    mark = "# __CLANG_OFFLOAD_BUNDLE____{}__ host-x86_64-unknown-linux-gnu-\n".format
    bundle = FILE + mark("START") + "scale:\n\tmovq %rdi, %rax\n\t.odd\n" + mark("END")
    assert function_names(side(bundle)) == ["scale", "helper"]


@pytest.mark.parametrize("system", ["amdpal", "mesa3d"])
def test_a_shader_runs_off_its_end(system):
    text = (
        f'.section .AMDGPU.config,"",@progbits\n.long 45096\n.text\n.type ps,@function\nps:\n'
        f"v_nop\n.Lend:\n.size ps, .Lend-ps\n.fill 48, 4, 0\n"
        f'.amd_amdgpu_isa "amdgcn-amd-{system}--gfx1030"\n'
    )
    listing = read_listing(side(text))
    assert (instructions(listing), listing.target) == (["v_nop"], "gfx1030")


def test_included_lines_keep_their_own_places(tmp_path):
    (tmp_path / "part.inc").write_text("\ns_nop 1\n")
    (tmp_path / "code.s").write_text('.include "part.inc"\ns_nop 2\n')
    source = read_listing(Side("asm", with_includes(read_source(tmp_path / "code.s")))).source
    lines = source.text.split("\n")
    assert source.position(lines.index("s_nop 1") + 1)[:2] == (str(tmp_path / "part.inc"), 2)
    assert source.position(lines.index("s_nop 2") + 1)[:2] == (str(tmp_path / "code.s"), 2)
    (tmp_path / "part.inc").write_text('.include "code.s"\n')
    with pytest.raises(InputError, match="includes itself"):
        with_includes(read_source(tmp_path / "code.s"))


def test_damaged_files_give_a_listing_or_a_message():
    chance, outcomes = random.Random(0), set()
    for _ in range(1500):
        text = chance.choice([FILE, DUMP])
        for _ in range(chance.randint(1, 3)):
            start, other = chance.randrange(len(text)), chance.randrange(len(text))
            text = text[:start] + text[other : other + 9] + text[start + chance.randrange(30) :]
        chosen = replace(side(text), function=chance.choice([None, "scale", "k"]))
        try:
            outcomes.add(type(read_listing(chosen, "gfx1100")).__name__)
        except SmtsemError as error:
            outcomes.add(type(error).__name__)
    assert outcomes == {"Listing", "InputError", "Unsupported"}


def test_functions_may_run_on_into_each_other_up_to_a_limit():
    def names(count):
        text = "".join(f".type f{n},@function\nf{n}:\ns_nop 0\n" for n in range(count))
        return function_names(Side("asm", Source(text)), "gfx942")

    assert names(3) == ["f0", "f1", "f2"]
    with pytest.raises(InputError, match="run on into each other"):
        names(5000)
