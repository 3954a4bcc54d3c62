"""The integer definitions against a model in plain Python, on seeded corner values."""

import random

import pytest
from ptx.ptx_running import read, run


def signed(value, bits):
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def clamp(value, bits=32, is_signed=True):
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)
    return max(low, min(high, value))


def bfe(a, position, length, bits, is_signed):
    position, length = position & 255, length & 255
    fill = a >> min(position + length - 1, bits - 1) & 1 if is_signed and length else 0
    inside = [i < length and position + i < bits for i in range(bits)]
    return sum((a >> position + i & 1 if inside[i] else fill) << i for i in range(bits))


def bfi(a, b, position, length, bits):
    for i in range(length & 255):
        if (place := (position & 255) + i) < bits:
            b = b & ~(1 << place) | (a >> i & 1) << place
    return b


def fns(mask, base, offset):
    if offset == 0:
        return base if mask >> base & 1 else -1
    found = [i for i in (range(base, 32) if offset > 0 else range(base, -1, -1)) if mask >> i & 1]
    return found[abs(offset) - 1] if abs(offset) <= len(found) else -1


def pick_bytes(a, b, numbers):
    picked = [(b << 32 | a) >> 8 * (n & 7) & 255 for n in numbers]
    picked = [255 * (byte >> 7) if n & 8 else byte for byte, n in zip(picked, numbers, strict=True)]
    return int.from_bytes(bytes(picked), "little")


def parts(value, bits, is_signed):
    fields = [value >> low & (1 << bits) - 1 for low in range(0, 32, bits)]
    return [signed(field, bits) for field in fields] if is_signed else fields


def dot(xs, ys):
    return sum(x * y for x, y in zip(xs, ys, strict=False))


def halves(function, a, b, is_signed):
    low, high = map(function, parts(a, 16, is_signed), parts(b, 16, is_signed))
    return high << 16 | low & 0xFFFF


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def typed_models(name):
    """The models take each operand as the number that its type makes of it."""
    bits, is_signed = int(name[1:]), name[0] == "s"
    models = {
        "add.T d, a, b": lambda a, b: a + b,
        "sub.T d, a, b": lambda a, b: a - b,
        "mul.lo.T d, a, b": lambda a, b: a * b,
        "mul.hi.T d, a, b": lambda a, b: a * b >> bits,
        "mad.hi.T d, a, b, c": lambda a, b, c: (a * b >> bits) + c,
        "sad.T d, a, b, c": lambda a, b, c: abs(a - b) + c,
        "div.T d, a, b": lambda a, b: quotient(a, b) if b else None,
        "rem.T d, a, b": lambda a, b: a - b * quotient(a, b) if b else None,
        "min.T d, a, b": min,
        "max.T d, a, b": max,
        "shr.T d, a, n": lambda a, n: a >> min(n, bits),
        "setp.lt.T d, a, b": lambda a, b: a < b,
        "setp.ge.T _|d, a, b": lambda a, b: a < b,
        "set.le.u32.T d, a, b": lambda a, b: -(a <= b),
        "set.gt.xor.f32.T d, a, b, !n": lambda a, b, n: 0x3F800000 * ((a > b) ^ (not n)),
        "cvt.u64.T d, a": lambda a: a,
        "cvt.s8.T d, a": lambda a: signed(a, 8),
        "cvt.sat.s8.T d, a": lambda a: clamp(a, 8),
        "cvt.sat.u8.T d, a": lambda a: clamp(a, 8, False),
    }
    if is_signed:
        models["abs.T d, a"] = abs
        models["cvt.sat.u64.T d, a"] = lambda a: max(a, 0)
    if bits < 64:
        models["mad.wide.T d, a, b, n"] = lambda a, b, n: a * b + n
    if bits > 16:
        find = lambda a: (~a if a < 0 else a).bit_length() - 1  # noqa: E731
        models["bfind.T d, a"] = find
        models["bfind.shiftamt.T d, a"] = lambda a: -1 if find(a) < 0 else bits - 1 - find(a)
        models["bfe.T d, a, m, n"] = lambda a, m, n: bfe(a, m, n, bits, is_signed)
    if bits == 32:
        narrow = (lambda x: signed(x, 24)) if is_signed else (lambda x: x & 0xFFFFFF)
        extend = lambda a, n: n and (signed(a, n) if is_signed else a % (1 << n))  # noqa: E731
        models["mul24.hi.T d, a, b"] = lambda a, b: narrow(a) * narrow(b) >> 16
        models["mad24.lo.T d, a, b, c"] = lambda a, b, c: narrow(a) * narrow(b) + c
        models["szext.clamp.T d, a, n"] = lambda a, n: extend(a, min(n, 32))
        models["szext.wrap.T d, a, n"] = lambda a, n: extend(a, n & 31)
    return [(text.replace(".T", f".{name}"), is_signed, model) for text, model in models.items()]


