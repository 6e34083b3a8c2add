"""Rewrites a function's syntax tree so that it reports the statements it runs and what its calls do.

The signature, the stack depth and the kind (generator, coroutine) stay as they are.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, Union

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
HIT, WATCH = "__tacitly_hit__", "__tacitly_watch__"
_CALL = "__tacitly_call__"


def parse_definition(source: str) -> Definition:
    """A `def` at any indentation. Dedenting it would alter its multi-line strings."""
    indented = source[:1].isspace()
    node: Any = ast.parse(f"if 1:\n{source}" if indented else source).body[0]
    definition: Definition = node.body[0] if indented else node
    return ast.increment_lineno(definition, -1) if indented else definition


def body_of(definition: Definition) -> list[ast.stmt]:
    """The statements after the docstring."""
    return definition.body[ast.get_docstring(definition, clean=False) is not None :]


def parameter_names(definition: Definition) -> list[str]:
    spec = definition.args
    parameters = [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]
    return [parameter.arg for parameter in parameters if parameter]


def assigned_names(definition: Definition) -> set[str]:
    return {n.id for n in ast.walk(definition) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def blocks(statements: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """`statements` and every list of statements inside them."""
    yield statements
    for statement in list(statements):
        for owner in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if getattr(owner, field, None):
                    yield from blocks(getattr(owner, field))


def statement_lines(definition: Definition) -> set[int]:
    return {node.lineno for block in blocks(body_of(definition)) for node in block if _runs(node)}


def _runs(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_text and not isinstance(statement, (ast.Global, ast.Nonlocal))


def _place(statement: Any, beside: ast.AST) -> Any:
    return ast.fix_missing_locations(ast.copy_location(statement, beside))


def mark_statements(definition: Definition, base: int = 0) -> None:
    """Report `base` plus its line before each statement."""
    for block in list(blocks(definition.body)):
        marked: list[ast.stmt] = []
        for statement in block:
            if _runs(statement):
                hit = ast.Call(ast.Name(HIT, ast.Load()), [ast.Constant(base + statement.lineno)], [])
                marked.append(_place(ast.Expr(hit), statement))
            marked.append(statement)
        block[:] = marked


def watch_calls(definition: Definition) -> None:
    """Hand the arguments, and whatever is returned, yielded or raised, to the recorder."""
    values = {name: name for name in parameter_names(definition)}
    if keywords := definition.args.kwarg:  # the dict itself is the function's own: no caller sees it change
        values[keywords.arg] = f"{{**{keywords.arg}}}"
    arguments = ", ".join(f"{name!r}: {value}" for name, value in values.items())
    wrapper: Any = ast.parse(f"with {WATCH}({{{arguments}}}) as {_CALL}: pass").body[0]
    for node in ast.walk(wrapper):
        ast.copy_location(node, definition.body[0])
    body = body_of(definition)
    wrapper.body = [_Reporter().visit(statement) for statement in body] or wrapper.body
    definition.body[len(definition.body) - len(body) :] = [wrapper]


class _Reporter(ast.NodeTransformer):
    _METHODS = {ast.Return: "returned", ast.Yield: "yielded", ast.YieldFrom: "delegated"}  # noqa: RUF012

    def visit(self, node: Any) -> Any:
        if isinstance(node, (*DEFINITIONS, ast.Lambda, ast.ClassDef)):
            return node
        self.generic_visit(node)
        method = self._METHODS.get(type(node))
        if method and (node.value or isinstance(node, ast.Yield)):
            report = ast.Attribute(ast.Name(_CALL, ast.Load()), method, ast.Load())
            node.value = _place(ast.Call(report, [node.value or ast.Constant(None)], []), node)
        return node


def keep_free_variables(definition: Definition, names: tuple[str, ...], owner: str) -> None:
    """A function takes a new code object only if that closes over the same variables."""
    parameters = [*definition.args.posonlyargs, *definition.args.args]
    if owner and parameters and "__class__" not in names:
        for node in ast.walk(definition):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super" and not node.args:
                spelled_out: Any = ast.parse(f"{owner}, {parameters[0].arg}", mode="eval").body
                node.args = spelled_out.elts
                node.func = ast.copy_location(ast.Name("__tacitly_super__", ast.Load()), node.func)
    if names:
        definition.body += ast.parse(f"if 0: {', '.join(names)}").body
