"""Random single instructions, in any form that the target's table has."""

from functools import cache

from smtsem.assembly.forms import all_mnemonics, find_mnemonic
from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.pseudocode.library import library
from soundness.pairs import NUMBERS

_COMMON = """
    v_mov_b32 v_mov_b32 v_mov_b32 v_and_b32 v_or_b32 v_xor_b32 v_not_b32 v_add_u32 v_add_nc_u32
    v_sub_u32 v_sub_nc_u32 v_subrev_u32 v_add_co_u32 v_addc_co_u32 v_add_co_ci_u32 v_lshlrev_b32
    v_lshrrev_b32 v_ashrrev_i32 v_lshlrev_b64 v_bfe_u32 v_bfe_i32 v_bfi_b32 v_perm_b32 v_min_u32
    v_max_i32 v_med3_i32 v_cndmask_b32 v_cndmask_b32 v_cmp_eq_u32 v_cmp_lt_i32 v_cmp_ne_u32
    v_cmpx_gt_u32 v_cmp_lt_u64 v_mul_lo_u32 v_mul_hi_u32 v_mul_u32_u24 v_mad_u64_u32 v_add_u16
    v_readlane_b32 v_readfirstlane_b32 v_writelane_b32 v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32
    v_permlane16_b32 v_permlanex16_b32 v_permlane64_b32 v_permlane32_swap_b32 ds_bpermute_b32
    ds_swizzle_b32 v_add_f32 v_mul_f32 v_max_f32 v_fma_f32 v_cmp_lt_f32 v_cvt_f32_u32 s_mov_b32
    s_mov_b64 s_and_b32 s_and_b64 s_or_b32 s_or_b64 s_xor_b32 s_xor_b64 s_not_b32 s_not_b64
    s_cselect_b32 s_cselect_b64 s_add_u32 s_addc_u32 s_lshl_b32 s_lshr_b64 s_cmp_eq_u32
    s_cmp_lg_u64 s_and_saveexec_b32 s_and_saveexec_b64 s_bcnt1_i32_b32 s_ff1_i32_b32
""".split()  # noqa: SIM905
_LITERALS = ("0xff", "0xffff", "0xffff0000", "0x80000000", "0x7fffffff", "0x5040100", "0x7fc00000")
_PARTS = ("BYTE_0", "BYTE_1", "BYTE_3", "WORD_0", "WORD_1", "DWORD")


def program(code, machine):
    """None if it does not assemble, or has no semantics."""
    try:
        return read_assembly(Source(code), machine)
    except (InputError, Unsupported):
        return None


@cache
def _every(target):
    return [name for name in all_mnemonics(target) if name.startswith(("v_", "s_", "ds_perm"))]


@cache
def _forms(name, target, wave):
    mnemonic = find_mnemonic(name, target)
    definition = mnemonic and library().find("instruction", mnemonic.name, target)
    if not definition or definition.traits[0] in ("sopp", "smem"):
        return []
    forms = [each for each in mnemonic.forms if each.wave in (0, wave) and each.suffixes]
    return [each for each in forms if all(0 <= slot.words <= 2 for slot in each.slots)]


def random_instruction(random, machine, vector_only=False):
    """It names only v0 to v5, s0 to s5 and the special registers."""
    while True:
        name = random.choice(_COMMON if random.random() < 0.7 else _every(machine.target))
        forms = _forms(name, machine.target, machine.wave)
        if not forms or (vector_only and name[0] == "s"):
            continue
        form = random.choice(forms[: random.choice([1, len(forms)])])
        suffix = max(form.suffixes, key=lambda each: (each != "plain", each)) * bool(form.extension)
        operands = ", ".join(_operand(random, slot) for slot in form.slots)
        line = f"{name}{suffix} {operands} {_modifiers(random, name, form)}".strip()
        if "label" not in operands and program(line, machine):
            return line


def _operand(random, slot):
    if not slot.words:
        return "label" if "label" in slot.takes else str(random.choice(NUMBERS))
    weights = {"v": 14, "half": 14, "s": 5, "inline": 3, "literal": 1, "vcc": 2, "vcc_lo": 1}
    weights |= {"exec": 1, "exec_lo": 1, "exec_hi": 0.3}
    kinds = [each for each in weights if each in slot.takes] or ["v"]
    [kind] = random.choices(kinds, [weights[each] for each in kinds])
    number = random.randrange(0, 6, slot.words)
    text = {
        "inline": str(random.choice([*NUMBERS, 1.0, -2.0, 0.5])),
        "literal": random.choice(_LITERALS),
        "half": f"v{number}.{random.choice('lh')}",
    }.get(kind, kind)
    if kind in ("v", "s"):
        text += str(number) if slot.words == 1 else f"[{number}:{number + 1}]"
        marks = {"neg": f"-{text}", "abs": f"|{text}|", "sext": f"sext({text})"}
        allowed = [marked for mark, marked in marks.items() if mark in slot.takes]
        text = random.choice([text] * 8 + allowed)
    return text


def dpp_control(random):
    n = random.randrange(1, 16)
    quad = ",".join(random.choices("0123", k=4))
    rows = [f"row_{name}:{n}" for name in ("shl", "shr", "ror", "xmask", "share", "newbcast")]
    others = ["row_mirror", "row_half_mirror", "row_bcast:15", "wave_shr:1", "wave_rol:1"]
    return random.choice([f"quad_perm:[{quad}]"] * 2 + rows + others)


def _modifiers(random, name, form):
    words = []
    if form.extension == "dpp16":
        rows, banks = (random.choice([15, 15, random.getrandbits(4)]) for _ in range(2))
        words = [dpp_control(random), f"row_mask:{rows}", f"bank_mask:{banks}"]
    elif form.extension == "dpp8":
        words = [f"dpp8:[{','.join(random.choices('01234567', k=8))}]"]
    if name == "ds_swizzle_b32":
        words.append(f"offset:{random.getrandbits(16)}")
    optional = {"clamp": "clamp", "mul": "mul:2", "bound_ctrl": "bound_ctrl:1", "fi": "fi:1"}
    optional |= {each: f"{each}:{random.choice(_PARTS)}" for each in ("dst_sel", "src0_sel")}
    for each in ("op_sel", "op_sel_hi"):
        bits = random.choices("01", k=len(form.modifiers.get(each, "")))
        optional[each] = f"{each}:[{','.join(bits)}]"
    chances = {"clamp": 0.1, "mul": 0.05}
    words += [
        text
        for key, text in optional.items()
        if key in form.modifiers and random.random() < chances.get(key, 0.4)
    ]
    return " ".join(words)
