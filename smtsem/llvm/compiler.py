"""Compiles IR, and states that each function's machine code refines it."""

import re
from dataclasses import dataclass, replace
from functools import cache
from subprocess import CompletedProcess

from smtsem.core.errors import InputError, Position, SmtsemError, Source, Undecided
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result, stopped
from smtsem.core.tools import TRIPLE, run_tool
from smtsem.llvm.canonical import canonical_text
from smtsem.llvm.codegen import run_llvmlite
from smtsem.llvm.files import expectation
from smtsem.llvm.outline import Outline, outline_of
from smtsem.llvm.triples import (
    COMPILED_WITH_FLAT_SCRATCH,
    FLAT_SCRATCH,
    classic,
    module_triple,
    wave_of,
    with_classic_triple,
)
from smtsem.portable.function import SHADERS

_SHADER_TRIPLE = "amdgcn-amd-amdpal"
_SHADER = re.compile(rf"^[ \t]*define\b[^@]*\b({'|'.join(SHADERS)}|amdgpu_gfx)\b", re.MULTILINE)
_DISCARDABLE = re.compile(r"\b(private|internal|available_externally|linkonce(_odr)?)\b")
_PROCESSOR = re.compile(r'"target-cpu"\s*=\s*"([^"]*)"')
_FEATURES = re.compile(r'"target-features"\s*=\s*"([^"]*)"')
_WAVE_FEATURE = re.compile(r"[+-]wavefrontsize\d+")
_OWN_OPTION = re.compile(r"--?(O\d|mattr=.*|global-isel)")
_COMPLAINT = re.compile(
    r"^.*(?:ERROR|[Ee]rror|Assertion|UNREACHABLE|Unknown command).*", re.MULTILINE
)


class CompilerFailed(Undecided):
    """The compiler crashed or gave up, so there is no code to judge."""


@dataclass(frozen=True)
class Compiler:
    target: str
    wave: int | None = None
    arguments: tuple[str, ...] = ()
    llc: str | None = None
    """Without it, llvmlite's LLVM is used."""

    @property
    def wave_asked(self) -> int | None:
        return wave_of(",".join(self.arguments)) or self.wave

    def prepared(self, source: Source) -> Source:
        """The module without the attributes that would overrule the target or the wave size."""
        text = with_classic_triple(source.text)
        if set(_PROCESSOR.findall(text)) - {self.target}:
            text = _FEATURES.sub('"features-of-another-target"', text)
            text = _PROCESSOR.sub(f'"target-cpu"="{self.target}"', text)
        return replace(
            source, text=_FEATURES.sub(self._with_wave, text) if self.wave_asked else text
        )

    def noted_in(self, source: Source) -> Source:
        """The module, with what else a reader must know of the options."""
        if any(FLAT_SCRATCH in argument for argument in self.arguments):
            return replace(source, text=source.text + COMPILED_WITH_FLAT_SCRATCH)
        return source

    def _with_wave(self, attribute: re.Match[str]) -> str:
        kept = [each for each in attribute[1].split(",") if each and not _WAVE_FEATURE.match(each)]
        return '"target-features"="{}"'.format(
            ",".join([*kept, f"+wavefrontsize{self.wave_asked}"])
        )

    def compile(self, source: Source) -> str:
        """A missing triple means HSA's, except for graphics shaders, which HSA does not run."""
        default = _SHADER_TRIPLE if _SHADER.search(source.text) else TRIPLE
        triple = classic(module_triple(source.text) or default)
        if not triple.startswith("amdgcn"):
            raise InputError(f"the triple {triple} is not AMDGPU's", source.start)
        options = [f"-mtriple={triple}", f"-mcpu={self.target}"]
        if self.wave and self.wave == self.wave_asked:
            options.append(f"-mattr=+wavefrontsize{self.wave}")
        done = self._run([*options, *self.arguments], source.text)
        if done.returncode:
            how = "crashed" if done.returncode < 0 else "failed"
            said = _COMPLAINT.search(done.stderr)
            raise CompilerFailed(
                f"the compiler {how}" + (f": {said[0].strip()[:200]}" if said else "")
            )
        return done.stdout

    def _run(self, arguments: list[str], text: str) -> CompletedProcess[str]:
        if not self.llc:
            _check_for_llvmlite(self.arguments)
            return run_llvmlite(arguments, text)
        try:
            return run_tool(self.llc, arguments, text)
        except OSError as error:
            raise InputError(f"cannot run {self.llc}: {error.strerror}") from None


@cache
def _check_for_llvmlite(arguments: tuple[str, ...]) -> None:
    """It passes over an option that it does not know in silence."""
    others = [each for each in arguments if not _OWN_OPTION.fullmatch(each)]
    listing = run_llvmlite(["--help-list-hidden"]).stdout if others else ""
    known = re.findall(r"^  --?([\w-]+)", listing, re.MULTILINE)
    for each in others:
        if each[:1] != "-" or each.lstrip("-").partition("=")[0] not in known:
            raise InputError(
                f"llvmlite's LLVM has no option {each}; write -NAME=VALUE, or use --llc"
            )


def validation_proofs(
    source: Source, compiler: Compiler, code: Side | None = None
) -> list[Proof | Result]:
    """One for each function. `code` is what the compiler has already made of the module."""
    file = source.start.file
    try:
        expect = expectation(source)
        outline = outline_of(source if code else compiler.prepared(source))
        canonical_text(outline.source)
        if not outline.spans:
            raise InputError("no function is defined here", source.start)
        sides = dict.fromkeys(outline.spans, code) if code else _compiled(outline, compiler)
    except SmtsemError as error:
        return [stopped(file, file, error, "proved")]
    return [
        stopped(name, file, side, expect)
        if isinstance(side, SmtsemError)
        else Proof(
            name,
            outline.position(name),
            replace(side, function=name if not code else side.function),
            Side("llvm", compiler.noted_in(outline.only(name)), function=name),
            target=compiler.target,
            wave=compiler.wave_asked,
            expect=expect,
        )
        for name, side in sides.items()
    ]


def _compiled(outline: Outline, compiler: Compiler) -> dict[str, Side | SmtsemError]:
    """The whole module at once, or if that fails, each function alone."""

    def side(source: Source) -> Side:
        start = Position(f"<{source.start.file} compiled for {compiler.target}>")
        return Side("asm", Source(compiler.compile(source), start))

    needs_two_triples = _SHADER.search(outline.code) and "amdgpu_kernel" in outline.code
    try:
        if not needs_two_triples:
            whole = side(Source(outline.code, outline.source.start))
            return {name: whole for name in outline.spans if not _dropped(outline, name, whole)}
    except Undecided:
        _check_options(compiler)
    sides: dict[str, Side | SmtsemError] = {}
    for name in outline.spans:
        try:
            sides[name] = side(outline.only(name))
        except Undecided as error:
            error.position = outline.position(name)
            sides[name] = error
    return sides


def _dropped(outline: Outline, name: str, code: Side) -> bool:
    """A function that no other module can call has no code once it is inlined or unused."""
    is_own = _DISCARDABLE.search(outline.text(name).partition("@")[0])
    label = rf'^"?(\.L)?{re.escape(name)}"?:'
    return bool(is_own) and not re.search(label, code.source.text, re.MULTILINE)


def _check_options(compiler: Compiler) -> None:
    try:
        compiler.compile(Source("define void @empty() { ret void }"))
    except CompilerFailed as error:
        raise InputError(f"even on an empty function, {error.message}") from None
