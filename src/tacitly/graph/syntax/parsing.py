"""Source text to a syntax tree."""

import ast
import warnings
from contextlib import suppress

from tacitly.project.repository import MAX_SOURCE_BYTES

_GRAMMAR = (3, 11)


def parse(source: str) -> ast.Module:
    """The same tree on every version of Python: newer syntax is rewritten even where it is understood.

    Raises SyntaxError or ValueError, also for what is too large or too deep.
    """
    require_source_size(len(source))
    try:
        return _parse(source)
    except (RecursionError, MemoryError) as error:
        raise SyntaxError("it is nested too deeply") from error


def require_source_size(size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_SOURCE_BYTES // 1_000_000} MB")


def _parse(source: str) -> ast.Module:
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
