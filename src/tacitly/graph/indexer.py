"""Fills the database, or updates it for the files that changed and for whatever that changes elsewhere."""

import marshal
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tacitly.graph.analysis.board import Board, Writes
from tacitly.graph.analysis.findings import Findings
from tacitly.graph.analysis.fresh import Exchange, FreshSolver
from tacitly.graph.analysis.interpreter import Interpreter
from tacitly.graph.analysis.repair import RepairSolver
from tacitly.graph.reading import read_file
from tacitly.graph.units import Unit, path_of

_FINDINGS = ("calls", "accesses", "results", "overrides", "ancestors")
# Imports settle first, then inheritance and then constructors, so that most units run only once or twice.
_CLASS_ROUND = 3
_CONSTRUCTOR_ROUND = 13
_FUNCTION_ROUND = 14

Rows = dict[str, list[tuple[Any, ...]]]


class Indexer:
    def __init__(self, root: Path, database: sqlite3.Connection) -> None:
        self._root, self._database = root, database
        self._units: dict[str, Unit] = {}
        self._loaded_paths: set[str] = set()
        self._findings: dict[str, Findings] = {}

    def build(self, paths: list[str], exchange: Exchange = lambda news: []) -> None:
        """Fill empty tables. Where other processes take other files, `exchange` is the way to them."""
        self._read(paths)
        solver = FreshSolver(self._run, self._first_round, exchange)
        solver.solve(self._units)
        self._save(solver)

    def update(self, changed: list[str], removed: list[str]) -> None:
        old = [unit.id for path in changed + removed for unit in self._stored_units(path)]
        for table in ("files", "programs", "functions", "relatives"):
            self._delete(table, "path", changed + removed)
        self._read(changed)
        solver = RepairSolver(
            self._run,
            self._first_round,
            lambda key: self._load("SELECT content FROM cells WHERE key = ?", key),
            lambda unit: self._load_list("SELECT keys FROM writes WHERE unit = ?", unit),
        )
        solver.solve([*self._units, *old])
        self._delete("cells", "key", solver.changed)
        for table in ("writes", *_FINDINGS):
            self._delete(table, "unit", self._findings)
        self._save(solver)

    def _read(self, paths: list[str]) -> None:
        for path in paths:
            reading = read_file(self._root, path)
            self._insert("files", [reading.file])
            self._insert("programs", [(path, reading.program)])
            self._insert("functions", reading.functions)
            self._insert("relatives", reading.relatives)
            self._units.update((unit.id, unit) for unit in reading.units)
        self._loaded_paths.update(paths)

    def _first_round(self, identifier: str) -> int:
        return _first_round(self._unit(identifier))

    def _run(self, identifier: str, board: Board) -> tuple[set[str], Writes]:
        unit = self._unit(identifier)
        if unit is None:
            self._findings[identifier] = Findings()
            return set(), {}
        interpreter = Interpreter(unit, board)
        with suppress(RecursionError):
            interpreter.do_block(unit.body)
        self._findings[identifier] = interpreter.findings
        return interpreter.reads, interpreter.writes

    def _save(self, solver: FreshSolver | RepairSolver) -> None:
        for table, rows in (("cells", solver.cells()), ("writes", solver.writes())):
            self._database.executemany(
                f"INSERT INTO {table} VALUES (?, ?)", ((key, marshal.dumps(content)) for key, content in rows)
            )
        found = [_rows(unit, findings) for name, findings in self._findings.items() if (unit := self._unit(name))]
        for table in _FINDINGS:
            self._insert(table, [row for rows in found for row in rows.get(table, ())])

    def _unit(self, identifier: str) -> Unit | None:
        if identifier not in self._units and (path := path_of(identifier)) not in self._loaded_paths:
            self._loaded_paths.add(path)
            self._units.update((unit.id, unit) for unit in self._stored_units(path))
        return self._units.get(identifier)

    def _stored_units(self, path: str) -> list[Unit]:
        return [Unit(*unit) for unit in self._load_list("SELECT units FROM programs WHERE path = ?", path)]

    def _load(self, query: str, key: str) -> list[Any]:
        return [marshal.loads(content) for (content,) in self._database.execute(query, (key,))]

    def _load_list(self, query: str, key: str) -> list[Any]:
        return [item for part in self._load(query, key) for item in part]

    def _insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        if rows:
            self._database.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _delete(self, table: str, column: str, keys: Iterable[str]) -> None:
        self._database.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(key,) for key in keys])


def _first_round(unit: Unit | None) -> int:
    if unit is None or unit.kind == "module":
        return 0
    if unit.kind == "class":
        return _CLASS_ROUND
    return _CONSTRUCTOR_ROUND if unit.id.endswith(".__init__") else _FUNCTION_ROUND


def _rows(unit: Unit, findings: Findings) -> Rows:
    rows: Rows = {"results": [(unit.id, *pair) for pair in set(findings.results) if pair[0] != pair[1]]}
    if unit.kind == "class":
        rows["overrides"] = [(unit.id, *pair) for pair in findings.overrides]
        rows["ancestors"] = [(unit.id, ancestor) for ancestor in findings.ancestors]
    elif unit.kind == "function":
        calls, accesses = findings.calls.items(), findings.accesses.items()
        rows["calls"] = [(unit.id, target, _joined(lines)) for target, lines in calls if target != unit.id]
        rows["accesses"] = [(unit.id, *access, _joined(lines)) for access, lines in accesses if lines]
    return rows


def _joined(lines: list[int]) -> str:
    return " ".join(map(str, lines))
