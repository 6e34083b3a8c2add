"""Parses syntax newer than Python 3.11 by rewriting it into older syntax on the same lines."""

import ast
import re
import zlib
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser

Edit = tuple[int, int, bytes]


def parse_newer(source: str) -> ast.Module:
    text = source.encode()
    root = Parser(Language(tree_sitter_python.language())).parse(text).root_node
    rewriter = _Rewriter(text)
    pieces, done = [], 0
    for start, end, replacement in sorted(rewriter.edits(root)):
        pieces += [text[done:start], replacement]
        done = end
    tree = ast.parse(b"".join([*pieces, text[done:]]).decode())
    rewriter.visit(tree)
    return tree


class _Rewriter(ast.NodeTransformer):
    """Expressions are lifted out of f-strings, parsed alone and put back into the tree."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._lifted: list[Node] = []
        self._stem = f"__interpolated_{zlib.crc32(text)}_"  # so that the text itself holds no such name
        self._placeholder = re.compile(rf"{self._stem}(\d+)__")

    def edits(self, node: Node) -> Iterator[Edit]:
        children = node.children
        if node.type == "string":
            yield from self._string(node)
            return
        if node.type in ("function_definition", "class_definition"):
            if parameters := node.child_by_field_name("type_parameters"):
                yield self._blank(parameters.start_byte, parameters.end_byte)
                children = [child for child in children if child != parameters]
        elif node.type == "type_alias_statement":
            name = re.match(rb"\w+|[^\[\s=]+", self._text[children[1].start_byte : children[1].end_byte])
            # `type(x).y = z` is also taken for an alias.
            if name and not name[0].startswith(b"("):
                start, end, breaks = self._blank(node.start_byte, children[1].end_byte)
                yield start, end, name[0] + b": TypeAlias" + breaks
                children = children[2:]
        elif node.type == "except_clause" and len(caught := node.children_by_field_name("value")) > 1:
            yield caught[0].start_byte, caught[0].start_byte, b"("
            yield caught[-1].end_byte, caught[-1].end_byte, b")"
        for child in children:
            yield from self.edits(child)

    def _blank(self, start: int, end: int) -> Edit:
        return start, end, b"\\\n" * self._text.count(b"\n", start, end)

    def _string(self, node: Node) -> Iterator[Edit]:
        opening = node.children[0]
        edits = list(self._lift(node))
        lost = sum(self._text.count(b"\n", start, end) for start, end, _ in edits)
        prefix = self._text[opening.start_byte : opening.end_byte].lower().replace(b"t", b"f")
        yield opening.start_byte, opening.end_byte, b"\\\n" * lost + prefix
        yield from edits

    def _lift(self, node: Node) -> Iterator[Edit]:
        if expression := node.child_by_field_name("expression"):
            start, end = expression.start_byte, expression.end_byte
            if b"\n" in self._text[node.start_byte : node.end_byte]:
                after = next(c for c in node.children if c.start_byte >= end and not c.is_extra)
                start, end = node.start_byte + 1, after.start_byte
            yield start, end, f"{self._stem}{len(self._lifted)}__".encode()
            self._lifted.append(expression)
        for child in node.children:
            if child.type in ("interpolation", "format_specifier", "format_expression"):
                yield from self._lift(child)

    def _original(self, placeholder: re.Match[str]) -> str:
        node = self._lifted[int(placeholder[1])]
        return self._text[node.start_byte : node.end_byte].decode()

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if not (placeholder := self._placeholder.fullmatch(node.id)):
            return node
        statement = parse_newer(f"({self._original(placeholder)})").body[0]
        assert isinstance(statement, ast.Expr)
        return ast.increment_lineno(statement.value, self._lifted[int(placeholder[1])].start_point[0])

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            # `{x=}` repeats the expression as text.
            node.value = self._placeholder.sub(self._original, node.value)
        return node
