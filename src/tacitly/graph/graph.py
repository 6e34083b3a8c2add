"""Questions about the graph."""

import sqlite3
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from tacitly.graph import store, traces
from tacitly.graph.edges import find_edges
from tacitly.graph.model import Edge, Function
from tacitly.project.database import transaction
from tacitly.project.repository import Repository

_FUNCTIONS = """
    SELECT id, path, qualname, name, first_line, line, end_line, fingerprint, summary, statements,
           is_test, is_stub AND NOT EXISTS (SELECT 1 FROM overrides WHERE base = id), is_nested
    FROM functions WHERE {} ORDER BY path, line, id
"""


class Graph:
    """A repository's functions and the edges between them. Load it again to see later edits."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._per_thread = threading.local()
        self.problems: list[tuple[str, str]] = []
        """The files that were not indexed, and why."""

    @classmethod
    def load(cls, repository: Repository) -> "Graph":
        """The graph of the files as they are now. Builds or refreshes it where needed."""
        graph = cls(repository)
        graph.problems = store.refresh(repository, graph._database)
        return graph

    def functions(self) -> list[Function]:
        return self._functions("1")

    def count(self) -> int:
        """The number of functions, without loading them."""
        return int(self._database.execute("SELECT count(*) FROM functions").fetchone()[0])

    def function(self, id: str) -> Function | None:
        return next(iter(self._functions("id = ?", id)), None)

    def named(self, name: str) -> list[Function]:
        """By bare name, or by the end of the qualified name, like `Flask.run`."""
        candidates = self._functions("name = ?", name.rpartition(".")[2])
        return [function for function in candidates if f".{function.qualname}".endswith(f".{name}")]

    def in_file(self, path: str) -> list[Function]:
        """In line order."""
        return self._functions("path = ?", path)

    def edges(self) -> list[Edge]:
        return find_edges(self._database)

    def outgoing(self, id: str) -> list[Edge]:
        return find_edges(self._database, "source", id)

    def incoming(self, id: str) -> list[Edge]:
        return find_edges(self._database, "target", id)

    def tests_reaching(self, id: str) -> list[str]:
        """The ids of the tests during which it was seen to run, however indirectly."""
        return traces.tests_reaching(self._database, id)

    def record_trace(
        self, calls: Iterable[tuple[str, str]], reached: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        """Add (caller, callee) pairs that were seen to run. Each lasts until either function changes.

        Unknown ids and calls from product code into tests are ignored.
        `reached` gives the functions that ran during each test, and replaces what was known of that.
        """
        pairs = set(calls)
        with transaction(self._database):
            traces.record_calls(self._database, pairs)
            if reached:
                traces.record_reach(self._database, reached)

    @property
    def _database(self) -> sqlite3.Connection:
        if not hasattr(self._per_thread, "database"):
            self._per_thread.database = store.connect(self._repository)
        database: sqlite3.Connection = self._per_thread.database
        return database

    def _functions(self, condition: str, *parameters: str) -> list[Function]:
        return [_function(row) for row in self._database.execute(_FUNCTIONS.format(condition), parameters)]


def _function(row: tuple[Any, ...]) -> Function:
    columns: list[Any] = [*row[:-3], *map(bool, row[-3:])]
    return Function(*columns)
