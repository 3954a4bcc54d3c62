"""Lays out the parameters whose address is taken, so that `ld.param` can index them."""

from dataclasses import replace
from functools import lru_cache

from smtsem import holes
from smtsem.core.errors import Unsupported
from smtsem.core.ops import aligned
from smtsem.pseudocode.values import WIDTH_LIMIT, Type
from smtsem.ptx.flatten import Code
from smtsem.ptx.forms import DataType, Form, find_form
from smtsem.ptx.operands import Instruction, Number, Operand, Parameter, Place, Register, Vector

_SPACES = {"param", "param::entry", "param::func"}


def with_parameter_addresses(code: Code) -> Code:
    """Such parameters are laid end to end from address 0, as one value that a load indexes."""
    instructions = [item for item in code if isinstance(item, Instruction)]
    addresses: dict[Parameter, int] = {}
    pieces: list[Operand] = []
    end = 0
    for instruction in instructions:
        for parameter in filter(None, map(_addressed, instruction.operands)):
            if parameter not in addresses:
                addresses[parameter] = aligned(end, parameter.alignment)
                size = sum(register.width for register in parameter.registers) // 8
                if 8 * (addresses[parameter] + size) > WIDTH_LIMIT:
                    message = f"the addresses of more than {WIDTH_LIMIT // 8} bytes of parameters"
                    raise Unsupported(message, instruction.position)
                pieces += [Number(0)] * (addresses[parameter] - end) + [*parameter.registers]
                end = addresses[parameter] + size
    if not addresses:
        return code
    is_of_function = any(parameter.registers[0].varying for parameter in addresses)

    def rewritten(instruction: Instruction) -> Instruction:
        qualifiers, last = instruction.form.qualifiers, instruction.operands[-1:]
        if "local" in qualifiers and is_of_function:  # then the address is also a .local one
            raise Unsupported(".local beside the address of a parameter", instruction.position)
        if (
            qualifiers & _SPACES
            and isinstance(last[0], Place)
            and isinstance(last[0].base, Register)
        ):
            form = _indexing(instruction.mnemonic.replace("ld", "indexed-ld", 1), end)
            return replace(
                instruction, form=form, operands=(*instruction.operands, Vector(tuple(pieces)))
            )
        return replace(instruction, operands=tuple(map(numbered, instruction.operands)))

    def numbered(operand: Operand) -> Operand:
        parameter = _addressed(operand)
        if parameter is None or not isinstance(operand, Place):
            return operand
        return Number(holes.calculate("+", addresses[parameter], operand.offset))

    return [rewritten(item) if isinstance(item, Instruction) else item for item in code]


def _addressed(operand: Operand) -> Parameter | None:
    base = operand.base if isinstance(operand, Place) and not operand.in_brackets else None
    return base if isinstance(base, Parameter) else None


@lru_cache(maxsize=256)
def _indexing(mnemonic: str, size: int) -> Form:
    form = find_form(mnemonic, 3)
    whole = form.ports[-1]._replace(type=DataType(Type("u", 8 * size)))
    return replace(form, ports=(*form.ports[:-1], whole))
