"""What the RUN lines of a lit test ask for. They are read, and never given to a shell."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from smtsem.core.errors import InputError, Position, Source, Unsupported
from smtsem.core.tools import TRIPLE, run_tool
from smtsem.llvm.triples import classic, module_triple, processor_of, wave_of, with_classic_triple

_RUN = re.compile(r"\s*;+\s*RUN:(.*)")
_REDIRECTION = re.compile(r"\d?>&\d|<\s*%s")


@dataclass(frozen=True)
class Run:
    position: Position
    stages: tuple[tuple[str, ...], ...]
    """The commands before FileCheck."""
    prefixes: tuple[str, ...]

    def option(self, *names: str) -> list[str]:
        return [value for stage in self.stages for value in _values(stage, *names)]

    @property
    def target(self) -> str | None:
        triples = [processor_of(each, self.position) for each in self.option("mtriple")]
        return next(filter(None, [*reversed(self.option("mcpu")), *triples]), None)

    @property
    def wave(self) -> int | None:
        return wave_of(",".join(self.option("mattr")))

    @property
    def is_opt(self) -> bool:
        return bool(self.stages) and all(stage[0] == "opt" for stage in self.stages)


def _values(words: tuple[str, ...], *names: str) -> Iterator[str]:
    """Of an option, written with one dash or two, and with `=` or a space."""
    for word, following in zip(words, (*words[1:], ""), strict=True):
        name, equals, value = word.lstrip("-").partition("=")
        if word.startswith("-") and name in names:
            yield value if equals else following


def runs_in(source: Source) -> list[Run]:
    runs, command, start = [], "", None
    for number, line in enumerate(source.text.split("\n"), 1):
        if found := _RUN.match(line):
            start = start or source.position(number, found.start(1) + 1)
            command += found[1].rstrip().removesuffix("\\") + " "
            if not found[1].rstrip().endswith("\\"):
                runs.append(_run(command, start))
                command, start = "", None
    return runs


def _run(command: str, position: Position) -> Run:
    lexer = shlex.shlex(_REDIRECTION.sub(" ", command), posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        stages = [
            tuple(words) for is_bar, words in groupby(lexer, lambda w: w == "|") if not is_bar
        ]
    except ValueError as error:
        raise InputError(f"this RUN line has {str(error).lower()}", position) from None
    if not stages or stages[-1][0] != "FileCheck":
        return Run(position, tuple(stages), ())
    listed = ",".join(_values(stages[-1], "check-prefix", "check-prefixes")) or "CHECK"
    return Run(position, tuple(stages[:-1]), tuple(listed.split(",")))


def optimised(run: Run, source: Source, opt: str) -> Source:
    """What the user's `opt` makes of the test."""
    text = with_classic_triple(source.text)
    processor = run.target or processor_of(module_triple(source.text) or "", run.position)
    for stage in run.stages:
        arguments = list(_arguments(stage[1:], run.position))
        triple = next(_values(stage, "mtriple"), None) or module_triple(text) or TRIPLE
        arguments += [
            "-S",
            f"-mtriple={classic(triple)}",
            *([f"-mcpu={processor}"] if processor else []),
        ]
        try:
            done = run_tool(opt, arguments, text)
        except OSError as error:
            raise InputError(f"cannot run {opt}: {error.strerror}", run.position) from None
        if done.returncode:
            reason = next(iter(done.stderr.splitlines()), f"status {done.returncode}")
            raise InputError(f"opt failed: {reason}", run.position)
        text = done.stdout
    return Source(text, Position(f"<opt's output for {run.position}>"))


def _arguments(words: tuple[str, ...], position: Position) -> Iterator[str]:
    """Without those that name the input, the output or the target, which are given afresh."""
    pending = iter(words)
    for word in pending:
        name = word.lstrip("-").partition("=")[0]
        if word.startswith("-") and name in ("o", "mtriple", "mcpu"):
            if "=" not in word:
                next(pending, None)
        elif word not in ("%s", "-", "-S"):
            if "%" in word or word[0] in "<>@" or name.startswith("load"):
                raise Unsupported(f"{word} on a RUN line", position)
            yield word
