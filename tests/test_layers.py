"""Imports run one way, in the order of the reading guide."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def layers():
    guide = (ROOT / "docs" / "reading-guide.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?`) \|", guide, re.MULTILINE)
    return [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]


def imports():
    """Each file with its layer, and a module that it imports."""
    for path in [*ROOT.glob("smtsem/**/*.py"), *ROOT.glob("emulator/**/*.py")]:
        parts = path.relative_to(ROOT).with_suffix("").parts
        layer = parts[parts[0] == "smtsem"]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path, layer, prefix + alias.name) for alias in node.names)


def test_a_layer_imports_only_earlier_ones():
    order = ["__version__", *layers(), "__init__", "__main__"]
    backward = {
        (path.name, module)
        for path, layer, module in imports()
        if module.startswith("smtsem.") and order.index(module.split(".")[1]) > order.index(layer)
    }
    assert backward == set()


def test_one_module_imports_z3():
    assert {path.name for path, _, module in imports() if module.split(".")[0] == "z3"} == {
        "solver.py"
    }
