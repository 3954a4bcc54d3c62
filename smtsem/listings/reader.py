"""Chooses how a side is read, and which of its code is meant."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from smtsem.core.errors import InputError, Position, Unsupported
from smtsem.core.proof import Side
from smtsem.core.targets import processor_named, target_named
from smtsem.holes import Hole, NeedsValue
from smtsem.listings.descriptor import Descriptor, describe
from smtsem.listings.listing import Listing
from smtsem.listings.module import Module, NeedsAssembler

T = TypeVar("T")

_MORE_THAN_INSTRUCTIONS = re.compile(r"\n[ \t]*[.#]|[:=][ \t\r]*(?:\n|;|//)|/\*|@")
_MORE_THAN_A_FRAGMENT = re.compile(r"(?:^|:)[ \t]*\.[\w.]++(?!:)|s_setpc|>:|[=@]", re.M | re.I)
_CONTROL = ("branch", "s_setpc", "s_endpgm", "=", "file format")
_NAMES_SHOWN = 8


def read_listing(
    side: Side, target: str | None = None, wave: int | None = None, holes: Sequence[Hole] = ()
) -> Listing:
    """The code that a side stands for. `target` and `wave` are the proof's, if it gives them."""
    as_it_is = Listing(side.source)
    if _is_plain(side):
        return as_it_is
    return _read(side, target, wave, True, _Chooser.chosen, as_it_is, holes)


def read_functions(side: Side, target: str | None = None, wave: int | None = None) -> list[Listing]:
    """Every function, unless the side picks one. Addresses left to the linker are read as 0."""
    return _read(
        side, target, wave, exact=False, use=_Chooser.every, as_fragment=[Listing(side.source)]
    )


def function_names(side: Side, target: str | None = None, wave: int | None = None) -> list[str]:
    return _read(side, target, wave, exact=False, use=_Chooser.names, as_fragment=[])


def _is_plain(side: Side) -> bool:
    if side.language != "asm" or side.function or side.labels:
        return False
    text = f"\n{side.source.text.lower()}\n"
    return not (any(word in text for word in _CONTROL) or _MORE_THAN_INSTRUCTIONS.search(text))


def _is_fragment(side: Side) -> bool:
    """Numbered labels and offsets in such text are left to the reader of instructions."""
    return not (side.function or side.labels or _MORE_THAN_A_FRAGMENT.search(side.source.text))


def _read(
    side: Side,
    target: str | None,
    wave: int | None,
    exact: bool,
    use: Callable[["_Chooser"], T],
    as_fragment: T,
    holes: Sequence[Hole] = (),
) -> T:
    from smtsem.listings.text import read_text

    target, why = side.target or target, None
    if side.language == "asm":
        try:
            return use(_Chooser(read_text(side.source), side, target, exact))
        except NeedsAssembler as need:
            why = need
        if _is_fragment(side):
            return as_fragment
        if used := [hole for i, hole in enumerate(holes) if f"${i}" in side.source.text]:
            raise NeedsValue(*used)
    module = _through_llvm(side, target, wave, why)
    # Masks are printed for one wave size, and a file may hold kernels of both.
    fields = module.kernels.get(side.function or "")
    if isinstance(fields, dict) and module.target:
        own = describe(fields, target_named(module.target)).wave
        module = module if own == module.wave else _through_llvm(side, target, own, why)
    try:
        return use(_Chooser(module, side, target, exact))
    except NeedsAssembler as need:
        raise InputError(f"{need.what} cannot be resolved", need.position) from None


def _through_llvm(
    side: Side, target: str | None, wave: int | None, why: NeedsAssembler | None
) -> Module:
    from smtsem.listings import binaries
    from smtsem.listings.text import declared_target

    source = side.source
    if why:
        processor = _required(declared_target(source.text) or target, why.position)
        return binaries.read_assembled(source, processor, wave, why.what, why.position)
    if side.language == "object":
        return binaries.read_object(side.binary, source.start, wave)
    return binaries.read_words(source, _required(target, source.start), wave)


def _required(target: str | None, position: Position) -> str:
    if target is None:
        raise InputError("the target is not given", position)
    target_named(target, position)
    return processor_named(target)


class _Chooser:
    def __init__(self, module: Module, side: Side, target: str | None, exact: bool) -> None:
        from smtsem.listings.selection import Selector

        start = module.start
        stated = module.target
        if stated and target and target_named(stated, start) != target_named(target, start):
            raise InputError(f"this code is for {stated}, but the target is {target}", start)
        self.module = module
        self.side = side
        self.target = stated or target
        self.selector = Selector(module, exact)

    def names(self) -> list[str]:
        return [name for name in self.selector.functions() if name]

    def every(self) -> list[Listing]:
        if self.side.function or self.side.labels:
            return [self.chosen()]
        return [self._listing(name, span) for name, span in self.selector.functions().items()]

    def chosen(self) -> Listing:
        side, selector = self.side, self.selector
        if side.labels:
            span = selector.between(*side.labels)
            return self._listing(selector.enclosing(span.start), span, from_entry=False)
        if side.function:
            start = selector.label(side.function, "function")
            return self._listing(side.function, selector.extent(start, side.function))
        return self._listing(*self._only_function())

    def _only_function(self) -> tuple[str, range]:
        """Other code may stand beside it only where it is plainly not meant."""
        functions, lines = self.selector.functions(), self.module.lines
        names = [name for name in functions if name in self.module.functions] or list(functions)
        if not names:
            return "", range(0)
        if len(names) > 1 and names[0]:
            shown = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if names[_NAMES_SHOWN:] else "")
            message = f"the file has {len(names)} functions: pick one with `function` ({shown})"
            raise InputError(message, self.module.start)
        chosen = functions.pop(names[0])
        for name, span in functions.items():
            if not name or chosen.start in span:
                message = f"there is code outside {names[0]}: pick the function with `function`"
                raise InputError(message, lines[span.start].position)
            if not names[0] and lines[chosen.stop].kind == "edge":
                message = f"{name} is in another section than the code before it"
                raise InputError(message, lines[span.start].position)
        return names[0], chosen

    def _listing(self, name: str, span: range, from_entry: bool = True) -> Listing:
        cut = self.selector.cut(span)
        descriptor = self._descriptor(name)
        is_function = from_entry and name in self.module.functions
        if cut.returns and cut.runs_off and self.selector.exact and not is_function:
            message = "code that both returns and runs on past its end has two exits"
            raise Unsupported(message, cut.source.start)
        return Listing(
            cut.source,
            name,
            self.module.target,
            descriptor,
            from_entry,
            cut.returns,
            is_function,
            descriptor.wave if descriptor else self._wave_of_the_file(),
            is_function and cut.runs_off,
        )

    def _wave_of_the_file(self) -> int | None:
        for name, fields in self.module.kernels.items():
            if isinstance(fields, dict) and (descriptor := self._descriptor(name)):
                return descriptor.wave
        return None

    def _descriptor(self, name: str) -> Descriptor | None:
        fields = self.module.kernels.get(name)
        if isinstance(fields, NeedsAssembler):
            raise fields
        if fields is None:
            return None
        return describe(fields, target_named(_required(self.target, self.module.start)))
