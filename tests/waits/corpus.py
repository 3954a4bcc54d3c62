"""Seeded functions and kernels in LLVM IR, rich in what makes llc insert waits."""

# ruff: noqa: E501
import random
import re

from smtsem.core.targets import target_set
from smtsem.core.tools import TRIPLE, find_tool, run_tool

# Each piece makes the i32 %r from %a and %b; `;` parts its lines. Its other names are its own.
_INDEX = "%i = and i32 %a, 252;"
_GLOBAL = _INDEX + "%g = getelementptr i32, ptr addrspace(1) %out, i32 %i;"
_LDS = _INDEX + "%g = getelementptr i32, ptr addrspace(3) @lds, i32 %i;"
_FLAT = _INDEX + "%g = getelementptr i32, ptr %generic, i32 %i;"
_FLOATS = "%x = bitcast i32 %a to float; %y = bitcast i32 %b to float;"
_FROM_FLOAT = "; %r = bitcast float %z to i32"
_KEEP = "; %r = add i32 %a, %b"


def _call(result, name, *arguments):
    return f"call {result} @llvm.amdgcn.{name}({', '.join(arguments)})"


def _vector(name, count, element, source):
    """Lines that make %name, a vector with `source` in its first 32 bits."""
    words = count * {"half": 16, "i16": 16, "i8": 8, "float": 32, "i32": 32}[element] // 32
    return (
        f"%{name}w = insertelement <{words} x i32> splat (i32 7), i32 {source}, i32 0;"
        f"%{name} = bitcast <{words} x i32> %{name}w to <{count} x {element}>;"
    )


def _matrix(name, factor, count, extra=("i32 0",) * 3):
    """Two products in a chain, of which two elements are used."""
    kind = "float" if isinstance(factor, str) else f"<{factor[0]} x {factor[1]}>"
    setup = _FLOATS
    if not isinstance(factor, str):
        setup = _vector("x", *factor, "%a") + _vector("y", *factor, "%b")
    whole = f"<{count} x float>"
    first = _call(whole, name, f"{kind} %x", f"{kind} %y", f"{whole} %c", *extra)
    second = _call(whole, name, f"{kind} %y", f"{kind} %x", f"{whole} %m", *extra)
    return (
        f"{setup}{_vector('c', count, 'float', '%b')} %m = {first}; %n = {second};"
        f"%p = extractelement {whole} %n, i32 {count - 1}; %q = extractelement {whole} %m, i32 1;"
        f"%z = fadd float %p, %q{_FROM_FLOAT}"
    )


def _double_matrix(name, whole, pick):
    product = _call(
        whole, name, "double %x", "double %y", f"{whole} zeroinitializer", *["i32 0"] * 3
    )
    return (
        f"%x = sitofp i32 %a to double; %y = sitofp i32 %b to double; %m = {product}; %e = {pick};"
        "%f = call double @llvm.fma.f64(double %e, double %x, double %y); %r = fptosi double %f to i32"
    )


