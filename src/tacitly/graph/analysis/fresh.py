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
)

News = dict[str, tuple[Any, ...]]
"""All that one solver's units now write to each cell that changed in a round."""
Exchange = Callable[[News], list[News]]
"""Gives this solver's news to those that run the other units, and waits for theirs, always in one order."""


class FreshSolver:
    def __init__(self, run: Run, first_round: Callable[[str], int], exchange: Exchange) -> None:
        self._run, self._first_round, self._exchange = run, first_round, exchange
        self._latest: dict[str, dict[str, tuple[Any, ...]]] = {}
        """What each unit last wrote to each cell."""
        self._log: dict[str, list[Contribution]] = defaultdict(list)
        self._news: dict[int, News] = defaultdict(dict)
        """The latest from each solver, this one included."""
        self._readers: dict[str, list[str]] = defaultdict(list)
        """With repeats: lists are smaller and quicker than sets."""

    def solve(self, units: Iterable[str]) -> None:
        agenda: dict[int, set[str]] = defaultdict(set)
        for unit in units:
            agenda[self._first_round(unit)].add(unit)
        board, readers = Board(self._content), self._readers
        for number in range(LAST_ROUND + 1):
            touched: set[str] = set()
            # In order, so that a file's units run while what they all read is in the processor's cache.
            for unit in sorted(agenda.pop(number, ())):
                reads, writes = self._run(unit, board)
                for key in reads:
                    readers[key].append(unit)
                self._note_writes(unit, writes, number, touched)
            if number < LAST_ROUND:
                for key in board.refresh(self._publish(touched)):
                    agenda[number + 1].update(readers[key])

    def cells(self) -> Iterator[tuple[str, StoredCell]]:
        """This solver's part of each."""
        for key, log in self._log.items():
            yield key, (log, list(set(self._readers.get(key, ()))))
        for key, readers in self._readers.items():
            if key not in self._log:
                yield key, ([], list(set(readers)))

    def writes(self) -> Iterator[tuple[str, list[str]]]:
        """The cells that each unit writes in any round."""
        return ((unit, list(writes)) for unit, writes in self._latest.items() if writes)

    def _note_writes(self, unit: str, writes: Writes, number: int, touched: set[str]) -> None:
        latest = self._latest.setdefault(unit, {})
        withdrawn = [(key, NO_CONTENT) for key in latest if key not in writes]
        for key, content in (*writes.items(), *withdrawn):
            before = latest.get(key, ())
            if len(before) != len(content) or not content.issuperset(before):
                latest[key] = tuple(content)
                self._log[key].append((unit, number, latest[key]))
                touched.add(key)

    def _publish(self, touched: set[str]) -> set[str]:
        """Make a round's writes visible. Gives the cells that any solver touched."""
        own = {key: _current(self._log[key]) for key in touched}
        for solver, news in enumerate([own, *self._exchange(own)]):
            self._news[solver] |= news
            touched.update(news)
        return touched

    def _content(self, key: str) -> Content:
        content = NO_CONTENT
        for news in self._news.values():
            if key in news:
                content = content.union(news[key])
        return content


def _current(log: list[Contribution]) -> tuple[Any, ...]:
    if len(log) == 1:
        return log[0][2]
    latest = {unit: content for unit, _, content in log}
    return tuple(set().union(*latest.values()))
