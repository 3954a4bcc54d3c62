import random

import pytest

from smtsem.core.errors import InputError
from smtsem.core.locations import Location
from smtsem.emulator.states import state_from_json, state_to_json


def tidied(state, wave=64, others=()):
    return state_to_json(state_from_json(state, wave, others=others), wave)


def test_an_absent_exec_is_all_ones():
    assert tidied({}, 32) == {"exec": "0xffffffff"}
    assert tidied({"exec_hi": 0}) == {"exec": "0xffffffff"}


def test_the_forms_that_users_write():
    state = {"EXEC": 1, "v[0:1]": "0x200000001", "s2": -1, "v3": [7], "scc": 1, "s4": "010"}
    state |= {"lds": {"0x10": "00ff", "18": "AB"}, "mode": "0x3f0", "s5": None}
    assert tidied(state) == {
        "exec": "0x1",
        "v0": "0x1",
        "v1": "0x2",
        "v3": ["0x7"] + ["0x0"] * 63,
        "lds": {"0x10": "00ffab"},
        "s2": "0xffffffff",
        "s4": "0xa",
        "scc": 1,
    }


def test_random_states_survive_a_round_trip():
    draw = random.Random(0)
    wide = Location("%wide", 128, varying=True)
    for wave in (32, 64) * 10:
        state = {name: hex(draw.getrandbits(wave)) for name in ("exec", "vcc")}
        state["a7"] = [hex(draw.getrandbits(32)) for _ in range(wave)]
        state["%wide"] = [hex(draw.getrandbits(128)) for _ in range(wave)]
        state["memory"] = {hex(draw.getrandbits(63)): draw.randbytes(9).hex()}
        assert tidied(state, wave, [wide]) == state


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ([], "expected a state"),
        ({"exce": 1}, "did you mean 'exec'"),
        ({"exec": "0x100000000"}, "does not fit in 32 bits"),
        ({"scc": 2}, "does not fit"),
        ({"s0": [1]}, "not a list"),
        ({"v0": [0] * 33}, "33 values for 32 lanes"),
        ({"v0": 1.5}, "expected an integer"),
        ({"v0": "ff"}, "expected an integer"),
        ({"memory": {"0x0": "123"}}, "pairs of hex digits"),
        ({"memory": 3}, "bytes by address"),
    ],
)
def test_a_bad_state_is_refused(state, message):
    with pytest.raises(InputError, match=message):
        state_from_json(state, 32)
