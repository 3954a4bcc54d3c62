from random import Random

import pytest

from smtsem.core.errors import InputError, Position, Source, Unsupported
from smtsem.core.locations import locations_named
from smtsem.core.targets import machine_for
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.prover.samples import Sampler
from smtsem.pseudocode.conditions import read_condition
from smtsem.pseudocode.syntax import parse
from smtsem.pseudocode.wave import lower_wave, read_pseudocode

MACHINE = machine_for("gfx942")


def s0_after(text):
    program = read_pseudocode(Source(text, Position("model.isa")), MACHINE)
    return Executor(State(Emulator(64, {}))).run(program).read(*locations_named("s0", 64)).item()


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 << 1", 14),
        ("8'0x80.i8 >> 3", 0xFFFFFFF0),
        ("8'0x80.u8 >> 3", 0x10),
        ("{ 8'0x12, 4'3 }", 0x123),
        ("0x12345678U[15 : 8]", 0x56),
        ("0x12345678U[4 +: 8]", 0x67),
        ("8'0xffU + 1", 0),
        ("8'0xffU + 1U", 0x100),
        ("8'1U + 0x100", 0x101),
        ("32'I(-1) < 0", 1),
        ("32'I(-1) < 0U", 0),
        ("1U << 32", 0),
        ("32'U((1ULL << 40) >> 36)", 16),
        ("1 ? 8'0xff.i8 : 0U", 0xFFFFFFFF),
        ("32'I(-7) / 2", 0xFFFFFFFD),
        ("2 ** 10 - 1", 1023),
        ("1 <> 2 && !0", 1),
        ("popcount(0xf0U) + trailing_zeros(0U)", 36),
    ],
)
def test_expressions(expression, value):
    assert s0_after(f"SGPR[0] = {expression}") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("t = 0; for i in 0 : 9 do if SGPR[1] + 4 == i then break endif; t += i endfor", 6),
        ("F = lambda(x) (if x > 3 then return 7 endif; return x + 1); t = F(SGPR[1] + 2)", 3),
        ("declare in : 8'U[4]; in[SGPR[1] + 2] = 9; t = in[2] + in[SGPR[1] + 9]", 9),
        ("{ SCC, t.u8 } = 9'0x1fe; t = t + 32'U(SCC)", 0xFF),
        ("t = 1; n = 0; while n < 5 do t *= 3; n += 1 endwhile", 243),
        ("if SCC then t = 5 endif", 0),
        ("t[7 : 4] = 3; t[0] = 1", 0x31),
    ],
)
def test_statements(text, value):
    assert s0_after(f"{text}; SGPR[0] = t") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1;\n  SGPR[0] = y", "model.isa:2:13: unknown name 'y'"),
        ("SGPR[0] = SGPR[1][40]", "model.isa:1:11: a value of 32 bits has no bit 40"),
        ("SGPR[0] = EXEC.u64", "model.isa:1:1: 64 bits do not fit in 32"),
        ("SCC = 2", "2 does not fit in 1 bits"),
        ("SGPR[0] = = 1", "model.isa:1:11: unexpected '='"),
        ("if SCC then SGPR[0] = 1", "unexpected end of input"),
        ("SGPR[0] = popcont(SGPR[1])", "did you mean 'popcount'"),
        ("for i in 0 : 64 do VGPR[i][0] = 0 endfor", "has no lane 64"),
        ("for i in 0 : SGPR[0] do SCC = 1 endfor", "must be a constant"),
        ("SGPR[200] = 0", "no register s200"),
        ("F = lambda(x) (return F(x)); SGPR[0] = F(1)", "nested more than"),
        ("for i in 0 : 999 do for j in 0 : 999 do x = unread endfor endfor", "once loops are"),
        ("for i in 0 : 1 << 40 do x = 1 endfor", "statements once loops are unrolled"),
        ("SGPR[0] = " + "~" * 5000 + "1", "nested more than"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_pseudocode_is_named(text, message):
    with pytest.raises(InputError) as error:
        s0_after(text)
    assert message in str(error.value)


def test_a_computed_register_number_is_unsupported():
    with pytest.raises(Unsupported):
        s0_after("SGPR[0] = SGPR[M0]")


@pytest.mark.parametrize(
    "text", ["v0 == 0x100000000", "scc == 2", "v0[3:0] < 16", "v0 > -0x80000001"]
)
def test_a_literal_must_fit_in_a_condition(text):
    with pytest.raises(InputError, match="does not fit"):
        read_condition(Source(text), MACHINE)


LANES = ["i", "i", "i", "i ^ 1", "(i + 1) & 31", "31 - i", "0", "VGPR[i][2] & 31"]
VALUES = [
    *("VGPR[{}][0]", "VGPR[{}][1]", "EXEC[{}]", "VCC[{}]", "VCC.u64[{}]", "VCC[u]", "SGPR[0]"),
    *("t", "u", "i", "table[{}]", "pair[1]"),
]
TARGETS = [
    *("VGPR[{}][0]", "VGPR[{}][1]", "VCC[{}]", "VCC.u64[{}]", "SGPR[0]"),
    *("t", "u", "table[{}]", "mask[{}]", "pair[1]"),
]


def random_statement(random, lanes, depth=0):
    def pick(forms):
        return random.choice(forms).format(random.choice(lanes))

    if depth < 2 and random.random() < 0.3:
        test = random.choice(["(i & 1) == 0", "i < 9", f"{pick(VALUES)} & 1", "EXEC[i]"])
        arms = [random_statement(random, lanes, depth + 1) for _ in range(random.randint(1, 2))]
        return f"if {test} then {' else '.join(arms)} endif"
    return f"{pick(TARGETS)} = {pick(VALUES)} + {pick(VALUES)}"


@pytest.mark.parametrize(("wave", "lanes"), [(32, LANES), (64, ["i"])])
def test_a_loop_run_as_lanes_equals_the_unrolled_loop(wave, lanes):
    machine, sampler, as_lanes = machine_for("gfx1100", wave), Sampler(wave), 0
    observed = [
        x for name in ("v[0:2]", "s[0:2]", "vcc", "exec") for x in locations_named(name, wave)
    ]
    entry = State(Emulator(wave, sampler.inputs(observed)))
    for seed in range(3200 // wave):
        random = Random(seed)
        body = "; ".join(random_statement(random, lanes) for _ in range(random.randint(1, 3)))
        ending = random.choice(["", "SGPR[1] = t", "SGPR[1] = mask.u32", "SGPR[2] = table[3]"])
        text = f"""declare table : 32'U[{wave}]; declare pair : 32'U[2]
            t = 1U; u = SGPR[2]; mask = {wave}'5U
            for i in {random.choice([f"0 : {wave - 1}", "2 : 17"])} do {body} endfor
            {ending}"""
        routines = [lower_wave(parse(Source(text)), machine, as_lanes=way) for way in (True, False)]
        as_lanes += len(routines[0].code) * 3 < len(routines[1].code)
        states = [entry.copy(), entry.copy()]
        for routine, state in zip(routines, states, strict=True):
            Executor(entry).step(routine.step(Position("")), state)
        for location in observed:
            assert (states[0].read(location) == states[1].read(location)).all(), text
    assert as_lanes > 10


@pytest.mark.parametrize(
    "body",
    [
        "VCC.u64[i] = VGPR[i][0] * VGPR[i][1] == 7",
        "declare in : 32'U[2]; in[1] = VGPR[i][1] + VCC[i]; VGPR[i][0] = in[1] * VGPR[i][0]",
        "VGPR[i][0] = VGPR[i][0] * VGPR[i][1]; SGPR[0] += 1",
    ],
)
def test_the_trips_of_a_loop_over_lanes_share_their_formula(body):
    text = f"for i in 0 : 63 do if EXEC.u64[i] then {body} endif endfor"
    routine = lower_wave(parse(Source(text)), machine_for("gfx942"))
    assert 1 <= sum(op.name == "mul" for op, _ in routine.code) <= 3
