"""Whether the code that a lesson is about is still what it was, wherever it is now."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tacitly.graph.outlines import Outlines
from tacitly.lessons.index import LessonIndex
from tacitly.project.repository import Repository

if TYPE_CHECKING:
    from tacitly.graph import Graph

Moves = dict[tuple[str, str], tuple[str, str]]
"""From an id and its fingerprint to those of the same code after a rename or a move."""


class Freshness:
    """Reads each file once, until `forget`."""

    def __init__(self, repository: Repository, index: LessonIndex | None = None) -> None:
        self.index = index or LessonIndex(repository)
        self.outlines = Outlines(repository)

    def forget(self) -> None:
        self.outlines.forget()
        vars(self).pop("moves", None)
        vars(self).pop("_places", None)

    @cached_property
    def moves(self) -> Moves:
        """Those found so far. One counts only while the code is still as it says."""
        return {row[:2]: row[2:] for row in self.index.database.execute("SELECT * FROM moves")}

    @cached_property
    def _places(self) -> dict[str, list[str]]:
        places: dict[str, list[str]] = {}
        for (old, _), (new, _) in self.moves.items():
            if old != new:
                places.setdefault(old, []).append(new)
        return places

    def record(self, moves: Moves) -> None:
        self.index.database.executemany("REPLACE INTO moves VALUES (?, ?, ?, ?)", [old + moves[old] for old in moves])
        self.moves.update(moves)
        vars(self).pop("_places", None)

    def follow(self, graph: "Graph") -> None:
        """Find the functions that were renamed or moved, anywhere."""
        from tacitly.lessons.moves import follow_everywhere

        follow_everywhere(self, graph)

    def follow_in(self, paths: list[str]) -> None:
        """Find those that were renamed in these files, or moved into them."""
        from tacitly.lessons.moves import follow_in

        follow_in(self, paths)

    def current_id(self, id: str) -> str:
        if id not in self._places or self.outlines.span(id):
            return id
        return next(filter(self.outlines.span, self._places[id]), id)

    def former_ids(self, ids: set[str]) -> set[str]:
        return {old for (old, _), (new, _) in self.moves.items() if new in ids and self.current_id(old) == new}

    def changed(self, fingerprints: Mapping[str, str]) -> list[str]:
        """The ids that are gone, or whose syntax differs in more than renames and moves."""
        return [id for id, syntax in fingerprints.items() if not self._is_same(id, syntax)]

    def fingerprints(self, functions: Iterable[str]) -> dict[str, str]:
        """Of these functions as they are now, and of the constants that they read."""
        from tacitly.graph.constants import constants_read

        functions = list(functions)
        constants = [constant for function in functions for constant in constants_read(self.outlines, function)]
        return {span.id: span.fingerprint for span in map(self.outlines.span, [*functions, *constants]) if span}

    def _is_same(self, id: str, syntax: str) -> bool:
        span = self.outlines.span(id)
        if span and span.fingerprint == syntax:
            return True
        new_id, new_syntax = self.moves.get((id, syntax), (id, syntax))
        return (span := self.outlines.span(new_id)) is not None and span.fingerprint == new_syntax
