"""Seeded lines of assembly, legal and nearly legal, for each form of an instruction."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from smtsem.assembly.binding import definition_of
from smtsem.assembly.forms import SUFFIXES, Form, Slot, all_mnemonics, find_mnemonic
from smtsem.core.targets import TARGETS

_INTEGERS = [
    "0", "1", "64", "65", "-1", "-16", "-17", "-100", "-32768", "2*3+1", "0x3c00", "0x3f80",
    "0x3118", "0x8000", "0xfff0", "0xffff", "0x10000", "0x3c003c00", "0x3e22f983", "0x3f800000",
    "0x80000000", "0xfffffff0", "0xffffffff", "0x100000000",
]  # fmt: skip
_NUMBERS = [
    *_INTEGERS, "0.0", "0.5", "1.0", "-4.0", "1.5", "0.1", "1e10", "0.15915494", "lit(1)",
    "lit(-1)", "lit(1.0)",
]  # fmt: skip
_SINGLES = [
    "vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "null", "src_scc", "src_vccz", "ttmp3", "s101",
    "s105", "v200", "a4",
]  # fmt: skip
_PAIRS = ["vcc", "exec", "null", "src_scc", "ttmp[4:5]", "s[5:6]", "v[5:6]", "s[104:105]", "a[4:5]"]
# In the order that LLVM wants.
_SETTINGS = [
    ["bitop3:0x96"], ["byte_sel:2"], ["op_sel"], ["op_sel_hi"], ["neg_lo"], ["neg_hi"], ["clamp"],
    ["mul:2", "mul:4", "div:2"],
]  # fmt: skip
_CONTROLS = [
    "quad_perm:[1,0,3,2]", "row_shl:1", "row_shr:15", "row_ror:0", "wave_shl:1", "wave_ror:1",
    "row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31", "row_newbcast:3",
    "row_share:0", "row_xmask:15",
]  # fmt: skip
_ADDRESSES = [
    "off", "off", "v3", "v[2:3]", "v[3:4]", "v[4:7]", "a3", "s3", "s[2:3]", "s[3:4]", "s[4:7]",
    "m0", "null", "vcc", "vcc_lo", "exec", "exec_lo", "0", "64", "-4", "0xfffff",
]  # fmt: skip
_MEMORY_SETTINGS = [
    ["idxen"], ["offen"], [f"offset:{n}" for n in (4, -4, 2047, 4095, 4096, -4096, 0x7FFFFF)],
    ["glc", "sc0", "th:TH_LOAD_NT", "th:TH_STORE_NT", "th:TH_ATOMIC_RETURN"],
    ["slc", "nt", "scope:SCOPE_SYS"], ["dlc", "sc1"],
]  # fmt: skip
_TAILS = {
    "": [["bound_ctrl:1"], ["fi:1"]],
    "dpp16": [["row_mask:0xa"], ["bank_mask:3"], ["bound_ctrl:0", "bound_ctrl:1"], ["fi:1"]],
    "dpp8": [["fi:1"]],
    "sdwa": [
        ["dst_sel:WORD_1", "dst_sel:DWORD"], ["dst_unused:UNUSED_SEXT"],
        ["src0_sel:BYTE_2"], ["src1_sel:WORD_0"],
    ],
}  # fmt: skip


def _register(bank: str, words: int, choices: random.Random) -> str:
    first = choices.randrange(8) * (1 if words == 1 else 4)
    return f"{bank}{first}" if words == 1 else f"{bank}[{first}:{first + words - 1}]"


def _operand(slot: Slot, form: Form, oddness: float, choices: random.Random) -> str:
    is_odd = choices.random() < oddness
    if not slot.words:
        numbers = _NUMBERS if "literal" in slot.takes else _INTEGERS
        return choices.choice(numbers) if is_odd else "1"
    text = _odd_operand(slot, form, choices) if is_odd else _plain_operand(slot, choices)
    # LLVM also lets neg and abs change the bits of a number that has no sign; users do not.
    is_markable = text[0] in "vs" or ("neg" in slot.takes and text[0] != "l" and "*" not in text)
    if is_markable and choices.random() < oddness / 2:
        return choices.choice(["neg({})", "abs({})", "-|{}|", "sext({})"]).format(text)
    return text


def _plain_operand(slot: Slot, choices: random.Random) -> str:
    if "half" in slot.takes:
        return _register("v", 1, choices) + choices.choice([".l", ".h"])
    kind = next(k for k in ("v", "a", "s", "vcc", "vcc_lo", "m0", "null") if k in slot.takes)
    return _register(kind, slot.words, choices) if len(kind) == 1 else kind


def _odd_operand(slot: Slot, form: Form, choices: random.Random) -> str:
    # A packed pair of 32-bit values takes the bits of an inline f64, and encodes 0.
    numbers = _NUMBERS if form.encoding == "vop3p" else [*_NUMBERS, "0x3ff0000000000000"]
    widths = [slot.words] * 5 + [1, 2]
    if form.extension.startswith("dpp") or (form.extension and slot.constant == "b16"):
        # Here LLVM lets a literal or a pair through, though the encoding has no room for it.
        numbers, widths = _INTEGERS[:8], [slot.words]
    named = _SINGLES if slot.words == 1 else _PAIRS
    numbered = [_register(bank, choices.choice(widths), choices) for bank in "vss"]
    return choices.choice(choices.choice([numbers, named, numbered]))


def _bit_list(meanings: str, choices: random.Random) -> str:
    items = (meanings or "01--")[: choices.randint(2, 4)]
    return f"[{','.join('0' if item == '-' else choices.choice('01') for item in items)}]"


def _modifiers(form: Form, oddness: float, choices: random.Random) -> Iterator[str]:
    def some(groups: list[list[str]]) -> Iterator[str]:
        for group in groups:
            setting = choices.choice(group)
            is_known = setting.partition(":")[0].replace("div", "mul") in form.modifiers
            if choices.random() < (oddness if is_known or "mask" in setting else oddness / 8):
                is_list = setting.startswith(("op_sel", "neg_"))
                meanings = form.modifiers.get(setting, "")
                yield f"{setting}:{_bit_list(meanings, choices)}" if is_list else setting

    if form.encoding == "ds":
        yield from some([["offset:0xe01f", "offset:65536"], ["offset0:255"], ["offset1:3"]])
    elif form.encoding[:3] == "vop":
        yield from some(_SETTINGS)
        if form.extension == "dpp16":
            yield (
                choices.choice(_CONTROLS)
                if oddness
                else f"{form.modifiers.get('only', 'row_shl')}:1"
            )
        elif form.extension == "dpp8":
            yield "dpp8:[7,6,5,4,3,2,1,0]"
        yield from some(_TAILS[form.extension])


def _line(name: str, form: Form, oddness: float, choices: random.Random) -> str:
    is_odd = form.encoding != "vopd" and choices.random() < oddness / 4
    suffixes = SUFFIXES if is_odd else sorted(form.suffixes)
    suffix = choices.choice(suffixes).replace("plain", "")
    leaves_out = not form.extension and choices.random() < oddness / 2
    slots = [slot for slot in form.slots if not (leaves_out and "optional" in slot.takes)]
    operands = ", ".join(_operand(slot, form, oddness, choices) for slot in slots)
    return " ".join([name + suffix, operands, *_modifiers(form, oddness, choices)])


@cache
def defined_names(with_forms: bool = True) -> list[str]:
    """The mnemonics and aliases that some target defines: those with forms, or the others."""

    def is_wanted(name: str, target: str) -> bool:
        mnemonic = find_mnemonic(name, target)
        if mnemonic is None or bool(mnemonic.forms[0].suffixes) != with_forms:
            return False
        return definition_of(mnemonic, target) is not None

    return [name for name in all_mnemonics() if any(is_wanted(name, each) for each in TARGETS)]


def sample_lines(
    target: str, names: Sequence[str], variations: int, choices: random.Random
) -> list[str]:
    """For each form, a plain line and some odd ones; and one in a form of any target."""
    lines: list[str] = []
    halves: list[str] = []
    for name in names:
        own = find_mnemonic(name, target)
        other = next(
            filter(None, (find_mnemonic(name, t) for t in choices.sample(TARGETS, len(TARGETS))))
        )
        plans = [(form, 0.0) for form in (*(own.forms if own else ()), choices.choice(other.forms))]
        plans += [(form, 0.25) for form in (own.forms if own else ()) for _ in range(variations)]
        for form, oddness in plans:
            is_half = form.encoding == "vopd"
            (halves if is_half else lines).extend(
                _line(name, form, oddness, choices) for _ in range(20 if is_half else 1)
            )
    return lines + [f"{half} :: {choices.choice(halves)}" for half in halves]


def memory_lines(
    printed: Iterable[str], names: Collection[str], variations: int, choices: random.Random
) -> list[str]:
    """The table has no forms for these, so each starts from a line that LLVM printed."""
    lines = []
    for line in printed:
        name, _, rest = line.partition(" ")
        if name not in names:
            continue
        lines.append(line)
        listed = rest.split(", ")
        listed[-1], _, tail = listed[-1].partition(" ")
        for _ in range(3 * variations):
            operands = [
                choices.choice(_ADDRESSES) if each and choices.random() < 0.2 else each
                for each in listed
            ]
            added = [choices.choice(group) for group in _MEMORY_SETTINGS if choices.random() < 0.15]
            modifiers = added if choices.random() < 0.7 else [tail]
            lines.append(" ".join([name, ", ".join(operands), *modifiers]))
    return lines