MODE_TABLES = {
    "f4e": "3210 4321 5432 6543",
    "b4e": "5670 6701 7012 0123",
    "rc8": "0000 1111 2222 3333",
    "ecl": "3210 3211 3222 3333",
    "ecr": "0000 1110 2210 3210",
    "rc16": "1010 3232 1010 3232",
}
SIGNED = {
    "add.sat.s32 d, a, b": lambda a, b: clamp(a + b),
    "sub.sat.s32 d, a, b": lambda a, b: clamp(a - b),
    "mad.hi.sat.s32 d, a, b, c": lambda a, b, c: clamp((a * b >> 32) + c),
    "mad24.hi.sat.s32 d, a, b, c": lambda a, b, c: clamp((signed(a, 24) * signed(b, 24) >> 16) + c),
    "min.relu.s32 d, a, b": lambda a, b: max(min(a, b), 0),
    "max.s16x2 d, a, b": lambda a, b: halves(max, a, b, True),
    "slct.b32.s32 d, a, b, c": lambda a, b, c: a if c >= 0 else b,
    "fns.b32 d, a, n, b": lambda a, n, b: fns(a, n, b) if n < 32 else None,
    "cvt.pack.sat.s16.s32 d, a, b": lambda a, b: clamp(a, 16) << 16 | clamp(b, 16) & 0xFFFF,
    "cvt.pack.sat.u8.s32.b32 d, a, b, c": lambda a, b, c: (
        c << 16 | clamp(a, 8, False) << 8 | clamp(b, 8, False)
    ),
}
UNSIGNED = {
    "add.u16x2 d, a, b": lambda a, b: halves(int.__add__, a, b, False),
    "popc.b64 d, a": int.bit_count,
    "clz.b64 d, a": lambda a: 64 - a.bit_length(),
    "brev.b32 d, a": lambda a: int(f"{a:032b}"[::-1], 2),
    "cnot.b16 d, a": lambda a: not a,
    "shl.b16 d, a, n": lambda a, n: a << min(n, 16),
    "bfi.b32 d, a, b, m, n": lambda a, b, m, n: bfi(a, b, m, n, 32),
    "bfi.b64 d, a, b, m, n": lambda a, b, m, n: bfi(a, b, m, n, 64),
    "bmsk.clamp.b32 d, m, n": lambda m, n: (1 << min(n, 32)) - 1 << min(m, 32),
    "bmsk.wrap.b32 d, m, n": lambda m, n: (1 << (n & 31)) - 1 << (m & 31),
    "shf.l.clamp.b32 d, a, b, n": lambda a, b, n: (b << 32 | a) << min(n, 32) >> 32,
    "shf.l.wrap.b32 d, a, b, n": lambda a, b, n: (b << 32 | a) << (n & 31) >> 32,
    "shf.r.clamp.b32 d, a, b, n": lambda a, b, n: (b << 32 | a) >> min(n, 32),
    "lop3.b32 d, a, b, c, (0xf0 & ~0xcc) ^ 0xaa": lambda a, b, c: a & ~b ^ c,
    "lop3.or.b32 _|d, a, b, c, 0x80, n": lambda a, b, c, n: bool(a & b & c) or n,
    "dp4a.s32.u32 d, a, b, c": lambda a, b, c: c + dot(parts(a, 8, True), parts(b, 8, False)),
    "dp2a.hi.u32.s32 d, a, b, c": lambda a, b, c: (
        c + dot(parts(a, 16, False), parts(b, 8, True)[2:])
    ),
    "setp.hs.u32 d, a, b": lambda a, b: a >= b,
    "prmt.b32 d, a, b, c": lambda a, b, c: pick_bytes(a, b, parts(c, 4, False)[:4]),
    "mov.b64 d, {a, b}": lambda a, b: b << 32 | a,
    "mov.b64 {_, _, d, _}, a": lambda a: a >> 32,
    "add.cc.u32 t, a, b; addc.u32 d, c, 0": lambda a, b, c: c + (a + b >> 32),
    "sub.cc.u32 t, a, b; subc.cc.u32 t, c, 0; subc.u32 d, 0, 0": lambda a, b, c: (
        (c << 32 | a) - b >> 64
    ),
    "sub.cc.u32 t, a, b; addc.u32 d, c, 0": lambda a, b, c: c + (a >= b),
    "add.cc.u32 t, a, b; subc.u32 d, c, 0": lambda a, b, c: c - 1 + (a + b >> 32),
    "mad.lo.cc.u64 t, a, b, c; madc.hi.u64 d, a, b, 0": lambda a, b, c: a * b + c >> 64,
    **{
        f"prmt.b32.{mode} d, a, b, c": lambda a, b, c, table=table: pick_bytes(
            a, b, [int(digit) for digit in reversed(table.split()[c & 3])]
        )
        for mode, table in MODE_TABLES.items()
    },
}
CASES = [
    *(case for name in ("u16", "s16", "u32", "s32", "u64", "s64") for case in typed_models(name)),
    *((text, True, model) for text, model in SIGNED.items()),
    *((text, False, model) for text, model in UNSIGNED.items()),
]


