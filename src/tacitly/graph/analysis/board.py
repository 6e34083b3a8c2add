"""How units talk: through cells, in rounds.

What a unit writes in one round is visible in the next, so the outcome depends neither on the order of units
nor on which process runs them.
"""

from collections.abc import Callable
from typing import Any

Content = frozenset[Any]
Writes = dict[str, Content]
Contribution = tuple[str, int, tuple[Any, ...]]
"""A unit, and what it writes to one cell from some round on. Not a set, because `marshal` would sort that."""
StoredCell = tuple[list[Contribution], list[str]]
"""Every contribution to a cell, each unit's in the order of rounds, and the cell's readers."""

LAST_ROUND = 19
"""Bounds how many calls a value is followed through. Later rounds add little but noise."""
NO_CONTENT: Content = frozenset()


class Board(dict[str, Content]):
    """The cells as they stand at the start of a round."""

    def __init__(self, content: Callable[[str], Content]) -> None:
        self._content = content
        self.memo: dict[Any, tuple[Any, tuple[str, ...]]] = {}
        """The answers to lookups, and the cells that each was read from."""

    def __missing__(self, key: str) -> Content:
        content = self[key] = self._content(key)
        return content

    def refresh(self, keys: set[str]) -> set[str]:
        """Fetch again those of `keys` that were read. Gives the ones that changed."""
        changed = set()
        for key in keys & self.keys():
            if (content := self._content(key)) != self[key]:
                self[key] = content
                changed.add(key)
        if changed:
            self.memo = {lookup: known for lookup, known in self.memo.items() if changed.isdisjoint(known[1])}
        return changed


Run = Callable[[str, Board], tuple[set[str], Writes]]
"""Runs a unit, and gives the keys that it read and what it wrote."""
