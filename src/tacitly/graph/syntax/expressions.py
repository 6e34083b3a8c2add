"""Expressions as instructions."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from tacitly.graph.syntax.parsing import string_of
from tacitly.graph.units import NOTHING, Instruction

OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.BitXor: "xor",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_LONGEST_TUPLE = 6


def combine(operation: str, parts: Iterable[Instruction]) -> Instruction:
    """`either` yields the values of all its parts; `effects` only runs them."""
    kept = [part for part in parts if part is not NOTHING]
    if len(kept) == 1 and operation == "either":
        return kept[0]
    return (operation, kept) if kept else NOTHING


def wrap(kind: str, content: Instruction) -> Instruction:
    return NOTHING if content is NOTHING else ("wrap", kind, content)


@lru_cache(maxsize=4096)
def _variable(name: str) -> Instruction:
    """Shared between assignments, to save memory."""
    return ("name", name)


class Expressions:
    """Lowers the expressions of one scope, and notes which names they bind and use."""

    def __init__(self) -> None:
        self.bound: set[str] = set()
        self.used: set[str] = set()
        self.attributes: set[str] = set()
        self.is_generator = False
        self._private: dict[str, str] = {}

    def lower(self, node: ast.AST | None) -> Instruction:
        handler = _HANDLERS.get(type(node))
        return handler(self, node) if handler else NOTHING

    def test(self, node: ast.expr) -> Instruction:
        """An expression whose truth is asked."""
        if isinstance(node, ast.BoolOp):
            return combine("effects", map(self.test, node.values))
        value = self.lower(node)
        return value if isinstance(node, ast.Compare | ast.UnaryOp) else ("truth", value, node.lineno)

    def assign(self, target: ast.expr, value: Instruction) -> Instruction:
        return ("assign", self.target(target), value)

    def bind(self, name: str, value: Instruction) -> Instruction:
        return self.assign(ast.Name(name), value)

    def target(self, node: ast.expr) -> Instruction:
        if isinstance(node, ast.Name):
            name = self._private.get(node.id, node.id)
            self.bound.add(name)
            return _variable(name)
        if isinstance(node, ast.Attribute):
            return self._attribute(node)
        if isinstance(node, ast.Subscript):
            return (
                "item",
                self.lower(node.value),
                self.lower(node.slice),
                string_of(node.slice),
                node.lineno,
            )
        if isinstance(node, ast.Starred):
            return ("rest", self.target(node.value))
        assert isinstance(node, ast.Tuple | ast.List)
        return ("unpack", [self.target(part) for part in node.elts], node.lineno)

    @contextmanager
    def _private_names(self, names: Iterable[str]) -> Iterator[None]:
        """Lambdas and comprehensions count as part of their function, but their variables are their own."""
        before = self._private
        self._private = before | {name: f"{name}'" for name in names}
        yield
        self._private = before

    def _name(self, node: ast.Name) -> Instruction:
        name = self._private.get(node.id, node.id)
        self.used.add(name)
        return ("name", name, node.lineno)

    def _attribute(self, node: ast.Attribute) -> Instruction:
        self.attributes.add(node.attr)
        return ("attribute", self.lower(node.value), node.attr, node.end_lineno)

    def _call(self, node: ast.Call) -> Instruction:
        arguments: list[tuple[int | str | None, Instruction]] = []
        counted = True
        for position, argument in enumerate(node.args):
            counted = counted and type(argument) is not ast.Starred
            if (value := self.lower(argument)) is not NOTHING:
                arguments.append((position if counted else None, value))
        arguments += [(keyword.arg, self.lower(keyword.value)) for keyword in node.keywords]
        if isinstance(node.func, ast.Name) and len(node.args) > 1:
            if node.func.id in ("getattr", "setattr", "hasattr"):
                return self._reflection(node, node.func.id, dict(arguments))
            if node.func.id == "isinstance" and isinstance(node.args[0], ast.Name):
                return self.narrow(node.args[0], node.args[1], certain=False)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "format" and string_of(node.func.value):
            parts = [("format", value, False, node.lineno) for _, value in arguments]
            return self._text(string_of(node.func.value).partition("{")[0], parts)
        key = string_of(node.args[0]) if node.args else ""
        return ("call", self.lower(node.func), arguments, key, node.func.end_lineno)

    def narrow(self, name: ast.Name, classes: ast.expr, *, certain: bool) -> Instruction:
        options = classes.elts if isinstance(classes, ast.Tuple) else [classes]
        return ("narrow", self._name(name), combine("either", map(self.lower, options)), certain)

    def _reflection(self, node: ast.Call, builtin: str, arguments: dict[Any, Instruction]) -> Instruction:
        holder, naming, value = (arguments.get(position, NOTHING) for position in range(3))
        if not (name := string_of(node.args[1])).isidentifier():
            found = ("getattr", holder, naming) if builtin == "getattr" else ("effects", [holder, naming])
            return combine("either", [found, value])
        attribute = ("attribute", holder, name, node.lineno)
        return ("assign", attribute, value) if builtin == "setattr" else combine("either", [attribute, value])

    def _subscript(self, node: ast.Subscript) -> Instruction:
        holder, index = self.lower(node.value), self.lower(node.slice)
        selector = node.slice.value if isinstance(node.slice, ast.Constant) else None
        if isinstance(node.slice, ast.Slice):
            selector = ...
        return ("item", holder, index, selector, node.lineno)

    def _slice(self, node: ast.Slice) -> Instruction:
        return combine("effects", map(self.lower, (node.lower, node.upper, node.step)))

    def _binary(self, node: ast.BinOp) -> Instruction:
        left, right = self.lower(node.left), self.lower(node.right)
        if text := string_of(node.left):
            if isinstance(node.op, ast.Mod):
                return self._text(text.partition("%")[0], [("format", right, "%r" in text, node.lineno)])
            return self._text(text, [right])
        return ("operator", OPERATORS[type(node.op)], left, right, node.lineno)

    def _unary(self, node: ast.UnaryOp) -> Instruction:
        if isinstance(node.op, ast.Not):
            return combine("effects", [self.test(node.operand)])
        operand = self.lower(node.operand)
        if operand is NOTHING:
            return NOTHING
        return ("operator", OPERATORS[type(node.op)], operand, NOTHING, node.lineno)

    def _compare(self, node: ast.Compare) -> Instruction:
        parts: list[Instruction] = []
        for left, operator, right in zip([node.left, *node.comparators], node.ops, node.comparators, strict=False):
            sides = self.lower(left), self.lower(right)
            if isinstance(operator, ast.In | ast.NotIn):
                parts.append(("contains", *sides, string_of(left), node.lineno))
            elif type(operator) in OPERATORS:
                parts.append(("operator", OPERATORS[type(operator)], *sides, node.lineno))
            else:
                parts += sides
        return combine("effects", parts)

    def _boolean(self, node: ast.BoolOp) -> Instruction:
        return combine("either", [*map(self.test, node.values[:-1]), self.lower(node.values[-1])])

    def _conditional(self, node: ast.IfExp) -> Instruction:
        test = combine("effects", [self.test(node.test)])
        return combine("either", [test, self.lower(node.body), self.lower(node.orelse)])

    def _collection(self, node: ast.List | ast.Set | ast.Tuple) -> Instruction:
        parts = [self.lower(part) for part in node.elts]
        is_record = isinstance(node, ast.Tuple) and len(parts) <= _LONGEST_TUPLE
        if is_record and any(part is not NOTHING for part in parts):
            return ("tuple", parts)
        return wrap("items", combine("either", parts))

    def _dictionary(self, node: ast.Dict) -> Instruction:
        pairs = list(zip(node.keys, map(self.lower, node.values), strict=True))
        keys = [text for key in node.keys if (text := string_of(key))]
        parts = [
            wrap("keys", combine("either", map(self.lower, node.keys))),
            wrap("values", combine("either", [value for key, value in pairs if key])),
            *(value for key, value in pairs if not key),
        ]
        return ("record", keys, combine("either", parts)) if keys else combine("either", parts)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Instruction:
        first = self.lower(node.generators[0].iter)
        targets = [part for loop in node.generators for part in ast.walk(loop.target)]
        steps: list[Instruction] = []
        with self._private_names(part.id for part in targets if isinstance(part, ast.Name)):
            for loop in node.generators:
                source = self.lower(loop.iter) if steps else first
                steps.append(self.assign(loop.target, ("each", source, bool(loop.is_async), loop.iter.lineno)))
                steps += map(self.test, loop.ifs)
            if isinstance(node, ast.DictComp):
                results = [wrap("keys", self.lower(node.key)), wrap("values", self.lower(node.value))]
            else:
                results = [wrap("items", self.lower(node.elt))]
        return combine("either", [("effects", steps), *results])

    def _lambda(self, node: ast.Lambda) -> Instruction:
        names = [part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)]
        with self._private_names(names):
            parameters = combine("effects", [self.bind(name, NOTHING) for name in names])
            return combine("either", [parameters, ("lambda", self.lower(node.body))])

    def _f_string(self, node: ast.JoinedStr) -> Instruction:
        return self._text(string_of(node.values[0]) if node.values else "", map(self.lower, node.values))

    def _text(self, start: str, parts: Iterable[Instruction]) -> Instruction:
        """A computed string. One like `visit_…` may be on its way to `getattr`."""
        prefix = ("constant", ("prefix", start)) if start.isidentifier() and start.strip("_") else NOTHING
        return combine("either", [combine("effects", parts), prefix])

    def _formatted(self, node: ast.FormattedValue) -> Instruction:
        value = ("format", self.lower(node.value), node.conversion == ord("r"), node.lineno)
        return combine("either", [value, self.lower(node.format_spec)])

    def _starred(self, node: ast.Starred) -> Instruction:
        return ("each", self.lower(node.value), False, node.lineno)

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Instruction:
        self.is_generator = True
        value = self.lower(node.value)
        if isinstance(node, ast.YieldFrom):
            value = ("each", value, False, node.lineno)
        return ("return", wrap("items", value))


_HANDLERS: dict[type, Callable[[Expressions, Any], Instruction]] = {
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Call: Expressions._call,
    ast.Subscript: Expressions._subscript,
    ast.Slice: Expressions._slice,
    ast.BinOp: Expressions._binary,
    ast.UnaryOp: Expressions._unary,
    ast.Compare: Expressions._compare,
    ast.BoolOp: Expressions._boolean,
    ast.IfExp: Expressions._conditional,
    ast.Dict: Expressions._dictionary,
    ast.Lambda: Expressions._lambda,
    ast.JoinedStr: Expressions._f_string,
    ast.FormattedValue: Expressions._formatted,
    ast.Starred: Expressions._starred,
    ast.Await: lambda self, node: self.lower(node.value),
    ast.NamedExpr: lambda self, node: self.assign(node.target, self.lower(node.value)),
    **dict.fromkeys((ast.List, ast.Set, ast.Tuple), Expressions._collection),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
}
