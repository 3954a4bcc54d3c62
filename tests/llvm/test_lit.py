import random
import re

import pytest
from ir_proofs import results_of

from smtsem.core.proof import Proof
from smtsem.core.tools import find_tool
from smtsem.llvm import proofs_in

OLD_STYLE = """\
; RUN: opt -mtriple=amdgpu11.00-amd-amdhsa -passes=instcombine -S < %s \\
; RUN:   | FileCheck %s --check-prefixes=CHECK,GFX11
; RUN: opt -mtriple amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 -passes=instcombine \\
; RUN:   -S %s -o - | FileCheck %s --check-prefix=CHECK --check-prefix GFX11-W64

define i32 @size(i64 %unused, i32 %x.y) {
; GFX11-LABEL: @size(
; GFX11-NEXT:    [[R:%.*]] = add i32 [[X_Y:%.*]], 32
; GFX11-NEXT:    ret i32 [[R]]
;
; GFX11-W64-LABEL: @size(
; GFX11-W64-NEXT:    [[R:%.*]] = add i32 [[X_Y:%.*]], 64
; GFX11-W64-NEXT:    ret i32 [[R]]
;
  %w = call i32 @llvm.amdgcn.wavefrontsize()
  %r = add i32 %x.y, %w
  ret i32 %r
}

define i32 @same(i64 %unused, i32 %x) {
; CHECK-LABEL: @same(
; CHECK-NEXT:    ret i32 [[R:%.*]]
  %r = or i32 %x, 0
  ret i32 %r
}

define i8 @blocks(i1 %c, i8 %0) {
; CHECK-LABEL: define {{[^@]+}}@blocks
; CHECK-SAME: (i1 [[C:%.*]], i8 [[TMP0:%.*]]) {
; CHECK-NEXT:    br i1 [[C]], label [[IF_THEN:%.*]], label [[TMP3:%.*]]
; CHECK:       if.then:
; CHECK-NEXT:    br label [[TMP3]]
; CHECK:       3:
; CHECK-NEXT:    [[P:%.*]] = phi i8 [ 7, [[IF_THEN]] ], [ [[TMP0]], [[TMP1:%.*]] ]
; CHECK-NEXT:    ret i8 [[P]]
  %p = select i1 %c, i8 7, i8 %0
  %f = freeze i1 %c
  br i1 %c, label %e, label %e
e:
  ret i8 %p
}
"""
NEW_STYLE = """\
; RUN: opt -passes=instcombine -S < %s | FileCheck %s
define i8 @count(i8 noundef %n, ptr addrspace(1) %p) #0 {
; CHECK-LABEL: define range(i8 0, 9) i8 @count(
; CHECK-SAME: i8 noundef [[N:%.*]], ptr addrspace(1) [[P:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr addrspace(1) [[P]], align 1, !range [[RNG0:![0-9]+]]
; CHECK-NEXT:    br label %[[LOOP:.*]]
; CHECK:       [[LOOP]]:
; CHECK-NEXT:    [[I:%.*]] = phi i8 [ 0, %[[ENTRY]] ], [ [[J:%.*]], %[[LOOP]] ]
; CHECK-NEXT:    [[J]] = add i8 [[I]], 1
; CHECK-NEXT:    [[C:%.*]] = icmp ult i8 [[J]], 3
; CHECK-NEXT:    br i1 [[C]], label %[[LOOP]], label %[[END:.*]]
; CHECK:       [[END]]:
; CHECK-NEXT:    [[R:%.*]] = call i8 @llvm.umax.i8(i8 [[J]], i8 [[V]]) #[[ATTR1:[0-9]+]]
; CHECK-NEXT:    ret i8 [[R]]
;
  %v = load i8, ptr addrspace(1) %p, align 1, !range !0
  %r = call i8 @llvm.umax.i8(i8 3, i8 %v)
  ret i8 %r
}
attributes #0 = { nounwind }
!0 = !{i8 0, i8 9}
;.
; CHECK: [[RNG0]] = !{i8 0, i8 9}
;.
"""


@pytest.fixture
def verdicts(tmp_path):
    def run(text, opt=None):
        (tmp_path / "t.ll").write_bytes(text.encode())
        return {each.name: each.verdict for each in results_of(proofs_in(tmp_path / "t.ll", opt))}

    return run


def test_each_function_is_proved_for_each_run(verdicts):
    names = ["size:GFX11", "size:GFX11-W64"]
    names += [f"{name}:CHECK:line{line}" for name in ("same", "blocks") for line in (1, 3)]
    assert verdicts(OLD_STYLE) == dict.fromkeys(names, "proved")


def test_a_file_saved_on_windows_gives_the_same(verdicts):
    assert verdicts("\ufeff" + OLD_STYLE.replace("\n", "\r\n")) == verdicts(OLD_STYLE)


