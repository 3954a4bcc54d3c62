"""A kernel descriptor, from `.amdhsa_` directives or from its 64 bytes.

The layout and the defaults are those of "Kernel Descriptor" in LLVM's AMDGPUUsage.rst.
"""

from collections.abc import Mapping
from typing import NamedTuple

from smtsem.core.mode import Mode
from smtsem.core.targets import generation

SIZE = 64


class Field(NamedTuple):
    byte: int
    bit: int = 0
    width: int = 1
    default: int = 0


_USER_SGPRS = {
    "private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2, "kernarg_segment_ptr": 2,
    "dispatch_id": 2, "flat_scratch_init": 2, "private_segment_size": 1,
}  # fmt: skip
_SYSTEM_SGPRS = ("workgroup_id_x", "workgroup_id_y", "workgroup_id_z", "workgroup_info")
FIELDS = {
    "group_segment_fixed_size": Field(0, width=32),
    "private_segment_fixed_size": Field(4, width=32),
    "kernarg_size": Field(8, width=32),
    "float_round_mode_32": Field(48, 12, 2),
    "float_round_mode_16_64": Field(48, 14, 2),
    "float_denorm_mode_32": Field(48, 16, 2),
    "float_denorm_mode_16_64": Field(48, 18, 2, default=3),
    "dx10_clamp": Field(48, 21, default=1),
    "ieee_mode": Field(48, 23, default=1),
    "fp16_overflow": Field(48, 26),
    "user_sgpr_count": Field(52, 1, 5),
    "system_sgpr_workgroup_id_x": Field(52, 7, default=1),
    "system_sgpr_workgroup_id_y": Field(52, 8),
    "system_sgpr_workgroup_id_z": Field(52, 9),
    "system_sgpr_workgroup_info": Field(52, 10),
    "system_vgpr_workitem_id": Field(52, 11, 2),
    **{f"user_sgpr_{name}": Field(56, bit) for bit, name in enumerate(_USER_SGPRS)},
    "wavefront_size32": Field(56, 10, default=1),
    "user_sgpr_kernarg_preload_length": Field(58, 0, 7),
    "user_sgpr_kernarg_preload_offset": Field(58, 7, 9),
}
WITHOUT_EFFECT = frozenset([
    "accum_offset", "enable_private_segment", "exception_fp_denorm_src",
    "exception_fp_ieee_div_zero", "exception_fp_ieee_inexact", "exception_fp_ieee_invalid_op",
    "exception_fp_ieee_overflow", "exception_fp_ieee_underflow", "exception_int_div_zero",
    "forward_progress", "inst_pref_size", "memory_ordered", "named_barrier_count",
    "next_free_sgpr", "next_free_vgpr", "reserve_flat_scratch", "reserve_vcc",
    "reserve_xnack_mask", "round_robin_scheduling", "shared_vgpr_count",
    "system_sgpr_private_segment_wavefront_offset", "tg_split", "uses_dynamic_stack",
    "workgroup_processor_mode",
])  # fmt: skip
"""The other directives, which are about what the model leaves out."""
_PLACE_IN_MODE = {
    "float_round_mode_32": 0, "float_round_mode_16_64": 2, "float_denorm_mode_32": 4,
    "float_denorm_mode_16_64": 6, "dx10_clamp": 8, "ieee_mode": 9, "fp16_overflow": 23,
}  # fmt: skip


class Descriptor(NamedTuple):
    sgprs: Mapping[str, range]
    """The preloaded SGPRs, by the name in their directive: `kernarg_segment_ptr`,
    `workgroup_id_x`, `kernarg_preload`. gfx12 has its workgroup ids in ttmp9 and ttmp7 instead."""
    kernarg_preload_offset: int
    """In bytes: where the arguments in `kernarg_preload` start."""
    workgroup_ids: tuple[bool, bool, bool]
    workitem_ids: int
    """How many of x, y and z are given."""
    mode: Mode
    wave: int
    kernarg_size: int
    lds_size: int
    private_size: int


def unpack(data: bytes) -> dict[str, int]:
    whole = int.from_bytes(data, "little")
    return {
        name: whole >> 8 * field.byte + field.bit & (1 << field.width) - 1
        for name, field in FIELDS.items()
    }


def describe(given: Mapping[str, int], target: str) -> Descriptor:
    fields = {name: given.get(name, field.default) for name, field in FIELDS.items()}
    if generation(target) >= 12:
        # These two modes are gone, and their bits mean something else.
        fields |= {"dx10_clamp": 1, "ieee_mode": 1}
    x, y, z = (bool(fields[f"system_sgpr_workgroup_id_{axis}"]) for axis in "xyz")
    return Descriptor(
        sgprs=_preloaded(fields, target),
        kernarg_preload_offset=4 * fields["user_sgpr_kernarg_preload_offset"],
        workgroup_ids=(x, y, z),
        workitem_ids=fields["system_vgpr_workitem_id"] + 1,
        mode=Mode(sum(fields[name] << place for name, place in _PLACE_IN_MODE.items())),
        wave=32 if generation(target) >= 10 and fields["wavefront_size32"] else 64,
        kernarg_size=fields["kernarg_size"],
        lds_size=fields["group_segment_fixed_size"],
        private_size=fields["private_segment_fixed_size"],
    )


def mode_fields(mode: Mode, target: str) -> dict[str, int]:
    """The fields that give a kernel this mode, as far as the target has them."""
    lacking = {8: ["fp16_overflow"], 12: ["dx10_clamp", "ieee_mode"]}.get(generation(target), [])
    return {
        name: mode.bits >> place & (1 << FIELDS[name].width) - 1
        for name, place in _PLACE_IN_MODE.items()
        if name not in lacking
    }


def _preloaded(fields: Mapping[str, int], target: str) -> dict[str, range]:
    user = {name: size * fields[f"user_sgpr_{name}"] for name, size in _USER_SGPRS.items()}
    user["kernarg_preload"] = fields["user_sgpr_kernarg_preload_length"]
    if generation(target) >= 12:
        return _lay_out(user, 0)
    system = {name: fields[f"system_sgpr_{name}"] for name in _SYSTEM_SGPRS}
    first_system = max(fields["user_sgpr_count"], sum(user.values()))
    return _lay_out(user, 0) | _lay_out(system, first_system)


def _lay_out(sizes: Mapping[str, int], first: int) -> dict[str, range]:
    placed = {}
    for name, size in sizes.items():
        if size:
            placed[name] = range(first, first + size)
            first += size
    return placed
