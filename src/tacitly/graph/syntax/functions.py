"""What can be said of a function from its own text."""

import ast
import re
from collections.abc import Iterator

from tacitly.graph.model import Function
from tacitly.graph.syntax.fingerprint import fingerprint
from tacitly.graph.syntax.parsing import last_name
from tacitly.graph.units import path_of
from tacitly.project.repository import is_test_path

Definition = ast.FunctionDef | ast.AsyncFunctionDef
_BLOCK_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")


def describe(node: Definition, identifier: str, qualname: str, *, nested: bool, abstract: bool) -> Function:
    path = path_of(identifier)
    docstring = ast.get_docstring(node, clean=False)
    body = node.body if docstring is None else node.body[1:]
    paragraph = re.split(r"\n\s*\n", (docstring or "").strip(), maxsplit=1)[0]
    return Function(
        id=identifier,
        path=path,
        qualname=qualname,
        name=node.name,
        first_line=node.decorator_list[0].lineno if node.decorator_list else node.lineno,
        line=node.lineno,
        end_line=node.end_lineno or node.lineno,
        fingerprint=fingerprint(node),
        summary=" ".join(paragraph.split()).encode(errors="replace").decode(),
        statements=sum(1 for _ in _statements(body)),
        is_test=is_test_path(path),
        is_stub=not abstract and is_empty(node),
        is_nested=nested,
    )


def is_empty(node: Definition) -> bool:
    return all(map(_is_placeholder, node.body))


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    pending = list(block)
    for node in pending:
        if isinstance(node, ast.stmt):
            yield node
        if hasattr(node, "body") or isinstance(node, ast.Match):
            for field in _BLOCK_FIELDS:
                pending += getattr(node, field, ())


def _is_placeholder(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and last_name(node.exc) == "NotImplementedError"
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
