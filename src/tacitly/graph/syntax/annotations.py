"""Type annotations as instructions that yield the values they describe."""

import ast
from collections.abc import Callable

from tacitly.graph.syntax.parsing import last_name, string_of
from tacitly.graph.units import NOTHING, Instruction

_UNIONS = {"Union", "Optional"}
_QUALIFIERS = {"Annotated", "ClassVar", "Final", "InitVar", "Required", "NotRequired", "Awaitable"}
_MAPPINGS = {"dict", "defaultdict", "ordereddict", "mapping", "mutablemapping", "chainmap"}
_COLLECTIONS = {
    *(
        "list",
        "set",
        "frozenset",
        "deque",
        "tuple",
        "sequence",
        "mutablesequence",
        "abstractset",
        "mutableset",
    ),
    *("collection", "iterable", "iterator", "generator", "asynciterable", "asynciterator", "asyncgenerator"),
    *("contextmanager", "asynccontextmanager"),
}
_ALIAS_HEADS = {name.lower() for name in _UNIONS} | _MAPPINGS | _COLLECTIONS | {"type", "callable"}


def lower_annotation(node: ast.expr | None, lower: Callable[[ast.expr], Instruction]) -> Instruction:
    if node is None:
        return NOTHING
    if text := string_of(node):
        try:
            quoted = ast.parse(text.strip(), mode="eval")
        except (SyntaxError, ValueError):
            return NOTHING
        return lower_annotation(quoted.body, lower)
    if isinstance(node, ast.Name | ast.Attribute):
        return ("constant", ("receiver",)) if last_name(node) == "Self" else ("instances", lower(node))
    if isinstance(node, ast.BinOp):
        return ("either", [lower_annotation(side, lower) for side in (node.left, node.right)])
    return _lower_generic(node, lower) if isinstance(node, ast.Subscript) else NOTHING


def aliased_type(node: ast.expr) -> ast.expr | None:
    """The type that an assignment of `node` gives a name to, if it does."""
    if isinstance(node, ast.Subscript) and last_name(node).lower() in _ALIAS_HEADS:
        return node
    if isinstance(node, ast.Call) and last_name(node) == "TypeVar":
        return next((keyword.value for keyword in node.keywords if keyword.arg == "bound"), None)
    return None


def _lower_generic(node: ast.Subscript, lower: Callable[[ast.expr], Instruction]) -> Instruction:
    head = last_name(node)
    nodes = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if head == "Literal" or not nodes:
        return NOTHING
    parts = [lower_annotation(part, lower) for part in nodes]
    if head in _UNIONS:
        return ("either", parts)
    if head in _QUALIFIERS:
        return parts[0]
    head = head.lower()
    if head == "type":
        return ("classes", parts[0])
    if head == "callable":
        return ("wrap", "callable", parts[-1])
    if head == "tuple" and not (isinstance(nodes[-1], ast.Constant) and nodes[-1].value is ...):
        return ("tuple", parts)
    if head in _MAPPINGS:
        return ("either", [("wrap", "keys", parts[0]), ("wrap", "values", parts[-1])])
    if head in _COLLECTIONS:
        return ("wrap", "items", parts[0])
    generic = lower_annotation(node.value, lower)
    return ("either", [generic, ("wrap", "parameter", parts[0])]) if len(parts) == 1 else generic
