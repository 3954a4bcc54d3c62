"""Each kernel of kernels.ll, as LLVM compiles it to PTX, against what it makes for gfx1100."""

import re
from pathlib import Path

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side
from smtsem.core.tools import find_tool, run_tool

IR = Path(__file__).with_name("kernels.ll").read_text(encoding="utf-8")
KERNEL = re.compile(r"^; mutant: (.*) => (.*)\n(define [^@]*@(\w+)[\s\S]*?\n})", re.MULTILINE)
NAMES = [match[4] for match in KERNEL.finditer(IR)]

# All that differs for NVIDIA: the calling convention and the names of the intrinsics.
FOR_NVIDIA = {
    "amdgpu_kernel": "ptx_kernel",
    "llvm.amdgcn.workitem.id": "llvm.nvvm.read.ptx.sreg.tid",
    "llvm.amdgcn.workgroup.id": "llvm.nvvm.read.ptx.sreg.ctaid",
    "llvm.amdgcn.s.barrier": "llvm.nvvm.barrier0",
    "declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)": """
        define i32 @bpermute(i32 %address, i32 %value) {
          %lane = lshr i32 %address, 2
          %r = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %value, i32 %lane, i32 31)
          ret i32 %r
        }""",
    "declare i32 @llvm.amdgcn.ballot.i32(i1)": """
        define i32 @ballot(i1 %p) {
          %r = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %p)
          ret i32 %r
        }""",
    "llvm.amdgcn.ds.bpermute": "bpermute",
    "llvm.amdgcn.ballot.i32": "ballot",
}


def compiled(text, triple, processor):
    llc = find_tool("llc") or pytest.skip("there is no llc")
    done = run_tool(llc, [f"-mtriple={triple}", f"-mcpu={processor}"], text)
    assert done.returncode == 0, done.stderr
    return Source(done.stdout, Position(f"<kernels.ll for {processor}>"))


def mutated(kernel):
    old, new, text, _ = kernel.groups()
    header, _, body = text.partition("\n")
    assert body.count(old) == 1, old
    return f"{header}\n{body.replace(old, new)}"


@pytest.fixture(scope="module")
def code():
    for_nvidia = IR
    for old, new in FOR_NVIDIA.items():
        for_nvidia = for_nvidia.replace(old, new)
    return {
        "ptx": compiled(for_nvidia, "nvptx64-nvidia-cuda", "sm_90"),
        "proved": compiled(IR, "amdgcn-amd-amdhsa", "gfx1100"),
        "refuted": compiled(KERNEL.sub(mutated, IR), "amdgcn-amd-amdhsa", "gfx1100"),
    }


def test_there_are_enough_kernels():
    assert len(NAMES) == IR.count("define ") >= 30


@pytest.mark.parametrize("verdict", ["proved", "refuted"])
@pytest.mark.parametrize("name", NAMES)
def test_kernel_and_its_mutant(code, name, verdict):
    before = Side("ptx", code["ptx"], function=name)
    after = Side("asm", code[verdict], function=name)
    result = check(Proof(name, Position(name), after, before))
    assert (result.verdict, result.kind or "value") == (verdict, "value"), result.reason
