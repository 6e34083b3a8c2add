"""Source text to a syntax tree."""

import ast
import warnings
from contextlib import suppress

_GRAMMAR = (3, 11)


def parse(source: str) -> ast.Module:
    """The same tree on every version of Python: newer syntax is rewritten even where it is understood."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source, feature_version=_GRAMMAR)
        except SyntaxError:
            from tacitly.graph.syntax.backport import parse_newer

            with suppress(SyntaxError):
                return parse_newer(source)
            return ast.parse(source)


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
