"""LLVM's own folder, optimiser and back end as outside evidence for specs/llvm."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from ir_proofs import compiled, decide, function, needs_llvm_22, results_of, side

from smtsem.core.errors import Source
from smtsem.core.targets import machine_for
from smtsem.core.tools import TRIPLE, find_tool, run_tool
from smtsem.llvm.fuzzing import Space, case_number, shrunk
from smtsem.llvm.outline import outline_of
from smtsem.llvm.random_functions import random_function

pytestmark = needs_llvm_22
HERE = Path(__file__).parent
FAULTS = HERE.parent.parent / "proofs/llvm-faults"

BINARY = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor"
INTRINSICS = "smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat"


def optimised(text, passes):
    done = run_tool(find_tool("opt"), ["-S", f"-passes={passes}", f"-mtriple={TRIPLE}"], text)
    return outline_of(Source(done.stdout))


def constant_calls(generator):
    for width in (1, 8, 13, 32, 64):
        t = f"i{width}"

        def number(width=width):
            corner = generator.choice([1, 2, 3, -1, 1 << width - 1, generator.getrandbits(width)])
            return corner % (1 << width) or 1

        for name in BINARY.split():
            count = number() % width if "sh" in name else number()
            yield t, f"{name} {t} {number()}, {count}"
        for name in INTRINSICS.split():
            yield t, f"call {t} @llvm.{name}({t} {number()}, {t} {number()})"
        for name in ("fshl", "fshr"):
            yield t, f"call {t} @llvm.{name}({t} {number()}, {t} {number()}, {t} {number()})"
        for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
            both = f"{{ {t}, i1 }}"
            yield both, f"call {both} @llvm.{name}.with.overflow({t} {number()}, {t} {number()})"
        for name in ("ctlz", "cttz", "abs"):
            yield t, f"call {t} @llvm.{name}({t} {number()}, i1 false)"
    for _ in range(3):
        a, b = (
            f"0xH{generator.choice([0, 0x8000, 0x7C00, 0x7E00, generator.getrandbits(16)]):04X}"
            for _ in "ab"
        )
        for name in ("oeq", "one", "olt", "ole", "ueq", "une", "ult", "ugt", "uge", "ord"):
            yield "i1", f"fcmp {name} half {a}, {b}"
        for name in ("minimum", "maximum", "copysign"):
            yield "half", f"call half @llvm.{name}(half {a}, half {b})"
        for name in ("floor", "ceil", "trunc", "round", "roundeven"):
            yield "half", f"call half @llvm.{name}(half {a})"
        yield "i1", f"call i1 @llvm.is.fpclass(half {a}, i32 {generator.getrandbits(10)})"
        yield "half", f"sitofp i32 {generator.randint(-70000, 70000)} to half"


def test_constants_fold_as_llvm_folds_them():
    texts = [
        function(f"{type_} ()", f"%r = {instruction} | ret {type_} %r").replace("@f(", f"@f{i}(")
        for i, (type_, instruction) in enumerate(constant_calls(random.Random(0)))
    ]
    folded = optimised("".join(texts), "instsimplify")
    for i, text in enumerate(texts):
        answer = folded.text(f"f{i}")
        assert "%r" not in answer
        assert decide(side(text), side(answer)).verdict == "proved", (text, answer)


def test_instcombine_refines_random_functions():
    generator, machine = random.Random(0), machine_for("gfx900")
    texts = [random_function(f"f{i}", machine, generator, 4).text() for i in range(60)]
    texts = [text for text in texts if "amdgcn" not in text][:25]
    combined = optimised("".join(texts), "instcombine<no-verify-fixpoint>")
    for text, name in zip(texts, combined.spans, strict=True):
        assert decide(side(text), side(combined.text(name))).verdict == "proved", text


def test_compiled_functions_are_proved():
    results = results_of(compiled((HERE / "functions.ll").read_text(), "gfx1200", wave=64))
    assert {each.name: each.reason for each in results if not each.ok} == {}


@pytest.mark.parametrize("target", ["gfx900", "gfx942", "gfx950", "gfx1100", "gfx1200"])
def test_clangs_functions_are_proved(shared, target):
    results = results_of(compiled((shared / "cases/functions.ll").read_text(), target, wave=64))
    assert [each.verdict for each in results] == ["proved"] * 16


@pytest.mark.parametrize("path", sorted(FAULTS.glob("*.ll")), ids=lambda path: path.stem)
def test_known_faults_are_refuted_and_proved_elsewhere(path):
    text = path.read_text()
    for word, verdict in (("Wrong", "refuted"), ("Right", "proved")):
        for target, wave, options in re.findall(rf"; {word}: (\w+) wave(\d+) (.*)", text):
            [result] = results_of(compiled(text, target, *options.split(), wave=int(wave)))
            assert result.verdict == verdict
    assert "; Wrong: " in text


def test_shrinking_keeps_only_what_fails():
    space = Space(["gfx942"], [2], ["dag"], size=12)
    case = next(c for n in range(99) if " xor " in (c := case_number(n, 0, space)).function.text())
    small = shrunk(case, lambda each: " xor " in each.function.text())
    assert len(small.function.statements) == 1 < len(case.function.statements)
    assert not getattr(
        replace(small, compiler=replace(small.compiler, llc=find_tool("llc"))).proof(), "reason", ""
    )
