"""What the memory instructions do at the edges, with results worked out from AMD's manuals."""

import pytest

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.core.locations import SPACES, register
from smtsem.core.targets import machine_for
from smtsem.emulator.arrays import integers, row
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import Memory, batch
from smtsem.executor import Executor, State

COUNTING = Memory.from_chunks({0: bytes(range(256)), 0xFFF0: bytes(range(0xE0, 0x100))})
RAW = {"gfx942": 0x20000, "gfx1030": 0x31016000, "gfx1100": 0x31004000, "gfx1200": 0x31004000}


def run(target, code, lanes=1, **registers):
    machine = machine_for(target)
    inputs = {space: batch([COUNTING]) for space in SPACES.values()}
    for name, value in registers.items():
        values = value if isinstance(value, list) else [value]
        inputs[register(name[0], int(name[1:]))] = row(values, 32)
    enable = f"s_mov_b64 exec, {lanes}" if machine.wave == 64 else f"s_mov_b32 exec_lo, {lanes}"
    program = read_assembly(Source(f"{enable}\n{code}".replace(";", "\n")), machine)
    return Executor(State(Emulator(machine.wave, inputs))).run(program)


def words(state, first, count=1, bank="v"):
    return [integers(state.read(register(bank, first + i)))[0] for i in range(count)]


@pytest.mark.parametrize(
    ("target", "code", "expected"),
    [
        ("gfx803", "flat_load_sbyte v4, v[0:1]", [0xFFFFFF81]),
        ("gfx900", "global_load_dwordx2 v[4:5], v[0:1], off offset:-128", [0x04030201, 0x08070605]),
        ("gfx900", "global_load_sbyte_d16_hi v4, v0, s[0:1]", [0xFF81BBBB]),
        ("gfx1100", "global_load_d16_u8 v4, v0, s[0:1] offset:1", [0xAAAA0082]),
        ("gfx1200", "scratch_load_i16 v4, v0, s0 offset:1", [0xFFFF8382]),
        ("gfx1030", "global_load_dword_addtid v4, s[0:1] offset:8", [0x0B0A0908]),
        ("gfx803", "s_mov_b32 m0, -1; ds_read_b32 v4, v0", [0x83828180]),
        ("gfx803", "s_mov_b32 m0, 0x80; ds_read_b32 v4, v0", [0]),
        ("gfx942", "ds_read_b32 v4, v0", [0x84838281]),
        ("gfx942", "ds_read2st64_b32 v[4:5], v1 offset0:1", [0, 0x03020100]),
        ("gfx1100", "ds_load_b64 v[4:5], v1 offset:0xfffc", [0, 0]),
        ("gfx1200", "ds_load_b64 v[4:5], v1 offset:0xfffc", [0xEFEEEDEC, 0]),
        ("gfx950", "ds_read_b64 v[4:5], v1 offset:0xfffc", [0xEFEEEDEC, 0xF3F2F1F0]),
        ("gfx942", "ds_write2_b32 v1, v0, v4; ds_read_b32 v4, v1", [0x81]),
        ("gfx942", "ds_mskor_b32 v1, v4, v0; ds_read_b32 v4, v1", [0x01000081]),
        ("gfx942", "ds_min_i32 v1, v4; ds_read_b32 v4, v1", [0xAAAABBBB]),
        ("gfx942", "ds_dec_u32 v1, v0; ds_read_b32 v4, v1", [0x81]),
        ("gfx1200", "ds_sub_clamp_u32 v1, v4; ds_load_b32 v4, v1", [0]),
        ("gfx1200", "ds_cond_sub_u32 v1, v4; ds_load_b32 v4, v1", [0x03020100]),
    ],
)
def test_a_result(target, code, expected):
    assert words(run(target, code, v0=0x81, v4=0xAAAABBBB), 4, len(expected)) == expected


@pytest.mark.parametrize(
    ("target", "operands", "records", "in_range"),
    [
        ("gfx942", "v0, s[0:3], 0 offen", 13, 2),
        ("gfx1030", "v0, s[0:3], 0 offen", 13, 1),
        ("gfx1200", "v0, s[0:3], null offen", 16, 2),
        ("gfx942", "off, s[0:3], 8", 12, 3),
        ("gfx1100", "off, s[0:3], 8", 12, 1),
        ("gfx1100", "off, s[0:3], 8", 4, 0),
    ],
)
def test_a_raw_buffer_checks_each_dword(target, operands, records, in_range):
    state = {"v0": 8, "s2": records, "s3": RAW[target]}
    loaded = run(target, f"buffer_load_dwordx4 v[4:7], {operands}", **state)
    expected = [0x0B0A0908, 0x0F0E0D0C, 0x13121110][:in_range]
    assert words(loaded, 4, 4) == expected + [0] * (4 - in_range)
    stored = run(target, f"buffer_store_dwordx4 v[4:7], {operands}", **state)
    changed = stored.read(SPACES["memory"]).item().differences(COUNTING)
    assert changed.tolist() == list(range(8, 8 + 4 * in_range))


