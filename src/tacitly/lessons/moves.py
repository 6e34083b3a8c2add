"""Finds where the functions and constants that lessons mention went, when they are no longer at their ids."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from tacitly.graph.outlines import Outlines, Span
from tacitly.graph.units import path_of, qualname_of
from tacitly.lessons.freshness import Freshness, Moves

if TYPE_CHECKING:
    from tacitly.graph import Graph

_RECENT_FILES = 12
_ACCESSOR_OR_NUMBER = re.compile(r"(\.setter|\.deleter)?(#\d+)?$")


def follow_everywhere(freshness: Freshness, graph: "Graph") -> None:
    index, outlines = freshness.index, freshness.outlines
    state = f"{graph.state} {index.state}"
    if index.mark("followed") == state:
        return
    now = graph.fingerprints()
    everything = index.database.execute("SELECT id, fingerprint FROM mentions")
    differing = list(dict.fromkeys((id, syntax) for id, syntax in everything if now.get(id) != syntax))
    if lost := [(id, syntax) for id, syntax in differing if not outlines.span(id)]:
        wanted = {(qualname_of(id), syntax) for id, syntax in lost}
        homes = [path_of(id) for id, syntax in now.items() if (qualname_of(id), syntax) in wanted]
        _follow(freshness, lost, [*homes, *graph.latest_files(_RECENT_FILES)], differing)
    index.set_mark("followed", state)


def follow_in(freshness: Freshness, paths: list[str]) -> None:
    index, outlines = freshness.index, freshness.outlines
    here = [span.fingerprint for path in paths for span in outlines.spans(path).values()]
    mentioned = {row[1:] for row in [*index.mentions("path", paths), *index.mentions("fingerprint", here)]}
    _follow(freshness, [(id, syntax) for id, syntax in mentioned if not outlines.span(id)], paths, mentioned)


def renames(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From pairs of ids, the names of functions and classes that differ between them."""
    found: dict[str, str] = {}
    for pair in pairs:
        before, after = (_names(id)[::-1] for id in pair)
        if len(before) == len(after):
            found |= {old: new for old, new in zip(before, after, strict=True) if old != new}
    return found


def _follow(
    freshness: Freshness, lost: list[tuple[str, str]], paths: list[str], others: Iterable[tuple[str, str]]
) -> None:
    """`others` may differ from what they were only by using the new names."""
    outlines = freshness.outlines
    moves: Moves = {}
    paths = list(dict.fromkeys(paths))

    @cache
    def untaken(path: str) -> dict[str, Span]:
        """By qualified name. A twin that has lessons of its own was there before."""
        mentioned = freshness.index.mentions("path", [path])
        taken = {id for _, id, syntax in mentioned if not freshness.changed({id: syntax})}
        return {qualname_of(id): span for id, span in outlines.spans(path).items() if id not in taken}

    undo = renames((new, old) for (old, _), (new, _) in freshness.moves.items() if freshness.current_id(old) == new)
    # What was renamed may itself use a name that is found to be new only in the first round.
    for _ in range(2):
        for id, syntax in lost:
            if freshness.changed({id: syntax}) and (id, syntax) not in moves:
                places = [untaken(path) for path in dict.fromkeys([path_of(id), *paths])]
                if new := _successor(outlines, id, syntax, places, undo):
                    moves[id, syntax] = new
                    undo |= renames([(new[0], id)])
        if not moves:
            break
    for id, syntax in others if undo else ():
        span = outlines.span(id)
        if span and freshness.changed({id: syntax}) and _syntax(outlines, id, undo) == syntax:
            moves[id, syntax] = id, span.fingerprint
    freshness.record(moves)


def _successor(
    outlines: Outlines, id: str, syntax: str, places: list[dict[str, Span]], undo: dict[str, str]
) -> tuple[str, str] | None:
    """The one definition that is the same code. Those of the same name come first, which settles a moved folder."""
    qualname, name = qualname_of(id), _names(id)[-1]

    def is_same(span: Span) -> bool:
        return span.fingerprint == syntax or _syntax(outlines, span.id, undo | {_names(span.id)[-1]: name}) == syntax

    found = [place[qualname] for place in places if qualname in place and is_same(place[qualname])]
    found = found or [span for place in places for span in place.values() if is_same(span)]
    return (found[0].id, found[0].fingerprint) if len(found) == 1 else None


def _syntax(outlines: Outlines, id: str, undo: dict[str, str]) -> str:
    from tacitly.graph.syntax.fingerprint import fingerprint

    return fingerprint(*outlines.definitions(path_of(id))[id].nodes, renames=undo)


def _names(id: str) -> list[str]:
    return _ACCESSOR_OR_NUMBER.sub("", qualname_of(id), count=1).split(".")
