import json
import random

import pytest

import smtsem


@pytest.fixture
def lanes(cli, tmp_path):
    def lanes(code, *flags):
        (tmp_path / "code.s").write_text(code)
        return cli("lanes", tmp_path / "code.s", "--target", "gfx950", *flags).out

    return lanes


def sources(out, register):
    return json.loads(out)["registers"][register]["from"]


def test_a_swizzle_is_named_and_drawn(lanes):
    out = lanes("ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,4)")
    assert out.startswith("v0 comes from v1[lane ^ 4]:\n  lane  0:  4  5  6  7  0  1")
    assert "may change" not in out


def test_an_index_that_is_not_given_is_pointed_out(lanes):
    code = "v_lshlrev_b32 v3, 2, v2\nds_bpermute_b32 v0, v3, v1"
    assert "may change with v2" in lanes(code)
    assert "may change" not in lanes(code, "--set", "v2=5")
    assert sources(lanes(code, "--set", "v2=5", "--json", "-"), "v0") == [[["v1", 5]]] * 64


def test_a_sum_comes_from_all_its_lanes(lanes):
    code = "v_add_u32_dpp v0, v0, v0 row_shr:1\nv_add_u32_dpp v0, v0, v0 row_shr:2"
    assert sources(lanes(code, "--json", "-"), "v0")[7] == [["v0", lane] for lane in range(4, 8)]


def test_values_are_followed_through_lds_and_wide_moves(lanes):
    code = "v_lshlrev_b32 v2, 3, v9\nds_write_b64 v2, v[4:5]\nds_read_b64 v[0:1], v2 offset:4"
    out = lanes(code, "--set", "v9=lane", "--json", "-")
    assert sources(out, "v0")[3] == [["v5", 3]]
    assert sources(out, "v1")[3] == [["v4", 4]]
    assert sources(out, "v1")[63] == [["lds", None]]


def test_an_unspecified_value_is_shown_as_such(lanes):
    assert "unspecified" in lanes("v_permlane16_swap_b32 v0, v1", "--set", "exec=0x10000")


def test_the_map_predicts_the_emulator(lanes):
    draw = random.Random(2)
    moves = ["v_permlane32_swap_b32 v0, v1", "v_mov_b32_dpp v0, v1 row_ror:3 bank_mask:0x5"]
    moves += ["ds_swizzle_b32 v1, v0 offset:0x041f", "v_mov_b32_dpp v1, v1 wave_shl:1"]
    state = {name: [hex(draw.getrandbits(32)) for _ in range(64)] for name in ("v0", "v1")}
    for _ in range(5):
        code = "\n".join([moves[0], *draw.choices(moves, k=4)])
        out, final = lanes(code, "--json", "-"), smtsem.run(code, state, target="gfx950")
        for name in state:
            assert final[name] == [state[source][lane] for ((source, lane),) in sources(out, name)]
