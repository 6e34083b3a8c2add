"""Source text to a syntax tree."""

import ast
import warnings


def parse(source: str, mode: str = "exec") -> ast.AST:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source, mode=mode)


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c`, `a.b.c(...)` and `a.b.c[...]`."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return last_name(node.value) if isinstance(node, ast.Subscript) else ""


def string_of(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
