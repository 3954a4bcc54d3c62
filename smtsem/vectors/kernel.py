"""A whole kernel that sets up a state, runs some code and stores the result.

Its one argument points to a buffer that is aligned to 256 bytes. Each result is a row of 256
bytes, with a dword for each lane.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source, Unsupported
from smtsem.core.locations import (
    EXEC_HI,
    EXEC_LO,
    REGISTER_COUNTS,
    SCC,
    SPACES,
    Location,
    display_order,
    mask_halves,
    whole_mask,
)
from smtsem.core.ops import aligned
from smtsem.core.program import Program
from smtsem.core.results import StateJson
from smtsem.core.state_json import bytes_by_address
from smtsem.core.targets import Machine, target_set
from smtsem.emulator.arrays import integers
from smtsem.emulator.states import spaces_from_json, state_from_json
from smtsem.listings import Listing
from smtsem.listings.descriptor import mode_fields
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.values import static
from smtsem.waits.alone import check_listing

ROW_BYTES = 256
_FRAME = Path(__file__).with_name("kernel_frame.txt")
_USABLE_SGPRS = 102
_END = ".Lsmtsem.store"
_ENDS = re.compile(r"^\s*s_endpgm\b.*", re.MULTILINE | re.IGNORECASE)
_NUMBERED = re.compile(r"([vsa])(\d+)")


class Row(NamedTuple):
    name: str
    """A register or an address space."""
    addresses: Sequence[int] = ()
    """Of the byte that each lane holds."""


def kernel_for(
    code: str, machine: Machine, entry: StateJson, out: StateJson
) -> tuple[str, list[Row]]:
    """The text, and what its rows hold: all that `out` names."""
    writer = _Writer(read_assembly(Source(code), machine), machine, entry)
    rows = list(_rows(out, machine.wave))
    lines = [
        *writer.prologue(),
        "; The code",
        *_ENDS.sub(f"s_branch {_END}", code).split("\n"),
        f"{_END}:",
        *writer.epilogue(rows),
    ]
    body = [line.strip() for line in _with_waits(lines, machine)]
    text = Template(_FRAME.read_text(encoding="utf-8")).substitute(
        rows="\n".join(f";   {number:3}  {_described(row)}" for number, row in enumerate(rows)),
        body="\n".join(line if line.endswith(":") else f"\t{line}" for line in body),
        fields="\n".join(f"\t\t.amdhsa_{name} {value}" for name, value in writer.fields().items()),
        target=machine.target,
        wave=machine.wave,
        lds=writer.lds_size,
        sgprs=_USABLE_SGPRS,
        vgprs=writer.fields()["next_free_vgpr"],
    )
    return text, rows


def _contents(state: StateJson) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each space with its addresses and bytes. Code that uses private memory gets no kernel."""
    for space, chunks in spaces_from_json(state):
        if space.name != "private":
            yield space.name, sorted(bytes_by_address(chunks).items())


def _rows(out: StateJson, wave: int) -> Iterator[Row]:
    for name in out:
        if name in ("exec", "vcc"):
            yield from (Row(half.name) for half in mask_halves(name, wave))
        elif name not in SPACES:
            yield Row(name)
    for space, content in _contents(out):
        addresses = [address for address, _ in content]
        for first in range(0, len(addresses), wave):
            yield Row(space, addresses[first : first + wave])


def _described(row: Row) -> str:
    if not row.addresses:
        return row.name
    return f"{row.name}, one byte in each lane: {' '.join(map(hex, row.addresses))}"


def _with_waits(lines: list[str], machine: Machine) -> list[str]:
    """With whatever waits are missing, so that a GPU runs the code in program order too."""
    while findings := check_listing(Listing(Source("\n".join(lines))), machine).findings:
        mends = {finding.position.line - 1: finding.mend for finding in findings}
        lines = [each for i, line in enumerate(lines) for each in (*mends.get(i, ()), line)]
    return lines


