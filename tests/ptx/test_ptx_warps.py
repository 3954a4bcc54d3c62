"""Instructions in which threads meet, against a model of one warp."""

import operator
import random
from functools import reduce

import pytest
from ptx.ptx_running import run

WORD = 0xFFFFFFFF


def shuffle_source(mode, lane, b, c):
    step, segment = b & 31, c >> 8 & 31
    bound = lane & segment | c & 31 & ~segment
    sources = {
        "up": lane - step,
        "down": lane + step,
        "bfly": lane ^ step,
        "idx": lane & segment | step & ~segment,
    }
    in_range = sources[mode] >= bound if mode == "up" else sources[mode] <= bound
    return sources[mode] if in_range else lane, in_range


@pytest.mark.parametrize("wave", [32, 64])
@pytest.mark.parametrize("mode", ["up", "down", "bfly", "idx"])
def test_shuffles_stay_in_their_warp(mode, wave):
    rng = random.Random(mode)
    a, b, c = ([rng.getrandbits(32) for _ in range(wave)] for _ in range(3))
    end = run(f"shfl.sync.{mode}.b32 d|p, a, b, c, -1;", wave, a=a, b=b, c=c)
    for lane in range(wave):
        source, in_range = shuffle_source(mode, lane & 31, b[lane], c[lane])
        assert (end["d"][lane], end["p"][lane]) == (a[lane & 32 | source], in_range)
    assert not end["rules"]


@pytest.mark.parametrize(
    ("text", "exec_mask"),
    [
        ("shfl.sync.bfly.b32 d, a, 1, 31, -1;", 1),
        ("shfl.sync.bfly.b32 d, a, 1, 31, 1;", 1),
        ("setp.eq.u32 p, %laneid, 0; @p shfl.sync.bfly.b32 d, a, 1, 31, -1;", -1),
    ],
)
def test_an_absent_source_is_unspecified(text, exec_mask):
    assert "ptx-absent-source" in run(text, exec_mask=exec_mask)["rules"]


def as_signed(value):
    return value - (value >> 31 << 32)


def mask_of(lanes):
    return sum(1 << lane for lane in lanes)


MODELS = {
    "vote.sync.ballot.b32 d, !p, m": lambda a, own: mask_of(i for i in a if not a[i]),
    "vote.sync.all.pred d, p, m": lambda a, own: all(a.values()),
    "vote.sync.any.pred d, p, m": lambda a, own: any(a.values()),
    "vote.sync.uni.pred d, p, m": lambda a, own: len(set(map(bool, a.values()))) == 1,
    "match.any.sync.b32 d, a, m": lambda a, own: mask_of(i for i in a if a[i] == own),
    "match.all.sync.b32 d, a, m": lambda a, own: mask_of(a) * (set(a.values()) == {own}),
    "match.all.sync.b32 _|d, a, m": lambda a, own: set(a.values()) == {own},
    "redux.sync.add.s32 d, a, m": lambda a, own: sum(a.values()) & WORD,
    "redux.sync.min.u32 d, a, m": lambda a, own: min(a.values()),
    "redux.sync.min.s32 d, a, m": lambda a, own: min(a.values(), key=as_signed),
    "redux.sync.max.u32 d, a, m": lambda a, own: max(a.values()),
    "redux.sync.max.s32 d, a, m": lambda a, own: max(a.values(), key=as_signed),
    "redux.sync.and.b32 d, a, m": lambda a, own: reduce(operator.and_, a.values()),
    "redux.sync.or.b32 d, a, m": lambda a, own: reduce(operator.or_, a.values()),
    "redux.sync.xor.b32 d, a, m": lambda a, own: reduce(operator.xor, a.values()),
}


@pytest.mark.parametrize("text", MODELS)
def test_collectives_cover_the_active_members_of_each_group(text):
    rng = random.Random(text)
    groups = [rng.randrange(8) for _ in range(64)]
    members = [mask_of(j for j in range(32) if groups[i & 32 | j] == groups[i]) for i in range(64)]
    a = [rng.choice([0, 5, 5, 0x80000001]) for _ in range(64)]
    active = rng.getrandbits(64) | rng.getrandbits(64)
    d = run(f"setp.ne.u32 p, a, 0; {text};", 64, active, a=a, m=members)["d"]
    for lane in (lane for lane in range(64) if active >> lane & 1):
        present = members[lane] & active >> (lane & 32)
        offered = {j: a[lane & 32 | j] for j in range(32) if present >> j & 1}
        assert d[lane] == MODELS[text](offered, a[lane])


def test_special_registers_and_activemask_are_those_of_the_warp():
    text = "".join(f"mov.u32 {n}, %lanemask_{n};" for n in ("eq", "lt", "le", "ge", "gt"))
    end = run(text + "mov.u32 i, %laneid; activemask.b32 m;", 64, 0x80000006_00000001)
    names = ("i", "m", "eq", "lt", "le", "ge", "gt")
    assert [end[name][34] for name in names] == [2, 0x80000006, 4, 3, 7, WORD - 3, WORD - 7]
    assert [end[name][63] for name in ("le", "gt")] == [WORD, 0]


TWO_WAYS = """
    setp.lt.u32 p, %laneid, 16;
    @p bra LOW;
    vote.sync.ballot.b32 d, 1, {high};
    bra END;
LOW: vote.sync.ballot.b32 d, 1, {low};
END:
"""


def test_threads_that_would_meet_across_branches_are_not_followed():
    assert run(TWO_WAYS.format(low=-1, high=-1))["rules"] == {".cut_short"}
    apart = run(TWO_WAYS.format(low=0xFFFF, high=0xFFFF0000))
    assert (apart["rules"], apart["d"][0], apart["d"][31]) == (set(), 0xFFFF, 0xFFFF0000)
