"""Finds the float additions that PTX lets a compiler fuse with the product that feeds them."""

from dataclasses import replace

from smtsem.ptx.flatten import Code
from smtsem.ptx.forms import data_type, find_form
from smtsem.ptx.operands import Instruction, Operand, Register, Target, registers_in
from smtsem.ptx.scopes import Names


def with_contractions(code: Code, names: Names) -> Code:
    """Looks within straight-line code, at products that are used as they were written."""
    products: dict[Operand, tuple[int, Instruction]] = {}
    factors: dict[int, list[Register]] = {}
    rewritten = list(code)
    for index, item in enumerate(code):
        if isinstance(item, Target):
            products.clear()
            continue
        if _may_fuse(item, "add") or _may_fuse(item, "sub"):
            words, extra = [], list[Operand]()
            for word, operand in zip(("first", "second"), item.operands[1:], strict=True):
                place, product = products.get(operand, (0, None))
                if product and product.form.qualifiers == item.form.qualifiers - {"sat"}:
                    words.append(word)
                    if place not in factors:
                        factors[place] = [names.new_register("factor") for _ in range(2)]
                    extra += factors[place]
                else:
                    extra += [operand, operand]
            if words:
                form = find_form(".".join([f"contracted-{item.mnemonic}", *words]), 7)
                rewritten[index] = replace(item, form=form, operands=(*item.operands, *extra))
        for port, operand in zip(item.form.ports, item.operands, strict=True):
            for register in registers_in(operand) if port.is_written else ():
                products.pop(register, None)
        if _may_fuse(item, "mul") and not item.guard:
            products[item.operands[0]] = index, item
    return [
        each
        for index, item in enumerate(rewritten)
        for each in (*_saving(item, factors.get(index, [])), item)
    ]


def _may_fuse(instruction: Instruction, opcode: str) -> bool:
    form = instruction.form
    return (
        instruction.opcode == opcode
        and form.ports[0].type.element.is_float
        and not form.qualifiers & {"rn", "rz", "rm", "rp"}
    )


def _saving(product: Instruction | Target, factors: list[Register]) -> list[Instruction]:
    """Copies of a product's factors, which may be overwritten before the addition."""
    if isinstance(product, Target) or not factors:
        return []
    form = find_form(f"copy-value.{next(filter(data_type, product.form.qualifiers))}", 2)
    return [
        replace(product, form=form, operands=(factor, operand))
        for factor, operand in zip(factors, product.operands[1:], strict=True)
    ]
