import io
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import pytest
from runner.samples import WRONG, proof, write

from smtsem.reports import progress

ODD_NAME = '</script><b id="x">&%\n::error::\x1b[31m\x01'
ROTATE = "v_mov_b32_dpp v0, v1 row_ror:{} row_mask:0xf bank_mask:0xf"
LANES = proof(
    ODD_NAME,
    f"s_nop 0 // </script><i>\n{ROTATE.format(2)}",
    ROTATE.format(1),
    assume=["exec != -1"],
)
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def test_junit(cli, tmp_path):
    regression = proof("regression", WRONG, expect="refuted")
    path = write(tmp_path, proof("good"), LANES, regression, proof("old", target="gfx700"))
    root = ElementTree.fromstring(cli("prove", path, "--junit", "-").out)
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "1"]
    good, bad, _, old = root.iter("testcase")
    assert not list(good) and old.find("error").get("type") == "unsupported"
    assert bad.get("name").startswith('</script><b id="x">&%\n')
    assert "v0 differs" in bad.find("failure").text


def test_annotations_point_at_the_faulty_line_and_names_stay_text(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    path = write(tmp_path, proof("good"), LANES, name="a,b.toml")
    out = cli("prove", path).out
    (command,) = [line for line in out.splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::error file=a%2Cb.toml,line=10,col=")
    assert command.count("::") == 2 and "\x1b" not in out
    assert "::" not in cli("prove", path, "--junit", "-", "-k", "good").out


def test_progress_is_logged_now_and_then(monkeypatch):
    now, log = [0.0], io.StringIO()
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    shown = progress.Progress(log, 5)
    for now[0] in (1, 11, 12):
        shown.update(2, ["slow"])
    assert log.getvalue() == "[2/5 done, 11 s] slow\n"


@pytest.fixture
def page(cli, tmp_path):
    ensure = '[[proof]]\ntarget = "gfx1100"\nprogram.asm = "v_mov_b32 v0, 1"\nensure = "v0 == 1"\n'
    stores = proof("lds", "ds_write_b16 v0, v1", "ds_write_b32 v0, v1", assume=["exec == 1"])
    path = write(tmp_path, proof("good"), LANES, ensure, stores, proof("typo", "v_mov_b32 v0,"))
    cli("prove", path, "--html", tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_page_is_whole_and_shows_the_fault(page):
    html = page.read_text(encoding="utf-8")
    assert not re.search(r"\b(src|href)=\"(?!#)|url\(|@import", html)
    assert '<b id="x">' not in html and "<i>" not in html and "\x1b" not in html
    faulty = [unescape(code) for code in re.findall(r"faulty\".*?<code>(.*?)</code>", html)]
    assert ROTATE.format(2) in faulty and "v_mov_b32 v0," in faulty
    assert "cannot be shown" not in html
    assert 'wrong">✗ ' in html and 'class="inactive' in html
    assert re.search(r"<figcaption>v0\[\d+\] ← v1\[\d+\]", html)


def test_the_page_shows_poison_and_only_the_function_at_fault(cli, tmp_path):
    function = "define i8 @{}(i8 %x) {{\n  %y = add {} i8 %x, 1\n  ret i8 %y\n}}\n"
    path = write(tmp_path, function.format("src", ""), function.format("tgt", "nuw"), name="f.ll")
    html = cli("prove", path, "--html", "-").out
    assert "✗ poison" in html and "<code></code>" not in html


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_trace_steps_in_a_browser(page, tmp_path):
    driver = tmp_path / "driver.html"
    driver.write_text(
        """<iframe src="report.html"></iframe><pre></pre><script>
        onload = () => {
          const side = frames[0].document.querySelectorAll(".side")[1];
          const seen = [];
          for (const button of [".next", ".next", ".back"]) {
            side.querySelector(button).click();
            const written = side.querySelector(".state th").textContent;
            seen.push(`${side.querySelector(".status").textContent} -> ${written}`);
          }
          document.querySelector("pre").textContent = seen.join("\\n");
        };
        </script>"""
    )
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, driver.as_uri()], capture_output=True, text=True, timeout=120)
    first, second, back = unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.S)[1]).split("\n")
    assert first == back and first.startswith("After step 1 of 2: s_nop 0")
    assert second.startswith(f"After step 2 of 2: {ROTATE.format(2)} -> v0")
