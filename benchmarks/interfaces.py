"""Every command through the command line, the library and the pytest plugin, on fresh inputs."""

import json
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from random import Random
from typing import NamedTuple

from tabulate import tabulate

import smtsem
from benchmarks.processes import ANY_VERDICT, SMTSEM, fastest
from benchmarks.workloads import GENERATORS, memory, peepholes
from benchmarks.workloads.pairs import Workload, proof_file
from smtsem.core.targets import machine_for
from smtsem.llvm.random_functions import random_function

TARGET = "gfx942"
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--smtsem-no-cache")
_MNEMONICS = (
    "v_add_f32 v_bfe_u32 v_perm_b32 v_mad_u32_u24 v_cndmask_b32 v_alignbit_b32 v_med3_i32 "
    "v_cvt_f32_u32 v_lshl_add_u32 v_sad_u8 s_add_u32 s_bfe_u32 s_lshl_b64 v_cmp_lt_f32 "
    "v_readlane_b32 v_min_f16"
)
_LONG_WORKLOADS = ("peepholes-1000", "tiled-transpose-64", "rescheduled-kernel-500")


class Job(NamedTuple):
    """The same work three ways."""

    input: str
    command: str
    """What follows `smtsem`."""
    call: str
    """What follows `smtsem.`."""
    proof_file: str = ""
    statuses: Collection[int] = (0,)


def interfaces(folder: Path, seed: int) -> str:
    rows = []
    with chdir(folder):
        for large in (False, True):
            for job in _jobs(Random(f"{seed} {large}"), large):
                runs = 2 if large else 3
                cli, library, *plugin = fastest(*_processes(job), runs=runs, statuses=job.statuses)
                ratios = [seconds / cli for seconds in (library, *plugin)]
                rows.append([f"`{job.command.split()[0]}`", job.input, cli, *ratios])
    headers = ["Command", "Input", "CLI (s)", "Library / CLI", "Plugin / CLI"]
    return tabulate(sorted(rows, key=lambda row: str(row[0])), headers, "github", floatfmt=".2f")


def _processes(job: Job) -> Iterator[Sequence[str]]:
    yield SMTSEM, *job.command.split()
    yield sys.executable, "-c", f"import smtsem; from pathlib import Path; smtsem.{job.call}"
    if job.proof_file:
        yield *PYTEST, job.proof_file


def _jobs(random: Random, large: bool) -> Iterator[Job]:
    """Each writes its files when its turn comes."""
    for jobs in (_proving, _compiling, _emulating, _vectors, _definitions):
        yield from jobs(random, large)


def _proving(random: Random, large: bool) -> Iterator[Job]:
    names = [name for name in GENERATORS if name not in _LONG_WORKLOADS]
    drawn = names * 5 if large else ["reduce-sum"]
    proofs = {f"{name}-{n}": GENERATORS[name](random, n % 3 == 2) for n, name in enumerate(drawn)}
    Path("drawn.toml").write_text(proof_file(proofs))
    call = "prove('drawn.toml', cache=False)"
    yield Job(_count(len(proofs), "proof"), "prove drawn.toml --no-cache", call, "drawn.toml")

    pair = peepholes.chain(random, False, 3000 if large else 2)
    Path("pair.toml").write_text(proof_file({"pair": pair}))
    files = _write_sides(pair)
    flags = f"--target {TARGET} --scratch {','.join(pair['scratch'])} --no-cache"
    keys = f"target={TARGET!r}, scratch={pair['scratch']}, cache=False"
    call = f"equiv(*map(Path, {files}), {keys})"
    yield Job(_instructions(*files), f"equiv {' '.join(files)} {flags}", call, "pair.toml")

    _, kernel = _write_sides(memory.rescheduled_kernel(random, False, 20_000 if large else 20))
    call = f"check_waits(Path({kernel!r}), target={TARGET!r})"
    yield Job(_instructions(kernel), f"waits {kernel} --target {TARGET}", call)


def _compiling(random: Random, large: bool) -> Iterator[Job]:
    """LLVM has faults, so some of these functions may be refuted."""
    count = 40 if large else 1
    machine = machine_for(TARGET)
    texts = [random_function(f"f{n}", machine, random, 4).text() for n in range(count)]
    lines = "\n".join(texts).split("\n")
    declarations = dict.fromkeys(line for line in lines if line.startswith("declare"))
    others = [line for line in lines if line not in declarations]
    Path("module.ll").write_text("\n".join([*others, *declarations]))
    command = f"validate module.ll --target {TARGET} --no-cache --timeout 5"
    call = f"validate('module.ll', target={TARGET!r}, cache=False, timeout=5)"
    yield Job(_count(count, "function"), command, call, statuses=ANY_VERDICT)

    seed = random.randrange(10**6)
    command = f"fuzz -n {count} --seed {seed} --size 4 --no-cache --timeout 5"
    call = f"fuzz({count}, seed={seed}, size=4, cache=False, timeout=5)"
    yield Job(_count(count, "function"), command, call, statuses=ANY_VERDICT)


def _emulating(random: Random, large: bool) -> Iterator[Job]:
    for name, length in (("run", 20_000), ("lanes", 1000)):
        pair = peepholes.chain(random, False, length // 2 if large else 2, peepholes.CROSS_LANE)
        _, code = _write_sides(pair)
        call = f"{name}(Path({code!r}), target={TARGET!r})"
        yield Job(_instructions(code), f"{name} {code} --target {TARGET}", call)


def _vectors(random: Random, large: bool) -> Iterator[Job]:
    mnemonics = _MNEMONICS.split()[: None if large else 1]
    seed = random.randrange(10**6)
    command = f"vectors {' '.join(mnemonics)} --target {TARGET} --seed {seed}"
    call = f"make_vectors(*{mnemonics}, target={TARGET!r}, seed={seed})"
    yield Job(_count(len(mnemonics), "instruction"), command, call)

    made = smtsem.make_vectors(*mnemonics, target=TARGET, seed=seed, random=100)
    lines = [json.dumps(vector) for each in made for vector in each.vectors][: None if large else 1]
    Path("made.jsonl").write_text("\n".join(lines))
    yield Job(_count(len(lines), "vector"), "replay made.jsonl", "replay_vectors('made.jsonl')")


def _definitions(random: Random, large: bool) -> Iterator[Job]:
    if large:
        yield Job("coverage of all targets", "spec --coverage", "coverage()")
    else:
        yield Job("1 instruction", "spec v_perm_b32", "spec('v_perm_b32')")

    text = "v_cmp_" if large else "v_xad_u32"
    command = f"audit -k {text} --target gfx950"
    yield Job(f"`-k {text}`", command, f"audit_definitions(k={text!r}, targets=['gfx950'])")

    pattern = f"lane^{random.randrange(17, 32) if large else random.randrange(1, 4)}"
    command = f"synth {pattern} --target gfx1100"
    yield Job(f"`{pattern}`", command, f"synthesize(lanes={pattern!r}, target='gfx1100')")


def _write_sides(pair: Workload) -> list[str]:
    for side in ("before", "after"):
        Path(f"{side}.s").write_text(pair[f"{side}.asm"])
    return ["before.s", "after.s"]


def _instructions(*files: str) -> str:
    code = "".join(Path(file).read_text() for file in files)
    return _count(len(re.findall(r"[^:\n]\n", code)), "instruction")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
