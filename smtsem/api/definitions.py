"""`spec`: a definition with its errata, and the coverage of each target."""

from collections.abc import Sequence
from typing import Any

from smtsem.api.arguments import listed
from smtsem.audit import coverage as counting
from smtsem.audit.explain import Version, versions_of
from smtsem.core.targets import TARGETS, target_named
from smtsem.pseudocode.library import Definition


def spec(name: str, targets: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Each version of a mnemonic, a function or a rule, with what it calls and leans on."""
    return [_version(each) for each in versions_of(name, _checked(targets))]


def coverage(targets: Sequence[str] = ()) -> list[dict[str, Any]]:
    """For each target, how many mnemonics are defined, and which are not."""
    return [_coverage(target) for target in _checked(targets)]


def _checked(targets: Sequence[str]) -> list[str]:
    return [target_named(name) for name in listed(targets) or TARGETS]


def _version(version: Version) -> dict[str, Any]:
    return {
        **_block(version.definition),
        "name": version.name,
        "targets": version.targets,
        "functions": [_block(each) for each in version.functions],
        "rules": [_block(each) | {"kind": each.traits[0]} for each in version.rules],
    }


def _block(block: Definition) -> dict[str, Any]:
    body = block.source.start
    first_line = body.line - 1 - block.header.count("\n")
    place = f"{body.file}:{first_line}"
    return {"name": block.names[0][0], "kind": block.kind, "at": place, "text": str(block)}


def _coverage(target: str) -> dict[str, Any]:
    def counts(*groups: str) -> dict[str, Any]:
        found = counting.coverage(target, *groups)
        return {"defined": len(found.defined), "total": found.total, "missing": found.missing}

    alu = counts(*counting.ALU)
    percent = round(100 * alu["defined"] / alu["total"], 1)
    groups = {group: counts(group) for group in counting.GROUPS}
    return {"target": target, "percent": percent, **alu, "groups": groups}
