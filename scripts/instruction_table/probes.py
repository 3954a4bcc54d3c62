"""Learns an instruction's forms by varying one thing at a time in a line that assembles."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from scripts.instruction_table.batching import Probe, together
from scripts.instruction_table.llvm_mc import Answer
from smtsem.assembly.forms import SUFFIXES, Form, Slot, split_suffix

_OPERAND = re.compile(r"(?:[^,( ]|\([^)]*\))+")
_NOT_AN_OPERAND = re.compile(r"/\*.*?\*/| \w+:\S+")
_REGISTER = re.compile(r"([vsa])(?:\d+(\.l)?|\[(\d+):(\d+)\])")
_PARTNER = "v_dual_mov_b32 v101, v101"
_EVEN_THIRD_SOURCE = "v_dual_fmamk_f32 v101, v101, 1, v102"
_SPECIAL = {
    1: ["vcc_lo", "exec_lo", "exec_hi", "m0", "null", "src_scc"],
    2: ["vcc", "exec", "null", "src_scc"],
}
_MACROS = {
    "hwreg": "hwreg(1)",
    "sendmsg": "sendmsg(1)",
    "gpr_idx": "gpr_idx(SRC0)",
    "counters": "vmcnt(0)",
    "depctr": "depctr_va_vdst(0)",
    "delay": "instid0(VALU_DEP_1)",
}
_MARKS = frozenset(["neg", "abs", "sext"])
_LITERAL = "0x1234"
_TELLING_NUMBERS = [_LITERAL, "0x3c00", "0x3f80", "0xfffffffe", "0x3ff0000000000000", "1.5"]
_DPP16 = ["row_shl:1", "row_newbcast:1", "row_share:1"]
_EXTENSIONS = {"dpp16": _DPP16, "dpp8": ["dpp8:[0,0,0,0,0,0,0,0]"], "sdwa": [""]}
_SETTINGS = {
    "": ["clamp", "mul:2", "fi:1", "bound_ctrl:1", "bitop3:1", "byte_sel:1"],
    "ds": ["offset:1", "offset0:1", "offset1:1"],
    "sdwa": ["dst_sel:WORD_1", "dst_unused:UNUSED_PAD", "src0_sel:BYTE_0", "src1_sel:BYTE_0"],
}
# Where the items of each list go in the encoding.
_LIST_BITS = {
    "op_sel": (11, 12, 13, 14),
    "op_sel_hi": (59, 60, 14),
    "neg_lo": (61, 62, 63),
    "neg_hi": (8, 9, 10),
}


class Line(NamedTuple):
    name: str
    suffix: str
    operands: tuple[str, ...]
    tail: str = ""
    """What the form cannot do without, such as a DPP control."""

    def text(self, modifier: str = "") -> str:
        # A modifier of the DPP word follows the control, and any other stands before it.
        ends = (
            [self.tail, modifier] if modifier.startswith(("fi", "bound")) else [modifier, self.tail]
        )
        head = f"{self.name}{self.suffix} {', '.join(self.operands)} {' '.join(ends)}"
        return f"{_PARTNER} :: {head}" if self.name.startswith("v_dual_") else head

    def with_operands(self, changes: dict[int, str]) -> "Line":
        return self._replace(operands=tuple(changes.get(i, x) for i, x in enumerate(self.operands)))


def _ask(lines: dict[str, str]) -> Probe[dict[str, Answer]]:
    """The answers to the lines that were accepted, or refused only for the constant bus."""
    answers = yield list(lines.values())
    return {key: a for key, a in zip(lines, answers, strict=True) if a or "constant bus" in a.error}


def _register(bank: str, place: int, words: int, half: str = "") -> str:
    first = 32 * place if words > 8 else 8 * place
    return f"{bank}{first}{half}" if words == 1 else f"{bank}[{first}:{first + words - 1}]"


def _words(operand: str) -> int:
    if match := _REGISTER.fullmatch(operand):
        return int(match[4]) - int(match[3]) + 1 if match[3] else 1
    return {"vcc": 2, "vcc_lo": 1, "m0": 1, "null": 1}.get(operand, 0)


def template(printed: str) -> Line:
    """A disassembled line with distinct registers, 1 for each number, and no modifier."""
    word, _, rest = _NOT_AN_OPERAND.sub("", printed.rpartition("::")[2].strip()).partition(" ")
    name, suffix = split_suffix(word)
    items = _OPERAND.findall(rest)
    operands: list[str] = []
    for place, item in enumerate(each for each in items if each != "gds"):
        if match := _REGISTER.fullmatch(item):
            operands.append(_register(match[1], place, _words(item), match[2] or ""))
        elif _words(item):
            operands.append(item)
        elif "(" not in item or place == 0 or "(" not in items[place - 1]:
            operands.append("1")
    return Line(name, suffix.replace("plain", ""), tuple(operands), "gds" * ("gds" in items))


def forms_of(line: Line, encoding: str) -> Probe[list[Form]]:
    """The form of a disassembled line, and those with DPP or SDWA added."""
    vectors = [
        i for i, operand in enumerate(line.operands) if operand[0] == "v" and "c" not in operand
    ]
    choices = sorted(product("vs", repeat=len(vectors)), key=lambda banks: banks.count("s"))
    tries = [
        line.with_operands(
            {i: bank + line.operands[i][1:] for i, bank in zip(vectors, banks, strict=True)}
        )
        for banks in choices
    ]
    # A few operands can only be M0 or null, as v_writelane_b32's second scalar before gfx10.
    registers = [i for i, operand in enumerate(line.operands) if _words(operand)]
    for name in ("m0", "null"):
        tries += [each.with_operands(dict.fromkeys(registers[-1:], name)) for each in tries]
    if encoding == "vop3" and not line.operands:
        line = tries[0] = line._replace(suffix="_e64")
    answers = yield [line.text()]
    if not answers[0]:
        answers = yield [each.text() for each in tries]
    base = next(((each, a) for each, a in zip(tries, answers, strict=False) if a), None)
    if base is None:
        return []
    probes = [_form(*base, encoding, "")]
    if encoding in ("vop1", "vop2", "vopc", "vop3", "vop3p"):
        probes += [_extended(base[0], encoding, extension) for extension in _EXTENSIONS]
    return [form for form in (yield from together(probes)) if form]


def _extended(line: Line, encoding: str, extension: str) -> Probe[Form | None]:
    is_long = encoding.startswith("vop3")
    if is_long and extension == "sdwa":
        return None
    suffix = "_sdwa" if extension == "sdwa" else "_e64_dpp" if is_long else "_dpp"
    tries = [line._replace(suffix=suffix, tail=tail) for tail in _EXTENSIONS[extension]]
    for each, answer in zip(tries, (yield [each.text() for each in tries]), strict=True):
        if answer and len(answer.encoding) == (12 if is_long else 8):
            return (yield from _form(each, answer, encoding, extension))
    return None


def _form(line: Line, base: Answer, encoding: str, extension: str) -> Probe[Form | None]:
    places = range(len(line.operands))
    slots = yield from together(_slot(line, place, base) for place in places)
    slots = yield from _with_optional(line, base, slots)
    suffixes = yield from _ask(
        {s or "plain": line._replace(suffix=s).text() for s in ("", *SUFFIXES)}
    )
    # Without a suffix a shorter form may win, so this one is only reached by other operands.
    kept = {s for s, a in suffixes.items() if s == "plain" or len(a.encoding) == len(base.encoding)}
    kept -= set() if extension == "sdwa" else {"_sdwa"}
    kept -= {"_e32", "_e64"} if extension else set()
    bus, modifiers = yield from _bus(line, slots)
    modifiers |= yield from _modifiers(line, base, encoding, extension)
    size = len(base.encoding)
    return Form(encoding, size, extension, 0, bus, frozenset(kept), tuple(slots), modifiers)


def _vary(line: Line, place: int, operands: dict[str, str]) -> Probe[dict[str, Answer]]:
    return _ask({key: line.with_operands({place: text}).text() for key, text in operands.items()})


def _slot(line: Line, place: int, base: Answer) -> Probe[Slot]:
    own, words = line.operands[place], _words(line.operands[place])
    if not words:
        return (yield from _field_slot(line, place, base))
    half = ".l" * own.endswith(".l")
    vector = "half" if half else "v"
    operands = {
        vector: _register("v", place, words, half),
        "high": _register("v", 24, 1, half),
        "a": _register("a", place, words),
        "s": _register("s", place, words),
        "inline": "1",
        **{mark: f"{mark}({own})" for mark in _MARKS},
    }
    found = yield from _vary(line, place, operands)
    takes = found.keys() - {"high"}
    takes |= {f"ignores_{mark}" for mark in takes & _MARKS if found[mark].encoding == base.encoding}
    if vector in found and "high" not in found and words == 1:
        takes.add("low")
    special = _SPECIAL.get(words, [])
    if "s" in found or "inline" in found or own in special:
        takes |= (yield from _vary(line, place, {name: name for name in special})).keys()
    if "inline" not in found:
        return Slot(words, frozenset(takes))
    found = yield from _vary(line, place, {number: number for number in _TELLING_NUMBERS})
    if _LITERAL in found:
        takes.add("literal")
    return Slot(words, frozenset(takes), _constant_type(found))


def _field_slot(line: Line, place: int, base: Answer) -> Probe[Slot]:
    numbers = {"float": "0.25", "signed": "-1", "wide": "0x12345678"}
    found = yield from _vary(line, place, {**_MACROS, **numbers, "label": "somewhere"})
    takes = found.keys() & _MACROS.keys()
    if "float" in found and len(base.encoding) > 4 and not takes:
        return Slot(0, frozenset(["literal"]), "b32" if "wide" in found else "f16")
    if "wide" in found:
        return Slot(0, frozenset(takes), "any")
    takes |= found.keys() & {"label"}
    return Slot(0, frozenset(takes), "simm16" if "signed" in found else "u16")


def _constant_type(accepted: dict[str, Answer]) -> str:
    """Told from which of _TELLING_NUMBERS are accepted, and which of those are inline."""
    long = len(accepted[_LITERAL].encoding) if _LITERAL in accepted else None
    inline = {n for n, a in accepted.items() if long is None or len(a.encoding) < long}
    if "0x3ff0000000000000" in accepted:
        return "f64" if "1.5" in accepted else "b64"
    format_ = "f16" if "0x3c00" in inline else "bf16" if "0x3f80" in inline else ""
    if "0xfffffffe" in accepted:
        is_twin = accepted.get("1.5", Answer()).encoding.endswith(b"\x00\x3e\x00\x00")
        return f"pk_{format_}" if format_ else "twin_f16" if is_twin else "b32"
    return format_ or "b16"


def _with_optional(line: Line, base: Answer, slots: list[Slot]) -> Probe[list[Slot]]:
    """Mark the operands that can be left out together: those that must be VCC, or a field."""
    fixed = [
        (x.startswith("vcc") and "s" not in s.takes) or not s.words
        for x, s in zip(line.operands, slots, strict=True)
    ]
    rest = tuple(x for x, is_fixed in zip(line.operands, fixed, strict=True) if not is_fixed)
    if not any(fixed):
        return slots
    (answer,) = yield [line._replace(operands=rest).text()]
    if len(answer.encoding) != len(base.encoding):
        return slots
    return [
        s._replace(takes=s.takes | {"optional"}) if f else s
        for s, f in zip(slots, fixed, strict=True)
    ]


def _bus(line: Line, slots: Sequence[Slot]) -> Probe[tuple[int, dict[str, str]]]:
    free = [
        i
        for i, slot in enumerate(slots)
        if "s" in slot.takes and slot.takes & {"v", "half", "inline"}
    ]
    vector_or_inline = {i: "1" for i in free if line.operands[i][0] in "sm"}
    scalars = [(i, _register("s", i, slots[i].words)) for i in free]
    tries = [
        line.with_operands(vector_or_inline | dict(scalars[:n])) for n in range(1, len(free) + 1)
    ]
    with_m0 = line.with_operands(dict(scalars) | dict.fromkeys(free[-1:], "m0"))
    *answers, m0 = yield [each.text() for each in (*tries, with_m0)]
    count = sum(map(bool, answers))
    return count, {"free_m0": ""} if m0 and count < len(free) else {}


def _modifiers(line: Line, base: Answer, encoding: str, extension: str) -> Probe[dict[str, str]]:
    if encoding.startswith("sop"):
        return {}
    if encoding == "vopd":
        own = line.text().partition(" :: ")[2]
        first, beside = yield [f"{own} :: {_PARTNER}", f"{_EVEN_THIRD_SOURCE} :: {own}"]
        flags = {"first": first, "accumulates": not beside and len(line.operands) == 3}
        return {name: "" for name, holds in flags.items() if holds}
    settings = _SETTINGS["ds"] if encoding == "ds" else _SETTINGS[""] + _SETTINGS.get(extension, [])
    lines = {setting.partition(":")[0]: line.text(setting) for setting in settings}
    if encoding == "ds":
        lines["gds"] = line._replace(tail="gds").text()
    modifiers = dict.fromkeys((yield from _ask(lines)), "")
    is_whole = extension == "sdwa" and "dst_sel" not in modifiers
    if is_whole and (yield [line.text("dst_sel:DWORD")])[0]:
        modifiers["dst_sel"] = "DWORD"
    if extension == "dpp16" and line.tail != _DPP16[0]:
        modifiers["only"] = line.tail.partition(":")[0]
    if encoding.startswith("vop3"):
        maps = yield from together(_list_bits(line, name) for name in _LIST_BITS)
        modifiers |= {name: bits for name, bits in zip(_LIST_BITS, maps, strict=True) if bits}
    if (
        encoding == "vop3p"
        and "op_sel_hi" in modifiers
        and not _bits(base, _LIST_BITS["op_sel_hi"])
    ):
        modifiers["unpacked"] = ""
    return modifiers


def _bits(answer: Answer, places: Sequence[int]) -> set[int]:
    code = int.from_bytes(answer.encoding, "little")
    return {index for index, place in enumerate(places) if code >> place & 1}


def _list_bits(line: Line, name: str) -> Probe[str]:
    def listed(*ones: int) -> str:
        return f"{name}:[{','.join(str(int(i in ones)) for i in range(4))}]"

    def tries(item: int) -> list[str]:
        """With true16, op_sel must agree with the halves written, and with an accumulator's."""
        halves = [{i: x.replace(".l", ".h")} for i, x in enumerate(line.operands) if ".l" in x]
        lines = [line.with_operands(change).text(listed(item)) for change in ({}, *halves)]
        tied = halves[:1] if item >= 2 and name == "op_sel" else []
        return lines + [line.with_operands(change).text(listed(2, 3)) for change in tied]

    def meaning(item: int) -> Probe[str]:
        answer = next(filter(None, (yield tries(item))), None)
        if answer is None:
            return "x"
        changed = _bits(answer, _LIST_BITS[name]) - _bits(zero, _LIST_BITS[name])
        return str(min(changed)) if changed else "-"

    (zero,) = yield [line.text(listed())]
    return "".join((yield from together(map(meaning, range(4))))) if zero else ""
