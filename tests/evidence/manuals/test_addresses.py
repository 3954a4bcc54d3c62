"""Addresses and range checks, against models made from the manuals' formulas and tables.

The sections are CDNA4 9.1.5 and 11.4, RDNA3 9.4 and RDNA4 8.1 and 9.4.
"""

import random
from typing import NamedTuple

import pytest
from assembly.running import read, run

from smtsem.core.locations import SPACES, register
from smtsem.core.targets import generation
from smtsem.emulator.arrays import integers
from smtsem.emulator.domain import Emulator
from smtsem.emulator.states import state_from_json
from smtsem.executor import Executor, State

LANE, OFFSET = 9, 4
DATA = [0x11111111, 0x22222222]


def marked(addresses):
    """Memory in which each of these dwords holds something of its own."""
    return {hex(each): mark(each).to_bytes(4, "little").hex() for each in addresses}


def mark(address):
    return (address * 0x9E3779B1 | 1) % 2**32


def executed(program, state, wave=64):
    return Executor(State(Emulator(wave, state_from_json(state, wave)))).run(program)


def words(final, bank, first, count):
    columns = (integers(final.read(register(bank, first + n))) for n in range(count))
    return [column[LANE % len(column)] for column in columns]


def dwords(final, space):
    chunks = final.read(SPACES[space]).item().chunks().items()
    found = {
        start + n: int.from_bytes(data[n : n + 4], "little")
        for start, data in chunks
        for n in range(0, len(data), 4)
    }
    return {address: value for address, value in found.items() if value}


class Buffer(NamedTuple):
    gfx: int
    base: int
    stride: int
    records: int
    swizzle: int
    """The element size, or 0."""
    index_stride: int
    adds_lane: bool
    check: int
    format: int
    scale: int

    def resource(self):
        stride = self.stride % 2**14 << 48
        swizzle = bool(self.swizzle) << 63 | 1 << 62  # which only concerns the cache
        if self.gfx >= 11:
            swizzle = {0: 0, 4: 1, 16: 3}[self.swizzle] << 62
        top = 1 << 11 | self.format << 12 | self.index_stride << 21 | self.adds_lane << 23
        if self.gfx <= 9:
            top = top & ~(15 << 15) | (self.stride >> 14 if self.adds_lane else 7) << 15
            top |= (self.gfx == 8) * max(self.swizzle.bit_length() - 2, 0) << 19
        else:
            top |= self.check << 28 | (self.gfx >= 11) * self.scale << 18
        whole = top << 96 | self.records << 64 | swizzle | stride | self.base
        return {f"s{n}": whole >> 32 * n & 0xFFFFFFFF for n in range(4)}

    def bytes_apart(self):
        return self.stride * ([1, 4, 8, 32][self.scale] if self.gfx == 12 else 1)

    def address(self, index, offset, scalar):
        index += LANE * self.adds_lane
        if not self.swizzle:
            return self.base + scalar + index * self.bytes_apart() + offset
        if self.gfx == 12:
            offset, scalar = offset + scalar, 0
        group = 8 << self.index_stride
        above = index // group * self.bytes_apart() + offset // self.swizzle * self.swizzle
        below = index % group * self.swizzle + offset % self.swizzle
        return self.base + scalar + above * group + below

    def holds(self, is_indexed, index, offset, scalar):
        """Whether the dword at `offset` is in range."""
        has_record = index + LANE * self.adds_lane < self.records
        if self.gfx <= 9:
            if self.adds_lane and not is_indexed:
                return True
            return has_record if is_indexed and self.stride else offset < self.records
        if self.gfx >= 11 and not (self.format or self.adds_lane):
            return False
        structured = has_record and offset + 4 <= self.bytes_apart()
        raw = structured if self.swizzle and self.stride else offset + 4 <= self.records - scalar
        return [structured, has_record, self.records != 0, raw][self.check]


