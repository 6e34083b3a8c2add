"""Edges, put together from what each function was found to do."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from tacitly.graph.model import Edge
from tacitly.graph.sharing import Access, Lookup, flows
from tacitly.graph.units import is_in_test, qualname_of

_FAMILY_NEIGHBOURS = 4
"""Each override is linked to its base and to this many of the overrides after it."""


Row = tuple[str, str, str, str, str, str]
"""Source, target, kind, via and the lines at each end."""


def find_edges(database: sqlite3.Connection, end: str = "", function: str = "") -> list[Edge]:
    """All edges, or those whose `end` ("source" or "target") is `function`."""
    with database:
        # One snapshot for all the queries, even if another process refreshes the graph meanwhile.
        database.execute("BEGIN")
        finder = _Finder(database, end, function)
        static, traced = list(finder.static()), list(finder.select("SELECT source, target FROM traced"))
    lines: dict[tuple[str, ...], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for source, target, kind, via, source_lines, target_lines in static:
        if source == target or (end and function != (source if end == "source" else target)):
            continue
        if is_in_test(target) and not is_in_test(source):
            continue
        own, other = lines[source, target, kind, via]
        own.update(map(int, source_lines.split()))
        other.update(map(int, target_lines.split()))
    edges = [
        Edge(source, target, kind, "static", via, tuple(sorted(own)), tuple(sorted(other)))
        for (source, target, kind, via), (own, other) in lines.items()
    ]
    for source, target in traced:
        if (source, target, "call", "") not in lines:
            edges.append(Edge(source, target, "call", "traced", "", (), ()))
    return sorted(edges, key=lambda edge: (edge.source, edge.target, edge.kind, edge.via))


class _Finder:
    def __init__(self, database: sqlite3.Connection, end: str, function: str) -> None:
        self._database, self._end, self._function = database, end, function

    def static(self) -> Iterator[Row]:
        """May hold repeats, and edges of other functions."""
        yield from self.select("SELECT unit AS source, target, 'call', '', lines, '' FROM calls")
        yield from self.select(
            "SELECT source, target, 'data', 'result', CAST(consumer.line AS TEXT), producer.return_lines "
            "FROM results JOIN functions consumer ON consumer.id = source "
            "JOIN functions producer ON producer.id = target "
            "WHERE producer.return_lines != '' AND producer.name NOT GLOB '__*__'"
        )
        yield from self._shared_state()
        yield from self.select("SELECT source, target, 'sibling', via, '', '' FROM relatives")
        yield from self._overrides()

    def select(self, query: str) -> sqlite3.Cursor:
        if not self._end:
            return self._database.execute(query)
        return self._database.execute(f"SELECT * FROM ({query}) WHERE {self._end} = ?", (self._function,))

    def _grouped(self, query: str, restriction: str) -> Iterator[tuple[str, list[Any]]]:
        """Rows by their first column. The `restriction` keeps the groups that the function is in."""
        query = f"{query} {restriction if self._end else ''} ORDER BY 1, 2, 3"
        rows = self._database.execute(query, {"id": self._function, "writes": self._end == "target"})
        return ((key, [row[1:] for row in group]) for key, group in groupby(rows, itemgetter(0)))

    def _lookup(self, query: str) -> Lookup:
        return cache(lambda key: {row[0] for row in self._database.execute(query, (key,))})

    def _shared_state(self) -> Iterator[Row]:
        ancestors = self._lookup("SELECT ancestor FROM ancestors WHERE unit = ?")
        callers = self._lookup("SELECT unit FROM calls WHERE target = ?")
        for slot, rows in self._grouped(
            "SELECT slot, unit, holder, role, lines FROM accesses",
            "WHERE slot IN (SELECT slot FROM accesses WHERE unit = :id AND (role != 'read') = :writes)",
        ):
            accesses = [
                Access(*row) for row in rows if row[2] != "read" or self._end != "source" or row[0] == self._function
            ]
            for reader, writer, via in flows(slot, accesses, ancestors, callers):
                yield reader.function, writer.function, "data", via, reader.lines, writer.lines

    def _overrides(self) -> Iterator[Row]:
        for base, rows in self._grouped(
            "SELECT base, is_test, method "
            "FROM (SELECT base, method FROM overrides JOIN functions ON id = base) "
            "JOIN functions ON id = method",
            "WHERE base IN (SELECT base FROM overrides WHERE method = :id UNION SELECT :id)",
        ):
            via = f"overrides {qualname_of(base)}"
            for index, (is_test, method) in enumerate(rows):
                following = rows[index + 1 : index + 1 + _FAMILY_NEIGHBOURS]
                for other in [base, *(row[1] for row in following if row[0] == is_test)]:
                    yield method, other, "sibling", via, "", ""
