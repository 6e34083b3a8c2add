"""Brings stored cells up to date after an edit.

Every cell keeps its history. Only the units that would have seen something different in some round run
again, and the outcome is exactly that of starting afresh.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tacitly.graph.analysis.board import LAST_ROUND, NO_CONTENT, Board, Content, Run, StoredCell, Writes

History = dict[int, Content]
"""The rounds in which some content changed, in order, and what it became."""
Cell = tuple[History, dict[str, History], set[str]]
"""The combined history, that of each writer, and the readers."""


class RepairSolver:
    def __init__(
        self,
        run: Run,
        first_round: Callable[[str], int],
        stored_cell: Callable[[str], Iterable[StoredCell]],
        stored_writes: Callable[[str], Iterable[str]],
    ) -> None:
        self._cells: dict[str, Cell] = {}
        self.changed: set[str] = set()
        self._writes: dict[str, set[str]] = {}
        self._run, self._first_round = run, first_round
        self._stored_cell, self._stored_writes = stored_cell, stored_writes
        self._agenda: dict[int, set[str]] = defaultdict(set)

    def solve(self, units: Iterable[str]) -> None:
        """Bring the cells up to date, given the units that are new, changed or gone."""
        for unit in units:
            self._withdraw_early_writes(unit)
            self._wake([unit], 0)
        for number in range(LAST_ROUND + 1):
            board = Board(partial(self._content, number - 1))
            touched: set[str] = set()
            for unit in sorted(self._agenda.pop(number, ())):
                reads, writes = self._run(unit, board)
                self._note_reads(unit, reads, number)
                self._note_writes(unit, writes, number, touched)
            for key in touched:
                self._combine(key, number)
            self.changed |= touched

    def cells(self) -> Iterator[tuple[str, StoredCell]]:
        """Those that changed."""
        for key in self.changed:
            _, writers, readers = self._cells[key]
            log = [(unit, number, tuple(content)) for unit, own in writers.items() for number, content in own.items()]
            yield key, (log, list(readers))

    def writes(self) -> Iterator[tuple[str, list[str]]]:
        """For each unit that ran, the cells that it writes in any round."""
        return ((unit, list(keys)) for unit, keys in self._writes.items() if keys)

    def _withdraw_early_writes(self, unit: str) -> None:
        """A unit's first round is later than before when a class becomes a function of the same name."""
        for key in self._written_by(unit):
            writers = self._cell(key)[1]
            if min(writers.get(unit) or [LAST_ROUND]) < self._first_round(unit):
                del writers[unit]
                self._combine(key, 0)
                self.changed.add(key)

    def _written_by(self, unit: str) -> set[str]:
        if unit not in self._writes:
            self._writes[unit] = set(self._stored_writes(unit))
        return self._writes[unit]

    def _cell(self, key: str) -> Cell:
        if key not in self._cells:
            writers: dict[str, History] = {}
            readers: set[str] = set()
            for log, stored_readers in self._stored_cell(key):
                readers.update(stored_readers)
                for unit, number, content in log:
                    writers.setdefault(unit, {})[number] = frozenset(content)
            self._cells[key] = _combined(writers), writers, readers
        return self._cells[key]

    def _content(self, number: int, key: str) -> Content:
        return _at(self._cell(key)[0], number)

    def _wake(self, units: Iterable[str], number: int) -> None:
        for unit in units:
            self._agenda[max(number, self._first_round(unit))].add(unit)

    def _note_reads(self, unit: str, keys: set[str], number: int) -> None:
        for key in keys:
            history, _, readers = self._cells[key]
            if unit not in readers:
                readers.add(unit)
                self.changed.add(key)
            for later in history:
                if later >= number:
                    self._agenda[later + 1].add(unit)

    def _note_writes(self, unit: str, writes: Writes, number: int, touched: set[str]) -> None:
        keys = self._written_by(unit)
        keys.update(writes)
        for key in keys:
            writers = self._cell(key)[1]
            history = writers.get(unit, {})
            content = writes.get(key, NO_CONTENT)
            for later in history:
                if later > number:
                    self._agenda[later].add(unit)
            if content != _at(history, number):
                writers[unit] = dict(sorted({**history, number: content}.items()))
                touched.add(key)

    def _combine(self, key: str, number: int) -> None:
        history, writers, readers = self._cells[key]
        if (combined := _combined(writers)) != history:
            self._cells[key] = combined, writers, readers
            self._wake(readers, number + 1)


def _combined(writers: dict[str, History]) -> History:
    history: History = {}
    for number in sorted(set().union(*writers.values())):
        content = NO_CONTENT.union(*[_at(own, number) for own in writers.values()])
        if content != _at(history, number):
            history[number] = content
    return history


def _at(history: History, number: int) -> Content:
    for changed in reversed(history):
        if changed <= number:
            return history[changed]
    return NO_CONTENT
