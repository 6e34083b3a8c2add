"""Runs units from nothing until what they tell each other settles, and logs what a later repair needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tacitly.graph.analysis.board import (
    LAST_ROUND,
    NO_CONTENT,
    Board,
    Content,
    Contribution,
    Run,
    StoredCell,
    Writes,
    union,
)

News = dict[str, tuple[Any, ...]]
"""All that one solver's units now write to each cell that changed in a round."""
Exchange = Callable[[News], list[News]]
"""Gives this solver's news to those that run the other units, and waits for theirs, always in one order."""


class FreshSolver:
    def __init__(self, run: Run, first_round: Callable[[str], int], exchange: Exchange) -> None:
        self._run, self._first_round, self._exchange = run, first_round, exchange
        self._latest: dict[str, Writes] = {}
        self._writers: dict[str, dict[str, Content]] = defaultdict(dict)
        self._published: Writes = {}
        self._elsewhere: dict[int, News] = defaultdict(dict)
        self._log: dict[str, list[Contribution]] = defaultdict(list)
        self._readers: dict[str, set[str]] = defaultdict(set)

    def solve(self, units: Iterable[str]) -> None:
        agenda: dict[int, set[str]] = defaultdict(set)
        for unit in units:
            agenda[self._first_round(unit)].add(unit)
        board, readers = Board(self._content), self._readers
        for number in range(LAST_ROUND + 1):
            touched: set[str] = set()
            # In order, so that a file's units follow each other while what they read is in the processor's cache.
            for unit in sorted(agenda.pop(number, ())):
                reads, writes = self._run(unit, board)
                for key in reads:
                    readers[key].add(unit)
                if writes != self._latest.get(unit):
                    self._note_writes(unit, writes, number, touched)
            if number < LAST_ROUND:
                for key in board.refresh(self._share(touched)):
                    agenda[number + 1] |= readers[key]

    def cells(self) -> Iterator[tuple[str, StoredCell]]:
        """This solver's part of each."""
        for key in self._log.keys() | self._readers.keys():
            yield key, (self._log.get(key, []), list(self._readers.get(key, ())))

    def writes(self) -> Iterator[tuple[str, list[str]]]:
        """The cells that each unit writes in any round."""
        keys = defaultdict(list)
        for key, writers in self._writers.items():
            for unit in writers:
                keys[unit].append(key)
        yield from keys.items()

    def _note_writes(self, unit: str, writes: Writes, number: int, touched: set[str]) -> None:
        before = self._latest.get(unit, {})
        self._latest[unit] = writes
        withdrawn = [(key, NO_CONTENT) for key in before if key not in writes]
        for key, content in (*writes.items(), *withdrawn):
            if content != before.get(key):
                self._writers[key][unit] = content
                self._log[key].append((unit, number, tuple(content)))
                touched.add(key)

    def _share(self, touched: set[str]) -> set[str]:
        """Publish a round's writes. Gives the cells that any solver touched."""
        own = {key: union(list(self._writers[key].values())) for key in touched}
        self._published |= own
        for solver, news in enumerate(self._exchange({key: tuple(content) for key, content in own.items()})):
            self._elsewhere[solver] |= news
            touched.update(news)
        return touched

    def _content(self, key: str) -> Content:
        content = self._published.get(key, NO_CONTENT)
        for news in self._elsewhere.values():
            if key in news:
                content = content.union(news[key])
        return content
