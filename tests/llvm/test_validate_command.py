import sys

from ir_proofs import function

ADD = function("i32 (i32 %a, i32 %b)", "%r = add i32 %a, %b | ret i32 %r")
# gfx900 has no such instruction, and LLVM aborts.
CRASHES = function(
    "i32 (i32 %a)", "%r = call i32 @llvm.amdgcn.mov.dpp8(i32 %a, i32 0) | ret i32 %r"
)


def validate(cli, tmp_path, text, *flags):
    (tmp_path / "f.ll").write_text(text)
    return cli("validate", tmp_path / "f.ll", "-j", "1", "--json", "-", *flags)


def test_llvmlite_compiles_and_a_crash_stays_with_its_function(cli, tmp_path):
    text = ADD + CRASHES.replace("@f(", "@g(")
    ran = validate(cli, tmp_path, text, "--target", "gfx900", "--llc-args", "-O0")
    assert [(each["name"], each["verdict"]) for each in ran.results] == [
        ("f", "proved"),
        ("g", "unknown"),
    ]
    assert "the compiler" in ran.results[1]["reason"]


def test_code_that_is_already_compiled(cli, tmp_path):
    for mnemonic, status in (("v_add_u32", 0), ("v_sub_u32", 1)):
        (tmp_path / "f.s").write_text(f"f:\n{mnemonic} v0, v0, v1\ns_setpc_b64 s[30:31]\n")
        ran = validate(cli, tmp_path, ADD, "--target", "gfx942", "--asm", tmp_path / "f.s")
        assert ran.status == status


def test_bad_input_is_an_error(cli, tmp_path):
    for text, flags in (
        (ADD, ["--llc", "no-such-llc"]),
        (ADD, ["--llc-args", "-no-such-option"]),
        (ADD.replace("add", "sum"), []),
        ("; nothing", []),
    ):
        assert validate(cli, tmp_path, text, "--target", "gfx942", *flags).status == 2


def test_the_fuzzer_finds_and_shrinks_a_planted_fault(cli, tmp_path):
    llc = tmp_path / "llc"
    llc.write_text(
        f"#!{sys.executable}\n"
        "import re, sys\n"
        "name = re.search(r'@(\\w+)', sys.stdin.read())[1]\n"
        "print(f'{name}:\\nv_mov_b32 v40, 0\\ns_setpc_b64 s[30:31]')\n"
    )
    llc.chmod(0o755)
    flags = ["--seed", "1", "-n", "1", "--size", "4", "--llc", llc, "--keep", tmp_path / "found"]
    ran = cli("fuzz", *flags, "-j", "1", "--json", "-")
    assert (ran.status, ran.results[0]["verdict"]) == (1, "refuted")
    assert (tmp_path / "found/fuzz_1_0.ll").read_text().count(" = ") <= 2
