"""Updates the database for the files that changed, and for whatever that changes elsewhere."""

import gc
import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tacitly.graph.analysis.findings import Findings
from tacitly.graph.analysis.interpreter import Interpreter
from tacitly.graph.analysis.solver import Board, Solver
from tacitly.graph.reading import read_files
from tacitly.graph.units import Unit, path_of
from tacitly.project.repository import Repository

_FINDINGS = ("calls", "accesses", "results", "overrides", "ancestors")
# Imports and inheritance settle first, and then constructors, so that most functions run only once or twice.
_CONSTRUCTOR_ROUND = 10
_FUNCTION_ROUND = 11

Rows = dict[str, list[tuple[Any, ...]]]


def update(repository: Repository, database: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
    with _without_collector():
        _Indexer(database).update(repository, changed, removed)


class _Indexer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._is_empty = not database.execute("SELECT 1 FROM writes LIMIT 1").fetchone()
        self._programs: dict[str, dict[str, Unit]] = {}
        self._first_rounds: dict[str, int] = {}
        self._findings: dict[str, Rows] = {}

    def update(self, repository: Repository, changed: list[str], removed: list[str]) -> None:
        old = [unit for path in changed + removed for unit in self._program(path)]
        for table in ("files", "programs", "functions", "relatives"):
            self._delete(table, "path", changed + removed)
        self._programs.clear()
        for reading in read_files(repository.root, changed):
            path = reading.file[0]
            self._insert("files", [reading.file])
            self._insert("programs", [(path, reading.units)])
            self._insert("functions", reading.functions)
            self._insert("relatives", reading.relatives)
            self._programs[path] = _by_id(marshal.loads(reading.units))
        new = [unit for program in self._programs.values() for unit in program]
        solver = Solver(
            self._run,
            self._first_round,
            lambda key: self._load("SELECT content FROM cells WHERE key = ?", key),
            lambda unit: self._load("SELECT keys FROM writes WHERE unit = ?", unit) or (),
        )
        solver.solve([*new, *old])
        self._save(solver)

    def _first_round(self, identifier: str) -> int:
        if identifier not in self._first_rounds:
            self._first_rounds[identifier] = _first_round(self._unit(identifier))
        return self._first_rounds[identifier]

    def _run(self, identifier: str, board: Board) -> tuple[set[str], dict[str, set[Any]]]:
        unit = self._unit(identifier)
        if unit is None:
            self._findings[identifier] = {}
            return set(), {}
        interpreter = Interpreter(unit, board)
        with suppress(RecursionError):
            interpreter.do_block(unit.body)
        self._findings[identifier] = _rows(unit, interpreter.findings)
        return interpreter.reads, interpreter.writes

    def _save(self, solver: Solver) -> None:
        self._insert("cells", [(key, marshal.dumps(solver.cells[key])) for key in solver.changed])
        self._insert("writes", [(unit, marshal.dumps(keys)) for unit, keys in solver.writes.items() if keys])
        for table in _FINDINGS:
            self._delete(table, "unit", self._findings)
            self._insert(table, [row for rows in self._findings.values() for row in rows.get(table, ())])

    def _unit(self, identifier: str) -> Unit | None:
        return self._program(path_of(identifier)).get(identifier)

    def _program(self, path: str) -> dict[str, Unit]:
        if path not in self._programs:
            self._programs[path] = _by_id(self._load("SELECT units FROM programs WHERE path = ?", path) or [])
        return self._programs[path]

    def _load(self, query: str, key: str) -> Any:
        row = None if self._is_empty else self._database.execute(query, (key,)).fetchone()
        return marshal.loads(row[0]) if row else None

    def _insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            self._database.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _delete(self, table: str, column: str, keys: Iterable[str]) -> None:
        if self._database.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
            self._database.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(key,) for key in keys])


def _by_id(units: list[tuple[Any, ...]]) -> dict[str, Unit]:
    return {unit[0]: Unit(*unit) for unit in units}


def _first_round(unit: Unit | None) -> int:
    if unit is None or unit.kind != "function":
        return 0
    return _CONSTRUCTOR_ROUND if unit.id.endswith(".__init__") else _FUNCTION_ROUND


def _rows(unit: Unit, findings: Findings) -> Rows:
    rows: Rows = {"results": [(unit.id, *pair) for pair in findings.results if pair[0] != pair[1]]}
    if unit.kind == "class":
        rows["overrides"] = [(unit.id, *pair) for pair in findings.overrides]
        rows["ancestors"] = [(unit.id, ancestor) for ancestor in findings.ancestors]
    elif unit.kind == "function":
        calls, accesses = findings.calls.items(), findings.accesses.items()
        rows["calls"] = [(unit.id, target, _joined(lines)) for target, lines in calls if target != unit.id]
        rows["accesses"] = [(unit.id, *access, _joined(lines)) for access, lines in accesses if lines]
    return rows


def _joined(lines: set[int]) -> str:
    return " ".join(map(str, sorted(lines)))


@contextmanager
def _without_collector() -> Iterator[None]:
    """Indexing makes millions of small containers, which the collector would scan again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
