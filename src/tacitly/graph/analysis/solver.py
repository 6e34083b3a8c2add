"""Runs units in rounds until what they tell each other settles.

Units talk through cells. What a unit writes in one round is visible in the next, so the outcome does not
depend on the order of units. Every cell keeps its history. After an edit, only the units that would have
seen something different in some round run again, and the outcome is exactly that of starting afresh.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

Content = frozenset[Any]
History = dict[int, Content]
"""The rounds in which some content changed, in order, and what it became."""
Cell = tuple[History, dict[str, History], set[str]]
"""The combined history, that of each writer, and the readers."""

LAST_ROUND = 16
"""Bounds how many calls a value is followed through. Later rounds add little but noise."""
_NONE: Content = frozenset()


class Board(dict[str, Content]):
    """The cells as they stand at the start of one round."""

    def __init__(self, cell: Callable[[str], Cell], number: int) -> None:
        self._cell, self._previous = cell, number - 1
        self.memo: dict[Any, Any] = {}

    def __missing__(self, key: str) -> Content:
        content = self[key] = _at(self._cell(key)[0], self._previous)
        return content


Run = Callable[[str, Board], tuple[set[str], dict[str, set[Any]]]]
"""Runs a unit, and gives the keys that it read and what it wrote."""


class Solver:
    def __init__(
        self,
        run: Run,
        first_round: Callable[[str], int],
        stored_cell: Callable[[str], Cell | None],
        stored_writes: Callable[[str], Iterable[str]],
    ) -> None:
        self.cells: dict[str, Cell] = {}
        self.changed: set[str] = set()
        self.writes: dict[str, set[str]] = {}
        """For each unit that ran, the cells that it writes in any round."""
        self._run, self._first_round = run, first_round
        self._stored_cell, self._stored_writes = stored_cell, stored_writes
        self._agenda: dict[int, set[str]] = defaultdict(set)
        self._has_history = False

    def solve(self, units: Iterable[str]) -> None:
        """Bring the cells up to date, given the units that are new, changed or gone."""
        for unit in units:
            self._withdraw_early_writes(unit)
            self._wake([unit], 0)
        for number in range(LAST_ROUND + 1):
            board = Board(self._cell, number)
            touched: set[str] = set()
            for unit in sorted(self._agenda.pop(number, ())):
                reads, writes = self._run(unit, board)
                self._note_reads(unit, reads, number)
                self._note_writes(unit, writes, number, touched)
            for key in touched:
                self._combine(key, number)
            self.changed |= touched

    def _withdraw_early_writes(self, unit: str) -> None:
        """A unit's first round is later than before when a class becomes a function of the same name."""
        for key in self._written_by(unit):
            writers = self._cell(key)[1]
            if min(writers.get(unit) or [LAST_ROUND]) < self._first_round(unit):
                del writers[unit]
                self._combine(key, 0)
                self.changed.add(key)

    def _written_by(self, unit: str) -> set[str]:
        if unit not in self.writes:
            self.writes[unit] = set(self._stored_writes(unit))
        return self.writes[unit]

    def _cell(self, key: str) -> Cell:
        cell = self.cells.get(key)
        if cell is None:
            cell = self._stored_cell(key)
            self._has_history |= cell is not None
            cell = self.cells[key] = cell or ({}, {}, set())
        return cell

    def _wake(self, units: Iterable[str], number: int) -> None:
        for unit in units:
            self._agenda[max(number, self._first_round(unit))].add(unit)

    def _note_reads(self, unit: str, keys: set[str], number: int) -> None:
        for key in keys:
            history, _, readers = self.cells[key]
            if unit not in readers:
                readers.add(unit)
                self.changed.add(key)
            if self._has_history:
                for later in history:
                    if later >= number:
                        self._agenda[later + 1].add(unit)

    def _note_writes(self, unit: str, writes: dict[str, set[Any]], number: int, touched: set[str]) -> None:
        keys = self._written_by(unit)
        keys.update(writes)
        for key in keys:
            writers = self._cell(key)[1]
            history = writers.get(unit, {})
            content = writes.get(key, _NONE)
            for later in history:
                if later > number:
                    self._agenda[later].add(unit)
            if content != _at(history, number):
                writers[unit] = dict(sorted({**history, number: frozenset(content)}.items()))
                touched.add(key)

    def _combine(self, key: str, number: int) -> None:
        history, writers, readers = self.cells[key]
        before = dict(history)
        rounds = {number}
        if self._has_history:
            rounds.update(later for own in writers.values() for later in own if later > number)
            for later in before:
                if later >= number:
                    del history[later]
        for later in sorted(rounds):
            parts = [_at(own, later) for own in writers.values()]
            content = parts[0] if len(parts) == 1 else _NONE.union(*parts)
            if content != _at(history, later):
                history[later] = content
        if history != before:
            self._wake(readers, number + 1)


def _at(history: History, number: int) -> Content:
    for changed in reversed(history):
        if changed <= number:
            return history[changed]
    return _NONE