@pytest.mark.parametrize(("index", "expected"), [(2, 0x27262524), (3, 0)])
def test_a_structured_buffer_checks_the_index(index, expected):
    code = "buffer_load_dword v4, v[0:1], s[0:3], 0 idxen offen"
    state = run("gfx942", code, v0=index, v1=4, s1=16 << 16, s2=3, s3=RAW["gfx942"])
    assert words(state, 4) == [expected]


def test_a_buffer_atomic_returns_in_its_data():
    code = "buffer_atomic_cmpswap v[4:5], off, s[0:3], 0 sc0; buffer_load_dword v6, off, s[0:3], 0"
    state = run("gfx942", code, v4=7, v5=0x03020100, s2=4, s3=RAW["gfx942"])
    assert words(state, 4, 3) == [0x03020100, 0x03020100, 7]


def test_scalar_loads_align_each_part_and_check_the_range():
    state = run("gfx1100", "s_load_b32 s8, s[0:1], s2 offset:3", s0=7, s2=7)
    assert words(state, 8, bank="s") == [0x0B0A0908]
    state = run("gfx1100", "s_buffer_load_b64 s[8:9], s[0:3], 4", s2=8)
    assert words(state, 8, 2, "s") == [0x07060504, 0]


def test_private_memory_is_each_lanes_own():
    code = "scratch_store_b32 off, v0, off offset:0x200; scratch_load_b32 v4, off, off offset:0x200"
    state = run("gfx1100", code, lanes=-1, v0=list(range(32)))
    assert integers(state.read(register("v", 4))) == list(range(32))


def test_a_transposing_read_gives_each_lane_a_column():
    state = run("gfx950", "ds_read_b64_tr_b8 v[4:5], v0", -1, v0=[8 * lane for lane in range(64)])
    columns = [integers(state.read(register("v", 4 + half))) for half in (0, 1)]
    assert [half[3] for half in columns] == [0x33231303, 0x73635343]
    assert [half[25] for half in columns] == [0xB9A99989, 0xF9E9D9C9]


@pytest.mark.parametrize(
    ("target", "code", "message"),
    [
        ("gfx900", "global_load_dword v0, v[0:1], off offset:4096", "from -4096 to 4095"),
        ("gfx1030", "flat_load_dword v0, v[0:1] offset:2048", "from 0 to 2047"),
        ("gfx900", "global_load_dword v0, v[0:1], s[0:1]", "32 bits"),
        ("gfx900", "global_load_dword v0, v[0:1]", "takes 3 operands"),
        ("gfx900", "scratch_load_dword v0, v1, s2", "must be `off`"),
        ("gfx942", "global_load_dword v0, v[0:1], off glc", "no 'glc'"),
        ("gfx942", "global_atomic_add v0, v[0:1], v2, off", "not marked as returning"),
        ("gfx942", "buffer_load_dword v0, v1, s[0:3], 0", "`idxen` or `offen`"),
        ("gfx942", "buffer_load_dword v0, off, s[0:3], 100", "inline constant"),
        ("gfx942", "buffer_load_dword v0, off, s[0:3], 0 ofset:4", "did you mean 'offset'"),
        ("gfx1200", "global_load_b32 v0, v[0:1], off th:TH_STORE_NT", "th must be one of"),
        ("gfx1100", "s_buffer_load_b32 s0, s[0:3], -4", "from 0 to"),
        ("gfx1100", "s_load_b32 v0, s[0:1], 0", "scalar register"),
    ],
)
def test_a_mistake_is_named(target, code, message):
    with pytest.raises(InputError, match=message):
        read_assembly(Source(code), machine_for(target))


@pytest.mark.parametrize(
    "code",
    [
        "buffer_load_dword v0, s[0:3], 0 offen lds",
        "ds_read_b32 v0, v1 gds",
        "buffer_load_format_x v0, off, s[0:3], 0",
    ],
)
def test_what_has_no_meaning_yet_is_unsupported(code):
    with pytest.raises(Unsupported):
        read_assembly(Source(code), machine_for("gfx900"))
