"""Tells a function's own job, which nobody would leave out, from the bookkeeping around it."""

import ast
from collections import Counter

from tacitly.graph import Function
from tacitly.practice.omissions import Omission, last_name
from tacitly.project.words import words
from tacitly.trials.runtime.rewrite import DEFINITIONS, Definition, parameter_names


def is_evident(function: Function, definition: Definition, omission: Omission) -> bool:
    subject = omission.text.partition("=")[0] if omission.kind == "keyword" else omission.subject
    if words(subject) <= words(f"{function.name} {ast.get_docstring(definition) or ''}"):
        return True
    if omission.kind == "wrapper":
        return False
    parameters = set(parameter_names(definition)) - {
        "self",
        "cls",
    }
    locals_ = {node.name for node in ast.walk(definition) if isinstance(node, DEFINITIONS)}
    locals_ |= {n.id for n in ast.walk(definition) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    lost = _uses(omission.node) - _uses(omission.replacement)
    # It is the whole point of a parameter or a local.
    if any(count == lost[name] for name, count in _uses(definition).items() if name in parameters | locals_):
        return True
    if omission.kind not in ("write", "call"):
        return False
    return function.statements == 1 or _builds_or_stores(omission.statement, parameters, locals_ - parameters)


def _uses(tree: ast.AST) -> Counter[str]:
    return Counter(n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))


def _builds_or_stores(statement: ast.stmt, parameters: set[str], locals_: set[str]) -> bool:
    """Whether it builds a local through its public face, or just stores what it was given."""
    match statement:
        case ast.Assign(value=ast.Constant()):
            return False
        case ast.Assign(targets=[target], value=value) | ast.Expr(ast.Call(target, [value])):
            if isinstance(value, ast.Name) and value.id in parameters and _owner(target) not in parameters:
                return isinstance(statement, ast.Assign) or last_name(target) in ("add", "append")
        case ast.Expr(ast.Call(target)):
            pass
        case _:
            return False
    is_private = isinstance(target, ast.Attribute) and target.attr.startswith("_")
    is_key = isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant)
    return _owner(target) in locals_ and not is_private and not is_key


def _owner(node: ast.expr) -> str:
    """`a` for `a.b` and `a[b]`; nothing for `a.b.c`, which reaches beyond `a`."""
    return (
        last_name(node.value)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)
        else ""
    )
