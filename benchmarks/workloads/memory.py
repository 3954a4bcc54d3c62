"""Kernels that go through memory and branches."""

from random import Random
from typing import NamedTuple

from benchmarks.workloads.pairs import ALL_LANES, WAIT, Workload, lane_number, pair

_LOADED = "s_waitcnt vmcnt(0)"
_TILE = 8
"""A tile has a lane for each element."""


def tiled_transpose(random: Random, wrong: bool, tiles: int) -> Workload:
    """Tile by tile: with strided loads, and with coalesced ones through padded rows of LDS."""
    pitch, row_bytes = _TILE + random.choice([1, 2, 3]), 4 * _TILE * tiles
    start = [lane_number("v0"), "v_lshrrev_b32 v1, 3, v0; v_and_b32 v2, 7, v0"]

    def offsets(register: str, row: str, column: str, stride: int) -> str:
        return f"v_mul_u32_u24 v3, {stride}, {row}; v_lshl_add_u32 {register}, {column}, 2, v3"

    before = [*start, offsets("v4", "v2", "v1", row_bytes), "v_lshlrev_b32 v5, 2, v0"]
    after = [*start, offsets("v4", "v1", "v2", row_bytes), "v_lshlrev_b32 v5, 2, v0"]
    after += [offsets("v6", "v1", "v2", 4 * pitch), offsets("v7", "v2", "v1", 4 * pitch)]
    faulty = random.randrange(tiles) if wrong else None
    for tile in range(tiles):
        load = f"global_load_dword v8, v4, s[0:1]; v_add_u32 v4, {4 * _TILE}, v4; {_LOADED}"
        store = f"global_store_dword v5, v8, s[2:3]; v_add_u32 v5, {4 * _TILE * _TILE}, v5"
        slot = 512 * (tile % 2)
        write = f"ds_write_b32 v6, v8 offset:{slot}; {WAIT}; s_barrier"
        read = f"ds_read_b32 v8, v7 offset:{slot + 4 * (tile == faulty)}; {WAIT}"
        before += [load, store]
        after += [load, write, read, store]
    return pair(before, after, wrong, assume=ALL_LANES, outputs=["memory"])


def update_in_place(random: Random, wrong: bool, rows: int) -> Workload:
    """Row by row, a value is tripled where it lies. `after` loads each row one store early."""
    faulty = random.randrange(rows) if wrong else None
    start = [lane_number("v0"), "v_lshlrev_b32 v1, 2, v0", "global_load_dword v2, v1, s[0:1]"]
    load, advance = "global_load_dword v2, v1, s[0:1] offset:256", "v_add_u32 v1, 256, v1"
    store = "global_store_dword v1, v3, s[0:1]"
    before, after = [*start], [*start]
    for row in range(rows):
        before += [_LOADED, "v_add3_u32 v3, v2, v2, v2", store, load, advance]
        after += [
            _LOADED,
            f"v_lshl_add_u32 v3, v2, {1 + (row == faulty)}, v2",
            load,
            store,
            advance,
        ]
    return pair([*before, _LOADED], [*after, _LOADED], wrong, outputs=["memory"])


class _Item(NamedTuple):
    """Instructions that move together, with the registers and spaces that they touch."""

    text: str
    reads: frozenset[str]
    writes: frozenset[str]

    def must_follow(self, earlier: "_Item") -> bool:
        return bool(earlier.writes & (self.reads | self.writes) or earlier.reads & self.writes)


def _item(text: str, reads: list[str], writes: list[str]) -> _Item:
    return _Item(text, frozenset(reads), frozenset(writes))


def _kernel(random: Random, length: int) -> list[_Item]:
    """Each lane has a record of 64 dwords. Stores to the output commute; loads may alias them."""
    items: list[_Item] = []
    output = [f"memory{offset}" for offset in range(0, 256, 4)]
    while length > 0:
        d, a, b = (f"v{number}" for number in random.sample(range(8, 32), 3))
        offset, roll = 4 * random.randrange(64), random.random()
        store = f"global_store_dword v1, {a}, s[2:3] offset:{offset}"
        if roll < 0.1:
            text = f"global_load_dword v2, v1, s[0:1] offset:{offset}; {_LOADED}"
            item = _item(f"{text}; v_xor_b32 {d}, v2, {d}", [d, *output], [d])
        elif roll < 0.2:
            item = _item(store, [a], [f"memory{offset}"])
        elif roll < 0.25:
            item = _item(f"ds_write_b32 v1, {a} offset:{offset % 32}", [a], [f"lds{offset % 32}"])
        elif roll < 0.3:
            text = f"ds_read_b32 v2, v1 offset:{offset % 32}; {WAIT}; v_add_u32 {d}, v2, {d}"
            item = _item(text, [d, f"lds{offset % 32}"], [d])
        elif roll < 0.33:
            label = f"skip{len(items)}"
            text = f"v_cmp_lt_u32 vcc, {a}, {b}; s_and_saveexec_b64 s[4:5], vcc"
            text += f"; s_cbranch_execz {label}; v_add_u32 {d}, {b}, {d}; {store}"
            item = _item(
                f"{text}; {label}:; s_mov_b64 exec, s[4:5]", [a, b, d], [d, f"memory{offset}"]
            )
        else:
            name = random.choice(["v_add3_u32", "v_xad_u32", "v_mad_u32_u24"])
            item = _item(f"{name} {d}, {a}, {b}, {d}", [a, b, d], [d])
        items.append(item)
        length -= item.text.count(";") + 1 - item.text.count(":;")
    return items


def rescheduled_kernel(random: Random, wrong: bool, length: int) -> Workload:
    """The wrong twin loads one value before a store that may alias it."""
    items = _kernel(random, length)
    moved: list[_Item] = []
    for item in items:
        place = len(moved)
        for _ in range(random.randrange(12)):
            place -= place > 0 and not item.must_follow(moved[place - 1])
        moved.insert(place, item)
    before, after = ([item.text for item in each] for each in (items, moved))
    load = f"global_load_dword v3, v1, s[0:1]; {_LOADED}"
    store = "global_store_dword v1, v8, s[2:3]"
    start = [lane_number("v0"), "v_lshlrev_b32 v1, 8, v0"]
    end = [load, store] if wrong else [store, load]
    scratch = ["v2", "vcc", "scc", "s[4:5]"]
    return pair([*start, *before, store, load], [*start, *after, *end], wrong, scratch=scratch)