def random_buffer(gfx, choices, is_wide):
    sizes = {8: [4, 8, 16], 9: [4], 10: [4]}.get(gfx, [4, 16])
    swizzle = 0 if is_wide else choices.choice([0, *sizes])
    adds_lane = not swizzle and choices.random() < 0.3
    strides = [0, 16, 32, 48, 0x2010] + [0x24010] * (adds_lane and gfx <= 9)
    return Buffer(
        gfx,
        choices.choice([0x100, 0x8000_8000_0100]),
        choices.choice(strides),
        choices.choice([0, 1, 3, 4, 7, 11, 12, 13, 15, 16, 20, 21, 24, 32, 40, 100, 0x8000_0000]),
        swizzle,
        choices.randrange(4),
        adds_lane,
        choices.randrange(4),
        choices.choice([0, 1, 32, 22, 22, 22]),
        choices.randrange(4),
    )


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("target", ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1200"])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("load_dword", "v4"),
        ("load_dwordx2", "v[4:5]"),
        ("store_dword", "v4"),
        ("store_dwordx2", "v[4:5]"),
        ("atomic_swap_x2", "v[4:5]"),
    ],
)
def test_a_buffer_access(name, data, target, is_indexed):
    address = "v[0:1], s[0:3], s4 idxen" if is_indexed else "v1, s[0:3], s4"
    program = read(f"buffer_{name} {data}, {address} offen offset:{OFFSET}", target, 64)
    choices, count = random.Random(f"{name} {target}"), 1 + name.endswith("x2")
    for _ in range(100 if name == "load_dword" else 16):
        buffer = random_buffer(generation(target), choices, count > 1)
        index, offset = is_indexed * choices.choice([0, 3, 12, 75]), choices.choice([0, 4, 12, 28])
        scalar = choices.choice([0, 8, 24])
        places = [(index, offset + OFFSET + 4 * n, scalar) for n in range(count)]
        held = [buffer.holds(is_indexed, *place) for place in places]
        held = [all(held)] * count if "atomic" in name else held
        addresses = [buffer.address(*place) for place in places]
        state = {"exec": 1 << LANE, "v0": index, "v1": offset, "v4": DATA[0], "v5": DATA[1]}
        state |= buffer.resource() | {"s4": scalar, "memory": marked(addresses)}
        final = executed(program, state)
        if "load" in name:
            wanted = [mark(each) * is_held for each, is_held in zip(addresses, held, strict=True)]
            assert words(final, "v", 4, count) == wanted, (buffer, places)
        else:
            wanted = {each: DATA[n] if held[n] else mark(each) for n, each in enumerate(addresses)}
            assert dwords(final, "memory") == wanted, (buffer, places)


@pytest.mark.parametrize(
    "access",
    [
        "load_dword v4",
        "load_short_d16 v4",
        "store_dword v4",
        "atomic_add v4",
        "atomic_cmpswap v[4:5]",
        "atomic_csub_u32 v4",
    ],
)
def test_each_kind_of_buffer_access_takes_an_index(access):
    """It does as the same access at the address that the index stands for."""
    buffer = Buffer(11, 0x100, 16, 99, 0, 0, False, 1, 22, 0)
    state = {"exec": 1 << LANE, "v0": 3, "v1": 8, "v2": 56, "v4": 6, "v5": mark(0x144), "s4": 8}

    state |= buffer.resource() | {"memory": marked([0x144])}
    results = []
    for address in ("v[0:1], s[0:3], s4 idxen", "v2, s[0:3], s4"):
        tail = "offen offset:4" + " glc" * ("atomic" in access)
        final = executed(read(f"buffer_{access}, {address} {tail}", "gfx1100", 64), state)
        results.append((words(final, "v", 4, 1), dwords(final, "memory")))
    assert results[0] == results[1] != ([6], {0x144: mark(0x144)})
    assert results[0][1].keys() == {0x144}


@pytest.mark.parametrize("wave", [32, 64])
def test_a_scratch_buffer_is_private_memory(wave):
    """A buffer's base and scalar offset count the bytes of the whole wave, and scratch a lane's."""
    buffer = Buffer(10, 8 * wave, 0, 99, 4, 3, True, 2, 22, 0)
    state = {"exec": 1 << LANE, "v1": 8, "v4": 5, "s4": 16 * wave, "s5": 20, **buffer.resource()}
    code = """
        scratch_store_dword off, v4, s5 offset:16
        buffer_atomic_add v4, v1, s[0:3], s4 offen offset:4
        buffer_load_dword v6, v1, s[0:3], s4 offen offset:4
        buffer_store_dword v6, v1, s[0:3], s4 offen
        scratch_load_dword v7, v1, off offset:24
    """
    assert words(executed(read(code, "gfx1030", wave), state, wave), "v", 6, 2) == [10, 10]