class _Writer:
    def __init__(self, program: Program, machine: Machine, entry: StateJson) -> None:
        self.machine = machine
        self.entry = entry
        self.values = state_from_json(entry, machine.wave)
        touched = {each for each in program.read() | program.written() if not each.is_bookkeeping}
        if SPACES["private"] in touched:
            raise Unsupported("a kernel is not written for code that uses private memory")
        touched |= self.values.keys()
        touched = {part for each in touched for part in whole_mask(each, machine.wave)}
        self.lds_size = _lds_size(machine) if SPACES["lds"] in touched else 0
        self.registers = sorted((each for each in touched if each.width), key=display_order)
        self.taken = {each.name for each in self.registers}
        self.s = self._free("s", 6, _USABLE_SGPRS)
        """The buffer's address, SCC, EXEC and a temporary."""
        self.v = self._free("v", 4, REGISTER_COUNTS["v"])
        """An address, data, and each lane's offset in a row."""
        self.exec = [half.name for half in mask_halves("exec", machine.wave)]

    def _free(self, bank: str, size: int, limit: int) -> list[str]:
        for start in range(0, limit - size + 1, 2):
            names = [f"{bank}{number}" for number in range(start, start + size)]
            if self.taken.isdisjoint(names):
                self.taken.update(names)
                return names
        raise Unsupported(f"the code leaves no {size} {bank.upper()}GPRs in a row for a kernel")

    def _highest(self, bank: str) -> int:
        matches = filter(None, map(_NUMBERED.fullmatch, self.taken))
        return max((int(match[2]) for match in matches if match[1] == bank), default=-1)

    def fields(self) -> dict[str, int]:
        machine, vgprs, agprs = self.machine, self._highest("v") + 1, self._highest("a") + 1
        fields = {
            "group_segment_fixed_size": self.lds_size,
            "kernarg_size": 8,
            "user_sgpr_kernarg_segment_ptr": 1,
            "next_free_sgpr": max(self._highest("s") + 1, _USABLE_SGPRS),
            "next_free_vgpr": max(vgprs, agprs),
        }
        if machine.target in target_set("gfx90a..gfx950"):
            fields["accum_offset"] = aligned(vgprs, 4)
            fields["next_free_vgpr"] = fields["accum_offset"] + agprs
        if machine.generation >= 10:
            fields["wavefront_size32"] = int(machine.wave == 32)
        return fields | mode_fields(machine.mode, machine.target)

    def _value(self, location: Location) -> list[int]:
        return integers(self.values[location]) if location in self.values else [0]

    def _pair(self, names: list[str]) -> str:
        return f"{names[0][0]}[{names[0][1:]}:{names[1][1:]}]"

    def _drain(self) -> list[str]:
        if self.machine.generation >= 12:
            return ["s_wait_idle"]
        return ["s_waitcnt 0", *["s_waitcnt_vscnt null, 0"] * (self.machine.generation >= 10)]

    def _fill(self, name: str, lanes: Sequence[int]) -> Iterator[str]:
        """Lanes that are not given repeat the last."""
        lanes = [*lanes, *[lanes[-1]] * (self.machine.wave - len(lanes))]
        usual = max(lanes, key=lanes.count)
        yield f"v_mov_b32 {name}, {usual:#x}"
        for lane, value in enumerate(lanes):
            if value != usual:
                yield f"s_mov_b32 {self.s[5]}, {value:#x}"
                yield f"v_writelane_b32 {name}, {self.s[5]}, {lane}"

    def _address(self, space: str, addresses: Sequence[int]) -> Iterator[str]:
        yield from self._fill(self.v[0], [address & 0xFFFFFFFF for address in addresses])
        if space == "memory":
            yield from self._fill(self.v[1], [address >> 32 for address in addresses])
        elif self.machine.generation == 8:
            yield "s_mov_b32 m0, -1"

    def prologue(self) -> Iterator[str]:
        data, wave = self.v[2], self.machine.wave
        yield f"s_load_dwordx2 {self._pair(self.s)}, s[0:1], 0"
        yield from self._drain()
        yield "; The state"
        yield from (f"s_mov_b32 {half}, -1" for half in self.exec)
        for space, content in _contents(self.entry):
            for first in range(0, len(content), wave):
                addresses, values = zip(*content[first : first + wave], strict=True)
                yield from self._address(space, addresses)
                yield from self._fill(data, values)
                if space == "memory":
                    yield f"flat_store_byte {self._pair(self.v)}, {data}"
                else:
                    yield f"ds_write_b8 {self.v[0]}, {data}"
        for each in self.registers:
            if each.varying:
                is_plain = each.name[0] == "v"
                yield from self._fill(each.name if is_plain else data, self._value(each))
                yield from [] if is_plain else [f"v_accvgpr_write_b32 {each.name}, {data}"]
            elif each not in (SCC, EXEC_LO, EXEC_HI):
                yield f"s_mov_b32 {each.name}, {self._value(each)[0]:#x}"
        yield from self._drain()
        for half in mask_halves("exec", wave):
            yield f"s_mov_b32 {half.name}, {self._value(half)[0]:#x}"
        yield f"s_cmp_eq_u32 {self._value(SCC)[0]}, 1"

    def epilogue(self, rows: list[Row]) -> Iterator[str]:
        low, high, data, offset = self.v
        saved = dict(zip(["scc", *self.exec], self.s[2:], strict=False))
        yield from self._drain()
        yield f"s_cselect_b32 {saved['scc']}, 1, 0"
        for half in self.exec:
            yield f"s_mov_b32 {saved[half]}, {half}"
            yield f"s_mov_b32 {half}, -1"
        yield f"v_mbcnt_lo_u32_b32 {offset}, -1, 0"
        yield f"v_mbcnt_hi_u32_b32 {offset}, -1, {offset}"
        yield f"v_lshlrev_b32 {offset}, 2, {offset}"
        for number, (name, addresses) in enumerate(rows):
            yield f"; Row {number}"
            if addresses:
                yield from self._address(name, addresses)
                flat = f"flat_load_ubyte {data}, {self._pair(self.v)}"
                yield flat if name == "memory" else f"ds_read_u8 {data}, {low}"
            else:
                move = "v_accvgpr_read_b32" if name[0] == "a" else "v_mov_b32"
                yield f"{move} {data}, {saved.get(name, name)}"
            yield f"v_or_b32 {low}, {self.s[0]}, {offset}"
            yield f"v_mov_b32 {high}, {self.s[1]}"
            yield f"flat_store_dword {self._pair(self.v)}, {data}"
            yield f"s_add_u32 {self.s[0]}, {self.s[0]}, {ROW_BYTES}"
            yield f"s_addc_u32 {self.s[1]}, {self.s[1]}, 0"
        yield "s_endpgm"


def _lds_size(machine: Machine) -> int:
    return static(Lowering(machine).call("lds_capacity"), "the size of LDS")
