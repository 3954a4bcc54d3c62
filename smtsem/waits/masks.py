"""Sets of registers as the bits of an integer, which makes a test for overlap one operation."""

from functools import cache

from smtsem.assembly.registers import Register
from smtsem.core.ops import ones

# Scalar registers have their numbers in the encoding, so that aligned pairs are aligned here too.
_BANKS = {"s": (0, 106), "ttmp": (108, 16), "v": (128, 256), "a": (384, 256)}
_NAMED = {
    "vcc_lo": 106, "vcc_hi": 107, "m0": 124, "exec_lo": 126, "exec_hi": 127,
    "flat_scratch_lo": 640, "flat_scratch_hi": 641, "xnack_mask_lo": 642, "xnack_mask_hi": 643,
}  # fmt: skip

VCC_LO = 1 << _NAMED["vcc_lo"]
VCC = 3 * VCC_LO
M0 = 1 << _NAMED["m0"]
EXEC = 3 << _NAMED["exec_lo"]
FLAT_SCRATCH = 3 << _NAMED["flat_scratch_lo"]
RETURN_ADDRESS = 3 << 30
SGPRS = ones(_NAMED["m0"])
"""The numbered ones, VCC and the trap temporaries."""
VGPRS = ones(256) << _BANKS["v"][0]
AGPRS = ones(256) << _BANKS["a"][0]
VECTORS = VGPRS | AGPRS
SCALARS = ones(644) & ~VECTORS
_EVEN = SGPRS // 3


_known: dict[str, int] = {}


def mask_of(register: Register) -> int:
    # Hashing a name is much faster than hashing the whole register.
    if (mask := _known.get(register.name)) is None:
        mask = _known[register.name] = _mask_of(register)
    return mask


def _mask_of(register: Register) -> int:
    if register.bank not in _BANKS:
        return sum(1 << _NAMED[each.name] for each in register.locations if each.name in _NAMED)
    first, size = _BANKS[register.bank]
    return (ones(len(register.locations)) << min(register.number, size) & ones(size)) << first


def vcc_of(wave: int) -> int:
    return VCC if wave == 64 else VCC_LO


def halves_of(register: Register) -> int:
    """A mask of another kind, with two bits for each VGPR."""
    if register.bank != "v":
        return 0
    whole = {"l": 1, "h": 2}.get(register.half) or ones(2 * len(register.locations))
    return whole << 2 * min(register.number, _BANKS["v"][1])


def whole_pairs(sgprs: int) -> int:
    """Both registers of each aligned pair that has one in the set."""
    return ((sgprs | sgprs >> 1) & _EVEN) * 3


@cache
def _names() -> dict[int, str]:
    numbered = {first + n: f"{b}{n}" for b, (first, size) in _BANKS.items() for n in range(size)}
    return numbered | {bit: name for name, bit in _NAMED.items()}


def name_of(mask: int) -> str:
    """The lowest register of a set, or all of VCC or EXEC."""
    lowest = mask & -mask
    for name, whole in (("vcc", VCC), ("exec", EXEC)):
        if lowest & whole and mask & whole == whole:
            return name
    return _names()[lowest.bit_length() - 1]
