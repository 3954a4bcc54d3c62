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
