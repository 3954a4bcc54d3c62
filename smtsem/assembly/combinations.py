"""Which operands may stand together: the constant bus, literals and VOPD's banks."""

from collections.abc import Iterable, Iterator, Sequence

from smtsem import holes
from smtsem.assembly.forms import Form
from smtsem.assembly.instruction import Instruction, Operand, type_width
from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.core.locations import M0
from smtsem.core.ops import ones
from smtsem.core.targets import Machine

_PAIR_BUS = 2
_BANK_COUNTS = (4, 4, 2)


def check_scalars(sources: Sequence[Operand], limit: int | None, machine: Machine) -> None:
    """One literal at most, and no more than `limit` scalar values on the constant bus."""
    literals = [each for each in sources if "lit" in each.marks]
    if len(literals) > 1 and len(set(map(literal_word, literals))) > 1:
        raise literal_error("an instruction can have only one literal", literals)
    if limit is None:
        return
    registers = {
        each.register.locations or each.register.name
        for each in sources
        if each.register and not each.register.is_vector and each.register.name != "null"
    }
    # A literal that is read at two widths takes two turns.
    widths = {type_width(each.parameter.type, machine.wave) > 32 for each in literals}
    count = len(registers) + len(widths)
    if count > limit:
        message = f"this reads {count} scalar values, but its constant bus carries {limit}"
        raise literal_error(f"on {machine.target} {message}", literals)


def literal_error(message: str, literals: Sequence[Operand]) -> SmtsemError:
    """LLVM does not count `lit(1)` as a literal, and then encodes what hardware cannot run."""
    require_known(literals)
    is_assembled = any("needless" in each.marks for each in literals)
    return Unsupported(message) if is_assembled else InputError(message)


def require_known(operands: Iterable[Operand]) -> None:
    """A hole counts as a literal even if some of its values are inline, until that matters."""
    for operand in operands:
        if "lit" in operand.marks:
            holes.known(operand.value or 0)


def literal_word(operand: Operand) -> object:
    if not isinstance(operand.value, int):
        return operand.value or operand.unmodelled, operand.parameter.type == "f64"
    shift = 32 if operand.parameter.type == "f64" else 0
    return operand.value >> shift & ones(32)


def bus_limit(form: Form, sources: Sequence[Operand], always_scalar: int) -> int:
    """v_writelane_b32 may take its lane from M0 on top of the rest."""
    is_free = "free_m0" in form.modifiers and sources[-1].registers == (M0,)
    return form.bus + always_scalar + is_free


def check_pair(x: Instruction, y: Instruction, forms: Sequence[Form], machine: Machine) -> None:
    if "first" not in forms[0].modifiers:
        raise InputError(f"{x.mnemonic} can only be the second of a pair")
    if not (x.is_defined and y.is_defined):
        return
    check_scalars([*x.sources, *y.sources], _PAIR_BUS, machine)
    first, second = (each.destinations[0].register for each in (x, y))
    if first and second and first.number % 2 == second.number % 2:
        raise InputError("of a pair's destinations, one must be even and the other odd")
    # From gfx12, the second of two moves reads through a port of its own.
    if machine.generation >= 12 and len(x.sources) == len(y.sources) == 1:
        return
    theirs = dict(_ports(y, forms[1]))
    for port, number in _ports(x, forms[0]):
        count = _BANK_COUNTS[port]
        if port in theirs and number % count == theirs[port] % count:
            raise InputError(
                f"v{number} and v{theirs[port]} are in the same bank: as source {port} of each "
                f"half, their numbers must differ modulo {count}"
            )


def _ports(half: Instruction, form: Form) -> Iterator[tuple[int, int]]:
    """Each source that is a VGPR: its place, and its number."""
    for port, source in enumerate(half.sources):
        if source.register and source.register.is_vector:
            yield port, source.register.number
    if "accumulates" in form.modifiers and half.destinations[0].register:
        yield 2, half.destinations[0].register.number
