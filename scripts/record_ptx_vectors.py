"""Records what an NVIDIA GPU makes of PTX instructions, as vectors for `smtsem replay`.

Usage: python scripts/record_ptx_vectors.py OUT.jsonl [-k TEXT] [--count N] [--ptx-version V]

It needs NVIDIA's driver and no toolkit. Each fragment runs in one full warp. Results that smtsem
holds to be unspecified are left null; all others are the GPU's.
"""

import argparse
import ctypes
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from smtsem.core.errors import InputError, Source
from smtsem.core.locations import EXEC_LO
from smtsem.core.ops import ones
from smtsem.core.proof import Side
from smtsem.core.targets import Machine
from smtsem.emulator.arrays import convert, row
from smtsem.portable.function import Function
from smtsem.portable.reading import Reading
from smtsem.prover.samples import WAVES, Sampler
from smtsem.ptx.catalogue import instructions
from smtsem.ptx.flatten import CARRY_FLAG
from smtsem.ptx.reader import read_ptx
from smtsem.simulation import Inputs
from smtsem.tracing.inputs import read_alone
from smtsem.vectors.generation import new_vector
from smtsem.vectors.outcome import describe_run

LANES = 32
MACHINE = Machine("gfx1100", LANES)
"""A vector must name a target. It has no bearing on these fragments."""
SLOT = 8
"""Bytes for one value. A variable has a row of slots, one for each lane."""
CARRY_CHAINS = [
    f"{first}.{type_} d, {operands}; {second}.cc.{type_} e, {operands}; {last}.{type_} f, 0, 0;"
    for type_ in ("u32", "s32", "u64", "s64")
    for first, second, last, operands in (
        ("add.cc", "addc", "addc", "a, b"),
        ("sub.cc", "subc", "subc", "a, b"),
        ("sub.cc", "addc", "subc", "a, b"),
        ("mad.lo.cc", "madc.hi", "addc", "a, b, c"),
    )
]
SPECIAL_REGISTERS = [
    f"mov.u32 d, %{name};"
    for name in ("laneid", *(f"lanemask_{test}" for test in ("eq", "lt", "le", "gt", "ge")))
]

Launch = Callable[[str, bytes], bytes | None]
"""Runs a kernel on a buffer and gives the buffer back; None if the GPU lacks the instruction."""


class Gpu:
    """The first GPU, through CUDA's driver API."""

    INVALID_PTX = 218
    CAPABILITY_ATTRIBUTES = (75, 76)

    def __init__(self, ptx_version: str) -> None:
        self.cuda = ctypes.CDLL("libcuda.so.1")
        device, context, name = ctypes.c_int(), ctypes.c_void_p(), ctypes.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), device)
        self.name = name.value.decode()
        digits = [ctypes.c_int(), ctypes.c_int()]
        for digit, attribute in zip(digits, self.CAPABILITY_ATTRIBUTES, strict=True):
            self.call("cuDeviceGetAttribute", ctypes.byref(digit), attribute, device)
        self.header = header(ptx_version, f"sm_{digits[0].value}{digits[1].value}")

    def call(self, function: str, *args: Any, allowed: int = 0) -> int:
        status: int = getattr(self.cuda, function)(*args)
        if status not in (0, allowed):
            raise OSError(f"{function} failed with CUDA error {status}")
        return status

    def launch(self, kernel: str, data: bytes) -> bytes | None:
        module, function, address = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
        text = (self.header + kernel).encode()
        if self.call("cuModuleLoadData", ctypes.byref(module), text, allowed=self.INVALID_PTX):
            return None
        buffer, size = ctypes.create_string_buffer(data, len(data)), ctypes.c_size_t(len(data))
        self.call("cuModuleGetFunction", ctypes.byref(function), module, b"record")
        self.call("cuMemAlloc_v2", ctypes.byref(address), size)
        self.call("cuMemcpyHtoD_v2", address, buffer, size)
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(address))
        self.call("cuLaunchKernel", function, 1, 1, 1, LANES, 1, 1, 0, None, arguments, None)
        self.call("cuCtxSynchronize")
        self.call("cuMemcpyDtoH_v2", buffer, address, size)
        self.call("cuMemFree_v2", address)
        self.call("cuModuleUnload", module)
        return buffer.raw


def header(version: str, target: str) -> str:
    return f".version {version}\n.target {target}\n.address_size 64\n"