def draw(rng, bits):
    corners = [0, 1, -1, 1 << bits - 1, (1 << bits - 1) - 1, 255, 256]
    options = [rng.choice(corners), rng.randrange(-8, 70), rng.getrandbits(bits)]
    return rng.choice(options) % (1 << bits)


@pytest.mark.parametrize(("text", "is_signed", "model"), CASES, ids=[case[0] for case in CASES])
def test_definition_agrees_with_the_model(text, is_signed, model):
    rng, code = random.Random(text), read(text + ";")
    widths = {parameter.name: parameter.width for parameter in code.parameters}
    names = [name for name in text.replace(",", " ").replace("!", "").split() if name in widths]
    names = list(dict.fromkeys([*names, *sorted(widths)]))
    names = sorted(names) if ";" in text or "{" in text else names
    [bits] = [result.width for result in code.results if result.name == "d"]
    for _ in range(3):
        inputs = {name: [draw(rng, widths[name]) for _ in range(64)] for name in names}
        for lane, result in enumerate(run(text + ";", 64, **inputs)["d"]):
            operands = [
                signed(inputs[n][lane], widths[n]) if is_signed and n < "m" else inputs[n][lane]
                for n in names
            ]
            expected = model(*operands)
            assert expected is None or result == expected % (1 << bits), operands


@pytest.mark.parametrize(
    ("text", "inputs", "rule"),
    [
        ("div.u32 d, a, b;", {"b": 0}, "ptx-division-by-zero"),
        ("rem.s32 d, -7, b;", {"b": 2}, "ptx-remainder-sign"),
        ("bfe.u64 d, a, b, 1;", {"b": 256}, "ptx-wide-field-operand"),
        ("fns.b32 d, a, b, 1;", {"b": 32}, "ptx-fns-base"),
    ],
)
def test_what_ptx_leaves_open_is_a_named_rule(text, inputs, rule):
    assert run(text, **inputs)["rules"] == {rule}
    assert run(text.replace("-7", "7"), b=3)["rules"] == set()