PIECES = {
    "load": ("..", _GLOBAL + "%v = load i32, ptr addrspace(1) %g; %r = add i32 %v, %b"),
    "load_bytes": (
        "..",
        _GLOBAL + "%v = load <2 x i8>, ptr addrspace(1) %g; %w = bitcast <2 x i8> %v to i16;"
        "%r = sext i16 %w to i32",
    ),
    "store": ("..", _GLOBAL + "store i32 %b, ptr addrspace(1) %g" + _KEEP),
    "store_wide": (
        "..",
        _GLOBAL + _vector("v", 4, "i32", "%b") + "store <4 x i32> %v, ptr addrspace(1) %g" + _KEEP,
    ),
    "flat_load": ("..", _FLAT + "%v = load i32, ptr %g; %r = xor i32 %v, %b"),
    "lds_load": ("..", _LDS + "%r = load i32, ptr addrspace(3) %g"),
    "lds_store": ("..", _LDS + "store i32 %b, ptr addrspace(3) %g" + _KEEP),
    "scalar_load": (
        "..",
        f"%i = {_call('i32', 'readfirstlane', 'i32 %a')};"
        "%g = getelementptr i32, ptr addrspace(4) %table, i32 %i;"
        "%r = load i32, ptr addrspace(4) %g",
    ),
    "swizzle": ("..", f"%r = {_call('i32', 'ds.swizzle', 'i32 %a', 'i32 1055')}"),
    "bpermute": ("..", f"%r = {_call('i32', 'ds.bpermute', 'i32 %a', 'i32 %b')}"),
    "dpp": (
        "..",
        f"%v = {_call('i32', 'update.dpp', 'i32 %b', 'i32 %a', 'i32 273, i32 15, i32 15, i1 0')};"
        "%r = add i32 %v, %a",
    ),
    "readlane": (
        "..",
        f"%i = {_call('i32', 'readfirstlane', 'i32 %b')};"
        f"%r = {_call('i32', 'readlane', 'i32 %a', 'i32 %i')}",
    ),
    "select": (
        "..",
        "%c = icmp ult i32 %a, %b; %d = mul i32 %a, 5; %r = select i1 %c, i32 %d, i32 %b",
    ),
    "carry": (
        "..",
        "%x = zext i32 %a to i64; %y = zext i32 %b to i64; %z = shl i64 %y, 31; %s = sub i64 %x, %z;"
        "%t = lshr i64 %s, 17; %r = trunc i64 %t to i32",
    ),
    "bytes": (
        "..",
        "%x = bitcast i32 %a to <4 x i8>; %y = bitcast i32 %b to <4 x i8>;"
        "%s = add <4 x i8> %x, %y; %r = bitcast <4 x i8> %s to i32",
    ),
    "halves": (
        "..",
        "%x = bitcast i32 %a to <2 x i16>; %y = bitcast i32 %b to <2 x i16>;"
        "%s = mul <2 x i16> %x, %y; %r = bitcast <2 x i16> %s to i32",
    ),
    "reciprocal": (
        "..",
        f"{_FLOATS} %q = {_call('float', 'rcp', 'float %x')}; %z = fmul float %q, %y{_FROM_FLOAT}",
    ),
    "divide": ("..", f"{_FLOATS} %z = fdiv float %x, %y{_FROM_FLOAT}"),
    "load_halves": (
        "..",
        _GLOBAL + "%h = getelementptr i16, ptr addrspace(3) @lds, i32 %i;"
        "%v = load i16, ptr addrspace(1) %g; %w = load i16, ptr addrspace(3) %h;"
        "%x = insertelement <2 x i16> poison, i16 %v, i32 0; %y = insertelement <2 x i16> %x, i16 %w, i32 1;"
        "%r = bitcast <2 x i16> %y to i32",
    ),
    "half_roots": (
        "..",
        "%x = bitcast i32 %a to <2 x half>; %y = bitcast i32 %b to <2 x half>;"
        "%q = call <2 x half> @llvm.sqrt(<2 x half> %x); %z = fdiv <2 x half> %y, %q;"
        "%r = bitcast <2 x half> %z to i32",
    ),
    "dot": (
        "gfx906..",
        f"%v = {_call('i32', 'udot4', 'i32 %a', 'i32 %b', 'i32 %b', 'i1 0')};"
        f"%r = {_call('i32', 'udot4', 'i32 %v', 'i32 %b', 'i32 %a', 'i1 0')}",
    ),
    "dot_in_place": (
        "gfx906..gfx1030",
        f"%v = {_call('i32', 'sdot4', 'i32 %a', 'i32 %b', 'i32 %b', 'i1 0')};"
        f"%r = {_call('i32', 'sdot4', 'i32 %a', 'i32 %a', 'i32 %v', 'i1 0')}",
    ),
    "swap": (
        "gfx950",
        f"%v = {_call('{i32, i32}', 'permlane32.swap', 'i32 %a', 'i32 %b', 'i1 0', 'i1 0')};"
        "%r = extractvalue {i32, i32} %v, 0",
    ),
    "permlane": (
        "gfx10..",
        f"%r = {_call('i32', 'permlanex16', 'i32 %a', 'i32 %b', 'i32 1, i32 2, i1 0, i1 0')}",
    ),
}
UNPROVABLE_PIECES = {
    "atomic": (
        "..",
        _GLOBAL + '%r = atomicrmw xchg ptr addrspace(1) %g, i32 %b syncscope("wavefront") monotonic',
    ),
    "lds_atomic": (
        "..",
        _LDS + '%r = atomicrmw xchg ptr addrspace(3) %g, i32 %b syncscope("wavefront") monotonic',
    ),
    "call": ("..", "%r = call i32 @outside(i32 %a, i32 %b)"),
    "private": (
        "..",
        "%s = alloca [80 x i32], addrspace(5); %g = getelementptr i32, ptr addrspace(5) %s, i32 %a;"
        "%h = getelementptr i32, ptr addrspace(5) %s, i32 %b; store i32 %b, ptr addrspace(5) %g;"
        "%r = load i32, ptr addrspace(5) %h",
    ),
    "reduce": ("..", f"%r = {_call('i32', 'wave.reduce.umax', 'i32 %a', 'i32 1')}"),
    "element": (
        "..",
        _vector("v", 16, "i32", "%a") + "%w = mul <16 x i32> %v, %v; %x = insertelement <16 x i32> %w, i32 %a, i32 %b;"
        "%r = extractelement <16 x i32> %x, i32 %a",
    ),
    "mfma_4": ("gfx908..gfx950", _matrix("mfma.f32.4x4x1f32", "float", 4)),
    "mfma_16": ("gfx908..gfx950", _matrix("mfma.f32.16x16x4f32", "float", 4)),
    "mfma_32": ("gfx908..gfx950", _matrix("mfma.f32.32x32x2f32", "float", 16)),
    "xdl_4": ("gfx908..gfx950", _matrix("mfma.f32.4x4x4f16", (4, "half"), 4)),
    "xdl_16": ("gfx908..gfx950", _matrix("mfma.f32.16x16x16f16", (4, "half"), 4)),
    "xdl_32": ("gfx908..gfx950", _matrix("mfma.f32.32x32x8f16", (4, "half"), 16)),
    "xdl_blocks": ("gfx908..gfx950", _matrix("mfma.f32.16x16x4f16", (4, "half"), 16)),
    "xdl_fp8": (
        "gfx950",
        _matrix("mfma.scale.f32.16x16x128.f8f6f4", (8, "i32"), 4, ["i32 0"] * 6),
    ),
    "xdl_fp4": (
        "gfx950",
        _matrix("mfma.scale.f32.32x32x64.f8f6f4", (4, "i32"), 16, ["i32 4"] * 2 + ["i32 0, i32 %a"] * 2),
    ),
    "dgemm_4": ("gfx90a..gfx950", _double_matrix("mfma.f64.4x4x4f64", "double", "fneg double %m")),
    "dgemm_16": (
        "gfx90a..gfx950",
        _double_matrix("mfma.f64.16x16x4f64", "<4 x double>", "extractelement <4 x double> %m, i32 2"),
    ),
    "wmma": ("gfx11", _matrix("wmma.f32.16x16x16.f16", (16, "half"), 8, ())),
    "fp8": (
        "gfx942..gfx950",
        f"{_FLOATS} %v = {_call('i32', 'cvt.pk.fp8.f32', 'float %x', 'float %y', 'i32 %a', 'i1 1')};"
        f"%r = {_call('i32', 'cvt.sr.fp8.f32', 'float %x', 'i32 %b', 'i32 %v', 'i32 1')}",
    ),
    "fp4": (
        "gfx950",
        f"{_FLOATS} %r = "
        + _call("i32", "cvt.scalef32.pk.fp4.f32", "i32 %a, float %x, float %y, float %y, i32 0"),
    ),
}  # fmt: skip
_ARGUMENTS = "ptr addrspace(1) %out, ptr %generic, ptr addrspace(4) inreg %table, i32 inreg %count"
_SHARED_NAMES = ("%out", "%generic", "%table")


