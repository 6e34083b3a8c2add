"""Where a file's functions are and what their syntax is, right now, even while the graph is behind.

An unchanged file costs a checksum, and no import beyond the standard library.
"""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tacitly.graph.store import connect
from tacitly.project.database import open_database
from tacitly.project.repository import MAX_SOURCE_BYTES, Repository
from tacitly.project.stamps import checksum

if TYPE_CHECKING:
    import ast

    from tacitly.graph.syntax.definitions import Defined

_MIGRATIONS = ["CREATE TABLE outlines (path TEXT PRIMARY KEY, checksum TEXT, spans TEXT)"]


class Span(NamedTuple):
    """A function or a constant."""

    id: str
    first_line: int
    end_line: int
    fingerprint: str
    is_function: bool = True


class Outlines:
    """Reads each file once, until `forget`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.forget()

    def forget(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._functions: dict[str, dict[str, Span]] = {}
        self._spans: dict[str, dict[str, Span]] = {}
        self._trees: dict[str, ast.Module | None] = {}
        self._definitions: dict[str, dict[str, Defined]] = {}
        self.parsed: list[str] = []
        """The files that were met in a version not seen before."""

    def functions(self, path: str) -> dict[str, Span]:
        if path not in self._functions:
            spans = self.indexed(path) if self.is_indexed(path) else self.spans(path)
            self._functions[path] = {name: span for name, span in spans.items() if span.is_function}
        return self._functions[path]

    def span(self, id: str) -> Span | None:
        path = id.rpartition("::")[0]
        return self.functions(path).get(id) or self.spans(path).get(id)

    def spans(self, path: str) -> dict[str, Span]:
        """Constants too. Empty for a file that is gone or does not parse."""
        if path not in self._spans:
            content = self.content(path)
            self._spans[path] = {row[0]: Span(*row) for row in self._rows(path, checksum(content))} if content else {}
        return self._spans[path]

    def indexed(self, path: str) -> dict[str, Span]:
        """The functions as the graph last saw them."""
        rows = self._from_graph("SELECT id, first_line, end_line, fingerprint FROM functions WHERE path = ?", path)
        return {row[0]: Span(*row) for row in rows}

    def is_newcomer(self, id: str) -> bool:
        """A function that the graph does not know, or knows with an empty body."""
        is_known = self._from_graph("SELECT 1 FROM functions WHERE id = ? AND NOT is_stub", id)
        return not is_known and id in self.functions(id.rpartition("::")[0])

    def is_indexed(self, path: str) -> bool:
        return self._from_graph("SELECT checksum FROM files WHERE path = ?", path) == [(checksum(self.content(path)),)]

    def content(self, path: str) -> bytes:
        """Paths come from cloned lessons and from agents, so anything but the repository's own Python is empty."""
        if path not in self._contents:
            self._contents[path] = b""
            with suppress(OSError, ValueError):
                file = os.path.join(self._repository.root, path)
                is_own = path.endswith(".py") and path.isprintable() and self._repository.own_path(file)
                if is_own and os.path.getsize(file) <= MAX_SOURCE_BYTES:
                    with open(file, "rb") as stream:
                        self._contents[path] = stream.read()
        return self._contents[path]

    def lines(self, path: str) -> list[str]:
        """For finding text. Bytes that are not UTF-8 match nothing."""
        text = self.content(path).decode("utf-8-sig", "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")

    def tree(self, path: str) -> "ast.Module | None":
        from importlib.util import decode_source

        from tacitly.graph.syntax.parsing import parse

        if path not in self._trees:
            self._trees[path] = None
            with suppress(SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
                self._trees[path] = parse(decode_source(self.content(path)))
        return self._trees[path]

    def definitions(self, path: str) -> dict[str, "Defined"]:
        from tacitly.graph.syntax.definitions import definitions

        if path not in self._definitions:
            tree = self.tree(path)
            self._definitions[path] = definitions(path, tree) if tree else {}
        return self._definitions[path]

    def _rows(self, path: str, summed: str) -> Iterable[Span]:
        query = "SELECT spans FROM outlines WHERE path = ? AND checksum = ?"
        if row := self._cache.execute(query, (path, summed)).fetchone():
            return list(json.loads(row[0]))
        from tacitly.graph.syntax.fingerprint import fingerprint

        spans = []
        for defined in self.definitions(path).values():
            nodes = [*getattr(defined.nodes[0], "decorator_list", []), *defined.nodes]
            lines = nodes[0].lineno, nodes[-1].end_lineno or 0
            spans.append(Span(defined.id, *lines, fingerprint(*defined.nodes), defined.is_function))
        self._cache.execute("REPLACE INTO outlines VALUES (?, ?, ?)", (path, summed, json.dumps(spans)))
        self.parsed.append(path)
        return spans

    def _from_graph(self, query: str, key: str) -> list[Any]:
        with suppress(sqlite3.OperationalError, UnicodeEncodeError):  # it was never built; it holds no such name
            return self._graph.execute(query, (key,)).fetchall()
        return []

    @cached_property
    def _graph(self) -> sqlite3.Connection:
        return connect(self._repository)

    @cached_property
    def _cache(self) -> sqlite3.Connection:
        return open_database(self._repository, "outlines", _MIGRATIONS)