@pytest.mark.parametrize("target", ["gfx1100", "gfx1200"])
def test_a_scalar_buffer_load(target):
    program, choices = (
        read("s_buffer_load_b64 s[8:9], s[0:3], s4 offset:7", target),
        random.Random(0),
    )
    for _ in range(40):
        base, stride = choices.choice([0x100, 0x8000_0000_0103]), choices.choice([0, 1, 4, 0x2000])
        records, scalar = choices.choice([0, 1, 3, 4, 12, 14, 16, 20]), choices.choice([0, 7, 10])
        size = (stride or 1) * records & (~3 if target == "gfx1200" else -1)
        offsets = [4 + (scalar & ~3) + n for n in (0, 4)]
        buffer = Buffer(11, base, stride, records, 0, 0, False, 0, 0, 0)
        state = buffer.resource() | {"s4": scalar}
        state |= {"memory": marked((base & ~3) + each for each in offsets)}
        wanted = [mark((base & ~3) + each) * (each < size) for each in offsets]
        assert words(executed(program, state, 32), "s", 8, 2) == wanted


@pytest.mark.parametrize(("name", "result"), [("u8", 0x07), ("u16", 0x0504)])
def test_a_narrow_scalar_load_aligns_to_its_size(name, result):
    state = {"s0": 1, "s2": 3, "memory": {"0": bytes(range(16)).hex()}}
    program = read(f"s_load_{name} s8, s[0:1], s2 offset:3", "gfx1200")
    assert words(executed(program, state, 32), "s", 8, 1) == [result]


@pytest.mark.parametrize(
    ("target", "m0", "size"),
    [
        ("gfx803", 0x100, 0x100),
        ("gfx803", -1, 0x10000),
        ("gfx1100", 0, 0x10000),
        ("gfx950", 0, 0x28000),
    ],
)
def test_lds_ends_where_the_manual_says(target, m0, size):
    code = "ds_write_b32 v0, v1\nds_add_rtn_u32 v2, v0, v1\nds_read_b32 v3, v0\nds_read_u8 v4, v5"
    program = read(code, target, 64)
    for address, is_held in ((size - 4, True), (size, False)):
        state = {"exec": 1 << LANE, "m0": m0 % 2**32, "v0": address, "v1": 0x5000000}
        final = executed(program, state | {"v5": size - is_held, "lds": marked([size])})
        assert words(final, "v", 2, 3) == [each * is_held for each in (0x5000000, 0xA000000, 0xA)]
        assert dwords(final, "lds")[size] == mark(size)


@pytest.mark.parametrize(
    ("access", "aligned"),
    [("read_b32 v4", 28), ("read_b64 v[4:5]", 24), ("read_b96 v[4:6]", 16), ("or_rtn_b32 v4", 28)],
)
def test_gfx8_aligns_an_lds_address(access, aligned):
    program = read(f"ds_{access}, v0" + ", v1" * ("rtn" in access), "gfx803")
    state = {"exec": 1 << LANE, "m0": 0x100, "v0": 31, "lds": marked(range(0, 64, 4))}
    assert words(executed(program, state), "v", 4, 1) == [mark(aligned)]


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("ds_write2_b32 v0, v1, v2 offset0:3 offset1:3", {28: 1}),
        ("ds_write2st64_b32 v0, v1, v2 offset0:3 offset1:5", {784: 1, 1296: 2}),
        ("ds_wrxchg2_rtn_b32 v[4:5], v0, v1, v2 offset0:3 offset1:3", {28: 1}),
    ],
)
def test_equal_offsets_write_the_first_operand_alone(code, wanted):
    state = {"exec": 1 << LANE, "v0": 16, "v1": 1, "v2": 2}
    assert dwords(executed(read(code), state), "lds") == wanted