class _Function:
    def __init__(self, seed, pieces, provable):
        self.random = random.Random(seed)
        self.pieces = pieces
        self.provable = provable
        self.lines = [f"%id = {_call('i32', 'workitem.id.x')}"]
        self.block = "%entry"
        self.serial = 0

    def fresh(self, stem):
        self.serial += 1
        return f"%{stem}{self.serial}"

    def start(self, block):
        self.lines.append(f"{block[1:]}:")
        self.block = block

    def body(self, values, length, depth=0):
        """Gives a value that depends on everything that it made."""
        values, made = list(values), []
        for _ in range(length):
            a, b = self.random.choice(values[-3:]), self.random.choice(values)
            shape = self.random.choice([self.piece] * (5 + 6 * depth) + [self.branch, self.loop])
            values.append(shape(a, b, depth))
            made.append(values[-1])
        total = made[0]
        for value in made[1:]:
            previous, total = total, self.fresh("sum")
            self.lines.append(f"{total} = xor i32 {previous}, {value}")
        return total

    def piece(self, a, b, _):
        prefix = self.fresh("p")
        names = {"%a": a, "%b": b} | {name: name for name in _SHARED_NAMES}
        text = self.random.choice(self.pieces)
        text = re.sub(r"%\w+", lambda name: names.get(name[0], f"{prefix}.{name[0][1:]}"), text)
        self.lines += text.split(";")
        return f"{prefix}.r"

    def branch(self, a, b, depth):
        test, then, done, result = map(self.fresh, ["test", "then", "done", "joined"])
        tested = self.random.choice([a, "%count"])
        self.lines.append(f"{test} = icmp ugt i32 {tested}, {self.serial}")
        self.lines.append(f"br i1 {test}, label {then}, label {done}")
        before = self.block
        self.start(then)
        value = self.body([a, b], 2, depth + 1)
        self.lines.append(f"br label {done}")
        inside = self.block
        self.start(done)
        self.lines.append(f"{result} = phi i32 [{a}, {before}], [{value}, {inside}]")
        return result

    def loop(self, a, b, depth):
        head, done, carried, trip, following, test = map(self.fresh, "hdcntx")
        self.lines.append(f"br label {head}")
        before = self.block
        self.start(head)
        place = len(self.lines)
        value = self.body([b, carried], 2, depth + 1)
        self.lines[place:place] = [
            f"{carried} = phi i32 [{a}, {before}], [{value}, {self.block}]",
            f"{trip} = phi i32 [0, {before}], [{following}, {self.block}]",
        ]
        bound = 2 if self.provable else self.random.choice(["%count", b])
        self.lines.append(f"{following} = add i32 {trip}, 1")
        self.lines.append(f"{test} = icmp ult i32 {following}, {bound}")
        self.lines.append(f"br i1 {test}, label {head}, label {done}")
        self.start(done)
        return value


