"""What the attributes of a function let it do to memory."""

from smtsem.llvm.ir import Definition

_ALLOWS = {"none": (), "read": ("read",), "write": ("write",), "readwrite": ("read", "write")}
_FORBIDS = {"readonly": ("write",), "writeonly": ("read",), "readnone": ("read", "write")}


def permitted(definition: Definition, kind: str, name: str) -> set[str]:
    """What `memory(...)` and a parameter's attributes let the function do through a base."""
    effects = "".join(definition.attributes.get("memory", ("readwrite",))).split(",")
    by_place = {place: effect for place, _, effect in (e.rpartition(":") for e in effects)}
    effect = by_place.get("argmem" if kind == "parameter" else "", by_place.get("", "none"))
    kinds = set(_ALLOWS[effect])
    for parameter in definition.parameters:
        if kind == "parameter" and parameter.name == name:
            for attribute in parameter.attributes:
                kinds -= set(_FORBIDS.get(attribute, ()))
    return kinds


def limits_on_memory(definition: Definition) -> set[str]:
    effects = definition.attributes.get("memory")
    return {
        f"{name} on parameter {number}"
        for number, parameter in enumerate(definition.parameters, 1)
        for name in parameter.attributes
        if name in _FORBIDS
    } | ({f"memory({''.join(effects)})"} if effects else set())