@pytest.mark.parametrize("bits", [4, 8, 16])
def test_a_transposing_read_gives_columns(bits):
    """Each group of sixteen lanes reads rows of sixteen elements, and a lane gets one column."""
    choices, rows = random.Random(bits), 64 // bits
    elements = [choices.getrandbits(bits) for _ in range(64 * rows)]
    content = sum(each << bits * n for n, each in enumerate(elements)).to_bytes(512, "little")
    state = {"v0": [8 * lane for lane in range(64)], "lds": {"0x10": content.hex()}}
    final = executed(read(f"ds_read_b64_tr_b{bits} v[4:5], v0 offset:16", "gfx950"), state)
    low, high = (integers(final.read(register("v", n))) for n in (4, 5))
    for lane in range(64):
        column = elements[lane // 16 * 16 * rows + lane % 16 :: 16][:rows]
        assert high[lane] << 32 | low[lane] == sum(x << bits * n for n, x in enumerate(column))


def test_a_transposing_read_needs_every_lane():
    for active, rules in ((-1, ()), (1, ("transpose-with-inactive-lanes",))):
        assert run("ds_read_b64_tr_b8 v[4:5], v0", "gfx950", {"exec": active}).rules == rules


def test_an_atomic_out_of_range_returns_zero():
    buffer = Buffer(11, 0x100, 0, 16, 0, 0, False, 3, 22, 0)
    program = read("buffer_atomic_add v4, v1, s[0:3], s4 offen glc", "gfx1100", 64)
    for scalar, returned in ((12, mark(0x10C)), (16, 0)):
        state = {"exec": 1 << LANE, "v4": 6, "s4": scalar, "memory": marked([0x10C, 0x110])}
        assert words(executed(program, state | buffer.resource()), "v", 4, 1) == [returned]


@pytest.mark.parametrize(("code", "first"), [("b64 v0, v[2:3]", 24), ("b32 v0, v2", 28)])
def test_gfx8_aligns_an_lds_store(code, first):
    state = {"exec": 1 << LANE, "m0": 0x100, "v0": 31, "v2": 5}
    assert dwords(executed(read(f"ds_write_{code}", "gfx803"), state), "lds") == {first: 5}


@pytest.mark.parametrize("access", ["load_short_d16 v4", "atomic_cmpswap v[4:5]"])
def test_a_raw_buffer_with_a_stride_checks_the_offset(access):
    buffer = Buffer(9, 0x100, 16, 8, 0, 0, False, 0, 22, 0)
    state = {"exec": 1 << LANE, "v1": 8, "memory": marked([0x10C]), **buffer.resource()}
    tail = "offen offset:4" + " glc" * ("atomic" in access)
    final = executed(read(f"buffer_{access}, v1, s[0:3], 0 {tail}", "gfx900"), state)
    assert words(final, "v", 4, 1) == [0]


def test_a_wide_lds_access_may_end_at_the_last_byte():
    state = {"exec": 1 << LANE, "v0": 0xFFF0, "lds": marked(range(0xFFF0, 0x10000, 4))}
    final = executed(read("ds_load_b128 v[4:7], v0", "gfx1100", 64), state)
    assert words(final, "v", 4, 4) == [mark(each) for each in range(0xFFF0, 0x10000, 4)]


def test_the_lane_offset_of_lds_has_sixteen_bits_of_m0():
    state = {"exec": 1 << LANE, "m0": 0x18000, "lds": marked([0x8000 + 4 * LANE])}
    final = executed(read("ds_read_addtid_b32 v4"), state)
    assert words(final, "v", 4, 1) == [mark(0x8000 + 4 * LANE)]


def test_a_six_bit_transposing_read_loses_no_element():
    """The manual gives no order, but each element that was read must arrive exactly once."""
    program = read("ds_read_b96_tr_b6 v[4:6], v0", "gfx950")
    arrived = [0] * 1024
    for shift in (0, 6):
        content = sum((n >> shift & 63) << 6 * n for n in range(1024)).to_bytes(768, "little")
        final = executed(program, {"v0": list(range(0, 768, 12)), "lds": {"0": content.hex()}})
        rows = zip(*(integers(final.read(register("v", n))) for n in (4, 5, 6)), strict=True)
        whole = sum((c << 64 | b << 32 | a) << 96 * lane for lane, (a, b, c) in enumerate(rows))
        arrived = [each | (whole >> 6 * n & 63) << shift for n, each in enumerate(arrived)]
    assert sorted(arrived) == list(range(1024))
