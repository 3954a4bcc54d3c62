"""Ways to do any lane pattern, at a price. They are only candidates: the proof picks among them."""

from collections.abc import Sequence
from contextlib import suppress

from smtsem.core.errors import Undecided
from smtsem.core.locations import register
from smtsem.core.ops import index_width
from smtsem.core.targets import Machine
from smtsem.prover.solver import Solver
from smtsem.synth.code import Costs, constant_text, is_legal
from smtsem.synth.operations import FOR_ADDRESSES, operations_on, sketch_operations
from smtsem.synth.search import Search, Sketch, terms_with_all_lanes_on

SCRATCH = ("v2", "v3", "v4", "s[0:1]")
_ADDRESS_EFFORT = 0.5
_HALF = 32


def recipes(
    pattern: Sequence[int], machine: Machine, costs: Costs, solver: Solver, to: str
) -> list[list[str]]:
    """Code from v0 to the register `to`, the cheapest first."""
    found = [_lane_by_lane(pattern, to)]
    address = min(
        filter(
            None,
            [_computed_address(pattern, machine, costs, solver), _stored_address(pattern, machine)],
        ),
        key=lambda lines: costs.of(lines, machine),
    )
    found.append([*address, f"ds_bpermute_b32 {to}, v2, v0"])
    if machine.wave > _HALF:
        # Where ds_bpermute stays within a half, the other half is fetched first.
        crossing, mask = _mask([(lane ^ source) >= _HALF for lane, source in enumerate(pattern)])
        across = ["v_permlane64_b32 v3, v0", "ds_bpermute_b32 v3, v2, v3"]
        found.append([*address, across[0], f"ds_bpermute_b32 {to}, v2, v3"])
        both = [*across, "ds_bpermute_b32 v4, v2, v0", *crossing]
        found.append([*address, *both, f"v_cndmask_b32_e64 {to}, v4, v3, {mask}"])
    legal = [lines for lines in found if is_legal(lines, machine)]
    return sorted(legal, key=lambda lines: costs.of(lines, machine))


def _lane_by_lane(pattern: Sequence[int], to: str) -> list[str]:
    target, original = (to, "v0") if to != "v0" else ("v0", "v2")
    lines = [f"v_mov_b32 {'v2' if to == 'v0' else to}, v0"]
    for source in sorted({source for lane, source in enumerate(pattern) if lane != source}):
        lines.append(f"v_readlane_b32 s0, {original}, {source}")
        readers = [lane for lane, its in enumerate(pattern) if its == source != lane]
        lines += [f"v_writelane_b32 {target}, s0, {lane}" for lane in readers]
    return lines


def _mask(flags: Sequence[bool]) -> tuple[list[str], str]:
    """Code that sets a bit for each lane, and the name of the registers."""
    mask = sum(flag << lane for lane, flag in enumerate(flags))
    words = [mask >> low & 0xFFFFFFFF for low in range(0, len(flags), 32)]
    lines = [f"s_mov_b32 s{number}, {constant_text(word)}" for number, word in enumerate(words)]
    return lines, "s0" if len(words) == 1 else "s[0:1]"


def _stored_address(pattern: Sequence[int], machine: Machine) -> list[str]:
    """Builds the address in v2 from one mask for each of its bits, shifted in as a carry."""
    add = {8: "v_addc_u32", 9: "v_addc_co_u32"}.get(machine.generation, "v_add_co_ci_u32")
    lines: list[str] = []
    for bit in reversed(range(index_width(len(pattern)))):
        setting, mask = _mask([bool(source >> bit & 1) for source in pattern])
        shift_in = f"{add} v2, {mask}, v2, v2, {mask}"
        lines += [*setting, shift_in if lines else f"v_cndmask_b32_e64 v2, 0, 1, {mask}"]
    return [*lines, "v_lshlrev_b32 v2, 2, v2"]


def _computed_address(
    pattern: Sequence[int], machine: Machine, costs: Costs, solver: Solver
) -> list[str] | None:
    """One or two instructions on the lane number that leave the address in v2."""
    terms = terms_with_all_lanes_on(machine.wave)
    search, operations = Search(terms, solver), operations_on(machine, FOR_ADDRESSES)
    bits = index_width(machine.wave)
    counting = ["v_mbcnt_lo_u32_b32 v4, -1, 0", "v_mbcnt_hi_u32_b32 v4, -1, v4"]
    for destinations in ([2], [3, 2]):
        sketch, registers = Sketch(terms), [register("v", number) for number in destinations]
        address = sketch_operations(
            sketch, operations, costs, {register("v", 4): terms.lane}, registers
        )
        is_right = terms.eq(terms.extract(address, 2, bits), terms.table(pattern, bits))
        best = None
        with suppress(Undecided):
            for lines in search.cheapest(sketch, is_right, None, _ADDRESS_EFFORT):
                best = lines
        if best:
            return [*counting[: machine.wave // 32], *best]
    return None
