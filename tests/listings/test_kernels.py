"""What a kernel's descriptor means for a claim."""

import pytest
from listings.test_text import side

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof


def kernel(target, code, **fields):
    directives = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    return (
        f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\nk:\n{code}\n.Lend:\ns_endpgm\n'
        f".rodata\n.amdhsa_kernel k\n{directives}.end_amdhsa_kernel\n"
    )


def verdict(before, after, **keys):
    return check(Proof("", Position(""), after, before, **keys)).verdict


@pytest.mark.parametrize(("denormals", "wanted"), [(3, "proved"), (0, "refuted")])
def test_a_fragment_runs_in_the_mode_of_the_kernel_that_it_is_held_against(denormals, wanted):
    text = kernel("gfx942", "v_mov_b32 v0, 1", float_denorm_mode_32=denormals)
    part, fragment = side(text, labels=("k", ".Lend")), side("v_mul_f32_e64 v0, 1.0, 1")
    assert verdict(part, fragment, target="gfx942") == wanted


@pytest.mark.parametrize(("bits", "wanted"), [(64, "proved"), (32, "refuted")])
def test_a_fragment_has_the_wave_size_of_that_kernel(bits, wanted):
    text = kernel("gfx1100", "s_mov_b64 s[0:1], exec", wavefront_size32=0)
    code = {64: "s_or_b64 s[0:1], exec, 0", 32: "s_mov_b32 s0, exec_lo"}[bits]
    part = side(text, labels=("k", ".Lend"))
    assert verdict(part, side(code), target="gfx1100", scratch=(Source("scc"),)) == wanted


KERNARG = {"user_sgpr_kernarg_segment_ptr": 1}
BEHIND_DISPATCH = KERNARG | {"user_sgpr_dispatch_ptr": 1}
WITH_Y = {"system_vgpr_workitem_id": 1}
WAVE64 = {"wavefront_size32": 0}


@pytest.mark.parametrize(
    ("before", "after", "right", "wrong"),
    [
        (("gfx942", "s0", KERNARG), ("gfx942", BEHIND_DISPATCH), "v_mov_b32 v9, s2", "s0"),
        (("gfx942", "s2", KERNARG), ("gfx1200", KERNARG | WAVE64), "v_mov_b32 v9, ttmp9", "s2"),
        (("gfx942", "v0", {}), ("gfx942", WITH_Y), "v_and_b32 v9, 1023, v0", "v0"),
        (("gfx900", "v1", WITH_Y), ("gfx942", WITH_Y), "v_lshrrev_b32 v9, 10, v0", "v1"),
    ],
)
def test_two_kernels_get_one_launch_in_the_registers_of_each(before, after, right, wrong):
    def of(target, code, fields):
        return side(kernel(target, code, **fields))

    first = of(before[0], f"v_mov_b32 v9, {before[1]}", before[2])
    for code, wanted in ((right, "proved"), (f"v_mov_b32 v9, {wrong}", "refuted")):
        assert verdict(first, of(after[0], code, after[1])) == wanted
