"""Questions about the graph."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from tacitly.graph import store, traces
from tacitly.graph.edges import find_edges
from tacitly.graph.model import Edge, Function
from tacitly.project.database import transaction
from tacitly.project.repository import Repository
from tacitly.project.stamps import checksum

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
        graph.refresh()
        return graph

    def refresh(self, most_files: float = float("inf")) -> bool:
        """False, with nothing done, where more than `most_files` would have to be indexed."""
        problems = store.refresh(self._repository, self._database, most_files)
        self.problems = problems or []
        return problems is not None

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

    def of_classes(self, names: Iterable[str]) -> list[Function]:
        """The product's methods of the top-level classes with these names."""
        members = "json_each(?) CROSS JOIN functions AS f WHERE f.qualname BETWEEN value || '.' AND value || '/'"
        owner = f"rowid IN (SELECT f.rowid FROM {members})"
        return self._functions(f"{owner} AND NOT is_nested AND NOT is_test", json.dumps(list(names)))

    def in_file(self, path: str) -> list[Function]:
        """In line order."""
        return self._functions("path = ?", path)

    def fingerprints(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT id, fingerprint FROM functions"))

    def checksums(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT path, checksum FROM files"))

    def files_called(self, name: str) -> list[str]:
        query = "SELECT path FROM files WHERE path = ?1 OR substr(path, -length(?1) - 1) = '/' || ?1"
        return [path for (path,) in self._database.execute(query, (name,))]

    def latest_files(self, count: int) -> list[str]:
        """Those that were changed last. A stamp starts with the time, and is empty for a very fresh file."""
        query = "SELECT path FROM files ORDER BY stamp != '', CAST(stamp AS INTEGER) DESC LIMIT ?"
        return [path for (path,) in self._database.execute(query, (count,))]

    @property
    def is_built(self) -> bool:
        """False where a graph that was not loaded has never been refreshed."""
        return bool(store.stored_version(self._database))

    @property
    def state(self) -> str:
        """Changes whenever the indexed files do."""
        (files,) = self._database.execute("SELECT group_concat(path || checksum) FROM files").fetchone()
        return checksum(ascii(files).encode())

    def callers(self, id: str) -> list[str]:
        """Quicker than `incoming`."""
        query = "SELECT unit FROM calls WHERE target = ?1 UNION SELECT source FROM traced WHERE target = ?1"
        return [caller for (caller,) in self._database.execute(query, (id,))]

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
        try:
            return [_function(row) for row in self._database.execute(_FUNCTIONS.format(condition), parameters)]
        except UnicodeEncodeError:  # a file whose name is not UTF-8 is never indexed
            return []


def _function(row: tuple[Any, ...]) -> Function:
    columns: list[Any] = [*row[:-3], *map(bool, row[-3:])]
    return Function(*columns)