def declarations(code: Function) -> list[str]:
    variables = (*code.parameters, *code.results)
    return [f".reg .{'pred' if v.width == 1 else f'b{v.width}'} {v.name};" for v in variables]


def kernel_for(fragment: str, code: Function) -> str:
    """Loads the parameters from its buffer's first rows, and stores the results in the rest."""
    variables = [*code.parameters, *code.results]
    lines = [
        ".reg .b64 %slot; .reg .b32 %word;",
        *declarations(code),
        "ld.param.u64 %slot, [buffer];",
        "mov.u32 %word, %laneid;",
        f"mad.wide.u32 %slot, %word, {SLOT}, %slot;",
    ]
    places = [(v.name, v.width, f"[%slot+{n * LANES * SLOT}]") for n, v in enumerate(variables)]
    for name, width, place in places[: len(code.parameters)]:
        as_predicate = f"ld.global.b32 %word, {place}; setp.ne.b32 {name}, %word, 0;"
        lines.append(as_predicate if width == 1 else f"ld.global.b{width} {name}, {place};")
    lines.append(fragment)
    for name, width, place in places[len(code.parameters) :]:
        as_predicate = f"selp.b32 %word, 1, 0, {name}; st.global.b32 {place}, %word;"
        lines.append(as_predicate if width == 1 else f"st.global.b{width} {place}, {name};")
    return ".visible .entry record(.param .u64 buffer)\n{\n" + "\n".join(lines) + "\nret;\n}\n"


def trials(fragment: str, count: int) -> Iterator[tuple[Function, Inputs, dict[str, Any]]]:
    """Inputs with corners among them, each with the emulator's run as a vector has it."""
    side = Side("ptx", Source(fragment))
    try:
        code = read_ptx(side, Reading(MACHINE))
    except InputError:
        return  # the catalogue also lists qualifiers that do not go together
    if any(variable.width > 8 * SLOT for variable in code.results):
        return
    code = replace(code, results=tuple(each for each in code.results if each.name != CARRY_FLAG))
    obligation = read_alone(side, {}, MACHINE.target)
    sampler = Sampler(LANES, seed=zlib.crc32(fragment.encode()))
    batch = sampler.inputs(parameter.elements[0] for parameter in code.parameters)
    for number in range(count):
        wave = number * WAVES // count
        inputs = {each: convert(rows[wave : wave + 1], each.width) for each, rows in batch.items()}
        yield code, inputs, describe_run(obligation, inputs | {EXEC_LO: row([ones(LANES)], 32)})


def recorded(fragment: str, launch: Launch, count: int) -> Iterator[dict[str, Any]]:
    for number, (code, inputs, run) in enumerate(trials(fragment, count)):
        rows = np.zeros((len(inputs) + len(code.results), LANES), "<u8")
        for index, parameter in enumerate(code.parameters):
            rows[index] = inputs[parameter.elements[0]]
        returned = launch(kernel_for(fragment, code), rows.tobytes())
        if returned is None:
            print(f"this GPU or PTX version lacks {fragment}", file=sys.stderr)
            return
        rows = np.frombuffer(returned, "<u8").reshape(rows.shape)
        out = {}
        for result, seen in zip(code.results, rows[len(inputs) :].tolist(), strict=True):
            name = result.elements[0].name
            ours = run["out"][name]
            lanes = ours if isinstance(ours, list) else [ours] * LANES
            out[name] = [lane and hex(value) for lane, value in zip(lanes, seen, strict=True)]
        name = f"{'+'.join(part.split()[0] for part in fragment.split(';')[:-1])}/{number}"
        yield new_vector(name, MACHINE, {"ptx": fragment}) | run | {"out": out}


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("-k", default="", metavar="TEXT", help="only fragments that contain this")
    parser.add_argument("--count", type=int, default=4, help="vectors for each (default: 4)")
    parser.add_argument("--ptx-version", default="8.2", help="raise it for a GPU after sm_90")
    args = parser.parse_args()
    try:
        gpu = Gpu(args.ptx_version)
        with args.output.open("w", encoding="utf-8") as file:
            for fragment in (*instructions(), *CARRY_CHAINS, *SPECIAL_REGISTERS):
                for vector in (
                    recorded(fragment, gpu.launch, args.count) if args.k in fragment else ()
                ):
                    print(json.dumps(vector | {"device": gpu.name}), file=file)
    except OSError as error:
        sys.exit(f"cannot record: {error}")


if __name__ == "__main__":
    main()