def test_a_wrong_line_refutes_its_own_prefix_alone(verdicts):
    found = verdicts(OLD_STYLE.replace(", 64", ", 32"))
    assert [name for name, verdict in found.items() if verdict != "proved"] == ["size:GFX11-W64"]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", "proved"),
        ("define range(i8 0, 9)", "define range(i8 0, 8)", "refuted"),
        ("[[RNG0]] = !{i8 0, i8 9}", "[[RNG0]] = !{i8 0, i8 8}", "refuted"),
        ("[[J]], 3", "[[J]], 4", "refuted"),
        ("; CHECK: [[RNG0]]", "; ", "unsupported"),
        ("[[J]], 3", "[[J]], {{.*}}", "unsupported"),
        ("CHECK-NEXT:    [[C", "CHECK:    [[C", "unsupported"),
        ("CHECK-LABEL", "OTHER-LABEL", "unsupported"),
        ("add i8", "sum i8", "error"),
    ],
)
def test_signatures_labels_and_metadata(verdicts, old, new, verdict):
    assert verdicts(NEW_STYLE.replace(old, new)) == {"count:CHECK": verdict}


def test_a_capture_that_two_arguments_fit_is_not_guessed(verdicts):
    found = verdicts(OLD_STYLE.replace("@same(i64", "@same(i32"))
    assert found["same:CHECK:line1"] == "unsupported"


def test_a_file_of_neither_kind_has_no_proofs(verdicts):
    assert verdicts("define void @f() {\n  ret void\n}\n") == {}


@pytest.mark.skipif(not find_tool("opt"), reason="opt is not installed")
def test_opt_takes_the_place_of_check_lines(verdicts):
    found = verdicts(OLD_STYLE.replace(", 64", ", 32"), find_tool("opt"))
    assert list(found.values()) == ["proved"] * 6
    assert set(verdicts(OLD_STYLE, "no-such-opt").values()) == {"error"}


def test_damaged_tests_never_raise(verdicts):
    generator = random.Random(0)
    for _ in range(30):
        text = generator.choice((OLD_STYLE, NEW_STYLE))
        at = generator.randrange(len(text))
        damaged = (
            text[:at]
            + generator.choice(['"', "{", "[[", "\0", "\n", "@", ""])
            + text[at + generator.randrange(6) :]
        )
        assert set(verdicts(damaged).values()) <= {"proved", "refuted", "unsupported", "error"}


def test_the_shuffle_folds_are_proved(shared):
    results = results_of(proofs_in(shared / "seeds/wave-shuffle-patterns.ll"))
    assert [each.verdict for each in results] == ["proved"] * 114


def test_each_changed_control_of_the_shuffle_folds_is_refuted(shared, tmp_path):
    lines = (shared / "seeds/wave-shuffle-patterns.ll").read_text().split("\n")
    control = re.compile(r"(?:dpp|swizzle|permlanex?16)\S*\(.*?i32 (\d+)[,)]")
    changed = 0
    for i, line in enumerate(lines):
        if line.startswith("; GFX") and (found := control.search(line)):
            number = int(found[1])
            wrong = number ^ (1 << 10 if "swizzle" in line else 1)
            lines[i] = line[: found.start(1)] + str(wrong) + line[found.end(1) :]
            changed += 1
    (tmp_path / "t.ll").write_text("\n".join(lines))
    results = results_of(proofs_in(tmp_path / "t.ll"))
    assert changed > 30
    assert [each.verdict for each in results if not each.ok] == ["refuted"] * changed


def test_the_scalar_pairs_get_their_verdicts(shared):
    proofs = [
        each for path in (shared / "cases/scalar-pairs").iterdir() for each in proofs_in(path)
    ]
    assert all(isinstance(each, Proof) for each in proofs)
    assert [each.ok for each in results_of(proofs)] == [True] * 12


CAPTURED_ELSEWHERE = """\
; RUN: opt -passes=instcombine -S < %s -mcpu=gfx1010 -data-layout=e-i64:64 | FileCheck %s
%pair = type { i32, i32 }
define i32 @f(ptr %p, i1 %c) !reqd_work_group_size !0 {
; CHECK-LABEL: define i32 @f(
; CHECK-SAME: ptr [[P:%.*]], i1 [[C:%.*]]) !reqd_work_group_size [[META0]] {
; CHECK-NEXT:  entry:
; CHECK-NEXT:    [[Q:%.*]] = getelementptr [[PAIR:%.*]], ptr [[P]], i64 0, i32 1, !dbg [[DBG3]]
; CHECK-NEXT:    [[V:%.*]] = load i32, ptr [[Q]], align 4, !noundef [[META1]]
; CHECK-NEXT:    br label [[END:%.*]]
; CHECK:       end:
; CHECK-NEXT:    [[R:%.*]] = phi i32 [ [[V]], [[ENTRY:%.*]] ]
; CHECK-NEXT:    ret i32 [[R]]
  %q = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %q, align 4, !noundef !{}
  ret i32 %v
}
!0 = !{i32 48, i32 1, i32 1}
; CHECK: [[META0]] = !{i32 48, i32 1, i32 1}
"""


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "", "proved"),
        ("i64 0, i32 1", "i64 0, i32 0", "refuted"),
        ("ptr [[P]], i64 0", "ptr @made_by_opt, i64 0", "unsupported"),
        ("layout=e", "layout=E", "unsupported"),
        ("!noundef [[META1]]", "!range !0", "unsupported"),
    ],
)
def test_types_labels_and_nodes_that_other_lines_capture(verdicts, old, new, verdict):
    assert verdicts(CAPTURED_ELSEWHERE.replace(old, new)) == {"f:CHECK": verdict}
