"""The things that a newcomer might leave out of a function, found in its syntax."""

import ast
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Literal

from tacitly.trials.runtime.rewrite import HIT, Definition, blocks, body_of

Kind = Literal["write", "call", "wrapper", "keyword", "key"]
_PRIMARY = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Dict
# Whole numbers stand for squares, masks and flags alike, so their type says nothing.
_IS_ALIKE = "isinstance(bare, type(new)) and not isinstance(new, int) or callable(bare) and callable(new)"
_TYPE_CHECK = f"lambda bare, new: {HIT}({_IS_ALIKE}) or new"
_MUTATORS = {
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault"),
    *("pop", "popleft", "remove", "discard", "clear", "sort", "reverse"),
}


@dataclass(frozen=True)
class Omission:
    kind: Kind
    subject: str
    """What it acts on: the attribute, callee, keyword or key."""
    callee: str
    """The last name of the function that is, or is no longer, called."""
    text: str
    """The code that goes."""
    statement: ast.stmt
    node: ast.stmt | ast.expr
    replacement: ast.AST

    @property
    def names(self) -> set[str]:
        """Those under which a reader could find what it writes."""
        return set(re.findall(r"\w+", self.subject))

    @property
    def keyword(self) -> ast.keyword:
        """For a keyword: the one that goes."""
        assert isinstance(self.node, ast.Call) and isinstance(self.replacement, ast.Call)
        return next(keyword for keyword in self.node.keywords if keyword not in self.replacement.keywords)

    @property
    def is_routine(self) -> bool:
        """Whether it only hands on what is already at hand, and so is the same wherever it is done."""
        calls = [node for node in ast.walk(self.node) if isinstance(node, ast.Call)]
        arguments = [*calls[0].args, *(keyword.value for keyword in calls[0].keywords)] if calls else []
        return all(isinstance(one, ast.Name | ast.Attribute) for one in arguments)

    @property
    def habit(self) -> str:
        """The same wherever the same thing is done, whatever the local names are."""
        if self.kind == "keyword":
            return f"{self.subject} {self.text.partition('=')[2].rpartition('.')[2]}"
        match self.node:
            case ast.Assign(value=ast.Constant(value)) | ast.AnnAssign(value=ast.Constant(value)):
                return f"{self.subject} = {value!r}"
            case ast.AugAssign(op=operator):
                return f"{self.subject} {type(operator).__name__}"
        return f"{self.subject} {type(self.node).__name__}"

    def applied_to(self, source: str) -> str:
        text = ast.unparse(self.replacement)
        needs_brackets = not isinstance(self.replacement, ast.Pass | _PRIMARY)
        return self._spliced(source, f"({text})" if needs_brackets else text)

    def with_type_check(self, source: str) -> str:
        """For a wrapper: the original, reporting as a hit whether the bare value could pass for the wrapped one."""
        pair = f"({ast.unparse(self.replacement)}), {ast.unparse(self.node)}"
        return self._spliced(source, f"({_TYPE_CHECK})({pair})")

    def _spliced(self, source: str, text: str) -> str:
        lines = [line.encode() for line in source.split("\n")]
        node = self.node
        before = b"\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
        last = node.end_lineno or node.lineno
        after = b"\n".join([lines[last - 1][node.end_col_offset :], *lines[last:]])
        return before.decode() + text + after.decode()


def omissions(definition: Definition) -> Iterator[Omission]:
    for block in blocks(body_of(definition)):
        for statement in block:
            yield from _whole_statement(statement)
            for node in () if hasattr(statement, "decorator_list") else _expressions(statement):
                if isinstance(node, ast.Call):
                    yield from _in_call(statement, node)
                elif isinstance(node, ast.Dict):
                    yield from _in_dict(statement, node)


def target_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and for `a.b.c[key]`."""
    if isinstance(node, ast.Subscript):
        return target_name(node.value)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _expressions(statement: ast.AST) -> Iterator[ast.AST]:
    """Those of this statement, not of the statements inside it."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case | ast.JoinedStr):
            yield child
            yield from _expressions(child)


def _whole_statement(statement: ast.stmt) -> Iterator[Omission]:
    def dropped(kind: Kind, subject: str, callee: str = "") -> Omission:
        return Omission(kind, subject, callee, ast.unparse(statement), statement, statement, ast.Pass())

    match statement:
        case (
            ast.Assign(targets=[target])
            | ast.Delete(targets=[target])
            | ast.AugAssign(target=target)
            | ast.AnnAssign(target=target)
        ) if isinstance(target, ast.Attribute | ast.Subscript):
            key = getattr(getattr(target, "slice", None), "value", None)
            yield dropped("write", f"{target_name(target)}[{key!r}]" if isinstance(key, str) else target_name(target))
        case ast.Assign(targets=[ast.Name(name)]) | ast.AugAssign(target=ast.Name(name)):
            yield dropped("write", name)  # kept only where the graph knows the name as a global
        case ast.Expr(ast.Call(func) | ast.Await(ast.Call(func))):
            if isinstance(func, ast.Attribute) and func.attr in _MUTATORS:
                yield dropped("write", f"{target_name(func.value)}.{func.attr}", func.attr)
            else:
                yield dropped("call", target_name(func), target_name(func))


def _in_call(statement: ast.stmt, call: ast.Call) -> Iterator[Omission]:
    callee = target_name(call.func)
    if not callee or isinstance(statement, ast.Raise):
        return
    is_result_used = not (isinstance(statement, ast.Expr) and statement.value is call)
    is_result_used &= not isinstance(statement, ast.If | ast.While) or any(
        isinstance(n, ast.Compare) for n in ast.walk(statement.test)
    )
    if is_result_used and 1 <= len(call.args) <= 2 and not call.keywords:
        for argument in call.args:
            has_only_context = all(isinstance(other, ast.Name) for other in call.args if other is not argument)
            if has_only_context and not isinstance(argument, ast.Constant | ast.Starred):
                yield Omission("wrapper", callee, callee, ast.unparse(call), statement, call, argument)
    if is_result_used and isinstance(call.func, ast.Attribute) and not call.args and not call.keywords:
        yield Omission("wrapper", callee, callee, ast.unparse(call), statement, call, call.func.value)
    for keyword in call.keywords:
        if keyword.arg:
            without = copy(call)
            without.keywords = [other for other in call.keywords if other is not keyword]
            yield Omission(
                "keyword", f"{callee}({keyword.arg}=)", callee, ast.unparse(keyword), statement, call, without
            )


def _in_dict(statement: ast.stmt, node: ast.Dict) -> Iterator[Omission]:
    for index, key in enumerate(node.keys):
        if isinstance(key, ast.Constant) and isinstance(key.value, str) and len(node.keys) > 1:
            without = ast.Dict(
                node.keys[:index] + node.keys[index + 1 :], node.values[:index] + node.values[index + 1 :]
            )
            text = f"{key.value!r}: {ast.unparse(node.values[index])}"
            yield Omission("key", key.value, "", text, statement, node, without)