def module(target, seeds, provable=True):
    """Odd seeds give kernels. Provable code has counted loops and no matrix instruction."""
    table = PIECES if provable else PIECES | UNPROVABLE_PIECES
    pieces = [text for targets, text in table.values() if target in target_set(targets)]
    parts = ["@lds = internal addrspace(3) global [256 x i32] poison, !absolute_symbol !0"]
    for seed in seeds:
        function = _Function(seed, pieces, provable)
        result = function.body(["%count", "%id"], 3 + seed % 7)
        header, end = f"i32 @function{seed}({_ARGUMENTS})", f"ret i32 {result}"
        if seed % 2:
            header = f"amdgpu_kernel void @kernel{seed}({_ARGUMENTS.replace(' inreg', '')})"
            end = (
                "%own = getelementptr i32, ptr addrspace(1) %out, i32 %id\n"
                f"store i32 {result}, ptr addrspace(1) %own\nret void"
            )
        parts.append("\n".join([f"define {header} #0 {{", "entry:", *function.lines, end, "}"]))
    parts.append("declare i32 @outside(i32, i32)")
    parts += ['attributes #0 = { "amdgpu-lds-size"="1024" }', "!0 = !{i32 0, i32 1}"]
    return "\n".join(parts)


def compiled(ir, target, *options):
    """Without XNACK replay, for which llc adds s_nop that only a page fault would need."""
    arguments = [f"-mtriple={TRIPLE}", f"-mcpu={target}", "-mattr=-xnack", *options]
    done = run_tool(find_tool("llc"), arguments, ir, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout
