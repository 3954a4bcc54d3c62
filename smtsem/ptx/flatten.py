"""Turns nested blocks and calls into one list of instructions and the targets between them."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from smtsem.core.errors import InputError, SmtsemError, Unsupported, suggestion
from smtsem.pseudocode.syntax import Syntax
from smtsem.ptx import syntax
from smtsem.ptx.forms import find_form
from smtsem.ptx.operands import (
    Instruction,
    Negated,
    Number,
    Operand,
    Pair,
    Register,
    Sink,
    Target,
    registers_in,
)
from smtsem.ptx.scopes import Scope, Symbol
from smtsem.ptx.syntax import Declaration, Label, Module, Statement

INSTRUCTION_LIMIT = 200_000
CALL_DEPTH_LIMIT = 32
CARRY_FLAG = "CC.CF"
Code: TypeAlias = list[Instruction | Target]


@dataclass(frozen=True)
class _Context:
    scope: Scope
    labels: ChainMap[str, tuple[Label, Target]]
    returns_to: Target | None = None
    callers: tuple[str, ...] = ()


class Flattener:
    def __init__(self, module: Module, globals_: Scope) -> None:
        self.module = module
        self.globals = globals_
        self.code: Code = []
        self._carry: Register | None = None

    def flatten(self, block: syntax.Block, scope: Scope) -> Code:
        self._block(block, _Context(scope, ChainMap()))
        return self.code

    def _block(self, block: syntax.Block, context: _Context) -> None:
        context = replace(context, labels=context.labels.new_child())
        for label in block:
            if isinstance(label, Label):
                if label.name in context.labels.maps[0]:
                    raise InputError(f"the label {label.name} is defined twice", label.position)
                context.labels[label.name] = label, Target()
        for item in block:
            if isinstance(item, list):
                self._block(item, replace(context, scope=Scope(context.scope.names, context.scope)))
                continue
            try:
                if isinstance(item, Declaration):
                    context.scope.declare(item)
                elif isinstance(item, Statement):
                    self._statement(item, context)
                elif item.targets is None:
                    self.code.append(context.labels[item.name][1])
            except SmtsemError as error:
                error.position = error.position or item.position
                raise

    def _statement(self, statement: Statement, context: _Context) -> None:
        if len(self.code) > INSTRUCTION_LIMIT:
            raise InputError(f"more than {INSTRUCTION_LIMIT} instructions once calls are inlined")
        opcode, scope = statement.mnemonic.partition(".")[0], context.scope
        if opcode in ("bra", "ret", "exit"):
            if len(statement.operands) != (opcode == "bra"):
                raise InputError(f"{opcode} takes {'one label' if opcode == 'bra' else 'nothing'}")
            target = context.returns_to if opcode == "ret" else None
            if opcode == "bra":
                target = _label(statement.operands[0].text, context)[1]
            self._jump(self._guarded(statement, [], scope), target)
        elif opcode in ("call", "brx"):
            after = Target()
            if statement.guard:
                skip = self._guarded(replace(statement, mnemonic="bra"), [], scope)
                self._jump(replace(skip, guard_negated=not skip.guard_negated), after)
            (self._call if opcode == "call" else self._switch)(statement, context)
            self.code.append(after)
        else:
            find_form(statement.mnemonic, len(statement.operands))  # its errors come first
            operands = [scope.operand(operand) for operand in statement.operands]
            self.code.append(self._guarded(statement, operands, scope))

    def _jump(self, instruction: Instruction, target: Target | None) -> None:
        self.code.append(replace(instruction, jumps=True, target=target))

    def _guarded(self, statement: Statement, operands: list[Operand], scope: Scope) -> Instruction:
        instruction = self._instruction(statement, statement.mnemonic, operands)
        if statement.guard is None:
            return instruction
        guard = scope.operand(statement.guard)
        register = guard.predicate if isinstance(guard, Negated) else guard
        if not isinstance(register, Register):
            raise InputError("a guard is a predicate register", statement.guard.position)
        return replace(instruction, guard=register, guard_negated=register is not guard)

    def _instruction(
        self, statement: Statement, mnemonic: str, written: Sequence[Operand]
    ) -> Instruction:
        form = find_form(mnemonic, len(written))
        given = iter(written)
        operands: list[Operand] = []
        for port in form.ports:
            if "paired" in port.traits:
                first = operands.pop()
                operands += first if isinstance(first, Pair) else (first, Sink())
            elif "unused" in port.traits:
                operands.append(Sink() if port.is_written else Number(0))
            else:
                operands.append(self._carry_flag() if "implicit" in port.traits else next(given))
        return Instruction(mnemonic, form, tuple(operands), statement.position, statement.text)

    def _carry_flag(self) -> Register:
        if self._carry is None:
            self._carry = self.globals.names.new_register(CARRY_FLAG, 1, True, self.globals.is_open)
        return self._carry

    def _switch(self, statement: Statement, context: _Context) -> None:
        if len(statement.operands) != 2:
            raise InputError("brx.idx takes an index and the label of a .branchtargets list")
        index = context.scope.operand(statement.operands[0])
        names = _label(statement.operands[1].text, context, is_list=True)[0].targets or ()
        check = self._instruction(statement, statement.mnemonic, [index, Number(len(names))])
        self.code.append(check)
        jump = self._instruction(statement, "bra", [])
        for number, name in enumerate(names):
            chosen = context.scope.names.new_register("chosen", 1)
            test = self._instruction(statement, "setp.eq.u32", [chosen, index, Number(number)])
            self.code.append(test)
            self._jump(replace(jump, guard=chosen), _label(name, context)[1])

    def _call(self, statement: Statement, context: _Context) -> None:
        self.code.append(self._instruction(statement, statement.mnemonic, []))
        operands = list(statement.operands)
        results = operands.pop(0).parts if operands and operands[0].kind == "list" else ()
        if not operands:
            raise InputError("call needs the name of a function")
        name, arguments = operands[0].text, operands[1].parts if operands[1:] else ()
        callee = self.module.procedures.get(name)
        if callee is None or operands[2:]:
            raise Unsupported(f"a call to {name}, whose body is not in this text")
        if name in context.callers or len(context.callers) == CALL_DEPTH_LIMIT:
            raise Unsupported(f"a call to {name} that is recursive or {CALL_DEPTH_LIMIT} deep")
        if (len(results), len(arguments)) != (len(callee.results), len(callee.parameters)):
            raise InputError(f"this call does not fit the parameters and results of {name}")
        scope, end = Scope(self.globals.names, self.globals), Target()
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            self._pass(statement, context.scope, argument, scope.declare(parameter), inward=True)
        returned = [scope.declare(result) for result in callee.results]
        self._block(callee.body, _Context(scope, ChainMap(), end, (*context.callers, name)))
        self.code.append(end)
        for result, symbol in zip(results, returned, strict=True):
            self._pass(statement, context.scope, result, symbol, inward=False)

    def _pass(self, call: Statement, scope: Scope, tree: Syntax, to: Symbol, inward: bool) -> None:
        """Copy between an operand of a call and the callee's own variable."""
        given, theirs = scope.operand(tree), registers_in(to)
        ours: Sequence[Operand] = registers_in(given) or [given]
        if len(ours) != len(theirs):
            raise InputError("this does not have the size that the function expects", tree.position)
        for outer, inner in zip(ours, theirs, strict=True):
            operands = [inner, outer] if inward else [outer, inner]
            type_ = "pred" if inner.width == 1 else f"b{inner.width}"
            self.code.append(self._instruction(call, f"copy-value.{type_}", operands))


def _label(name: str, context: _Context, is_list: bool = False) -> tuple[Label, Target]:
    found = context.labels.get(name)
    if found is None or (found[0].targets is not None) != is_list:
        raise InputError(f"there is no such label as {name}{suggestion(name, context.labels)}")
    return found
