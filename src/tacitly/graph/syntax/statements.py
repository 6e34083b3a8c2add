"""Statements as instructions."""

import ast
from collections.abc import Callable, Iterator, Sequence

from tacitly.graph.syntax.annotations import aliased_type, lower_annotation
from tacitly.graph.syntax.expressions import OPERATORS, Expressions, combine
from tacitly.graph.syntax.functions import Definition
from tacitly.graph.syntax.parsing import last_name
from tacitly.graph.units import NOTHING, Block, Instruction

_EXITS = (ast.Return, ast.Raise)


class Scope(Expressions):
    """Lowers one module, class or function body. `define` is given the definitions in it."""

    def __init__(
        self,
        identifier: str,
        kind: str,
        parent: "Scope | None",
        define: Callable[["Scope", Definition | ast.ClassDef], Instruction],
    ) -> None:
        super().__init__()
        self.id, self.kind, self.parent = identifier, kind, parent
        self.qualname = ""
        self.is_protocol = False
        self.has_star_import = False
        self.body: Block = []
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.fields: list[str] = []
        self.return_lines: list[int] = []
        self._define = define

    def block(self, statements: Sequence[ast.stmt]) -> Block:
        return [(node.lineno, step) for node in statements for step in self._statement(node) if step is not NOTHING]

    def annotation(self, node: ast.expr | None) -> Instruction:
        return lower_annotation(node, self.lower)

    def _statement(self, node: ast.stmt) -> Iterator[Instruction]:
        match node:
            case ast.Expr():
                if isinstance(node.value, ast.Yield | ast.YieldFrom):
                    self.return_lines.append(node.lineno)
                yield self.lower(node.value)
            case ast.Assign():
                value = self._assigned(node.value)
                for target in node.targets:
                    value = self.assign(target, value)
                yield value
            case ast.If():
                yield self.test(node.test)
                yield self._branches(
                    (self._narrowing(node.test, True), node.body), (self._narrowing(node.test, False), node.orelse)
                )
            case ast.Return() if node.value:
                self.return_lines.append(node.lineno)
                yield ("return", self.lower(node.value))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield self._define(self, node)
            case ast.Import() | ast.ImportFrom():
                yield from self._imports(node)
            case ast.Raise():
                yield ("raise", self.lower(node.exc), node.lineno)
            case ast.For() | ast.AsyncFor():
                is_async = isinstance(node, ast.AsyncFor)
                yield self.assign(node.target, ("each", self.lower(node.iter), is_async, node.lineno))
                yield self._branches(([], node.body), ([], node.orelse))
            case ast.While():
                yield self.test(node.test)
                yield self._branches(([], node.body), ([], node.orelse))
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    entered = (
                        "enter",
                        self.lower(item.context_expr),
                        type(node) is ast.AsyncWith,
                        node.lineno,
                    )
                    yield self.assign(item.optional_vars, entered) if item.optional_vars else entered
                yield ("block", self.block(node.body))
            case ast.Try() | ast.TryStar():
                yield ("block", self.block(node.body))
                yield self._branches(([], node.orelse), *map(self._handler, node.handlers))
                if node.finalbody:
                    yield ("block", self.block(node.finalbody))
            case ast.AnnAssign():
                yield self._annotated(node)
            case ast.AugAssign():
                sides = self.lower(node.target), self.lower(node.value)
                yield self.assign(node.target, ("augment", OPERATORS[type(node.op)], *sides, node.lineno))
            case ast.Assert():
                yield combine("effects", [self.test(node.test), self.lower(node.msg)])
            case ast.Delete():
                yield from (("delete", self.target(target)) for target in node.targets)
            case ast.Global():
                self.globals.update(node.names)
            case ast.Nonlocal():
                self.nonlocals.update(node.names)
            case ast.Match():
                yield self.lower(node.subject)
                yield self._branches(([], []), *(self._case(node.subject, case) for case in node.cases))

    def _branches(self, *options: tuple[list[Instruction], list[ast.stmt]]) -> Instruction:
        """Each option is what holds on entering it, and its statements."""
        branches = []
        for opening, body in options:
            block = [(body[0].lineno if body else 0, step) for step in opening] + self.block(body)
            branches.append((block, bool(body) and isinstance(body[-1], _EXITS)))
        return ("branches", branches)

    def _narrowing(self, test: ast.expr, holds: bool) -> list[Instruction]:
        """What is known of variables' classes where `test` holds, or where it does not."""
        match test:
            case ast.BoolOp() if isinstance(test.op, ast.And) == holds:
                return [step for part in test.values for step in self._narrowing(part, holds)]
            case ast.UnaryOp(op=ast.Not()):
                return self._narrowing(test.operand, not holds)
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name() as name, classes]):
                narrowing = self.narrow(name, classes, certain=True)
                return [narrowing if holds else ("exclude", *narrowing[1:3])]
        return []

    def _handler(self, node: ast.ExceptHandler) -> tuple[list[Instruction], list[ast.stmt]]:
        if not (node.name and node.type):
            return [], node.body
        name = ast.Name(node.name, lineno=node.lineno)
        return [self.bind(node.name, NOTHING), self.narrow(name, node.type, certain=True)], node.body

    def _case(self, subject: ast.expr, case: ast.match_case) -> tuple[list[Instruction], list[ast.stmt]]:
        captures = [part for part in ast.walk(case.pattern) if isinstance(part, ast.MatchAs | ast.MatchStar)]
        opening = [self.bind(part.name, NOTHING) for part in captures if part.name]
        if isinstance(case.pattern, ast.MatchClass) and isinstance(subject, ast.Name):
            opening.append(self.narrow(subject, case.pattern.cls, certain=True))
        return [*opening, self.lower(case.guard)], case.body

    def _assigned(self, value: ast.expr) -> Instruction:
        if self.kind == "module" and (aliased := aliased_type(value)):
            return ("wrap", "alias", self.annotation(aliased))
        return self.lower(value)

    def _annotated(self, node: ast.AnnAssign) -> Instruction:
        if last_name(node.annotation) == "TypeAlias":
            return self.assign(node.target, ("wrap", "alias", self.annotation(node.value)))
        if self.kind == "class" and isinstance(node.target, ast.Name):
            self.fields.append(node.target.id)
        value = combine("either", [self.annotation(node.annotation), self.lower(node.value)])
        return self.assign(node.target, value)

    def _imports(self, node: ast.Import | ast.ImportFrom) -> Iterator[Instruction]:
        for alias in node.names:
            if isinstance(node, ast.Import):
                dotted = alias.name if alias.asname else alias.name.partition(".")[0]
                yield self.bind(alias.asname or dotted, ("import", dotted, 0, ""))
            elif alias.name == "*":
                self.has_star_import = True
                yield self.bind("*", ("either", [("name", "*", 0), ("import", node.module or "", node.level, "")]))
            else:
                yield self.bind(alias.asname or alias.name, ("import", node.module or "", node.level, alias.name))
