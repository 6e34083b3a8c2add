"""Carries lessons along the graph, merges those that agree and settles those that conflict."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Protocol

from tacitly.graph import Function, Graph
from tacitly.lessons.lesson import Lesson, combined_confidence, pooled_sources
from tacitly.lessons.merges import MERGED
from tacitly.project.digest import digest

_MAX_NEIGHBOURS = 10
_MAX_COPIES = 12
_RELATIONS = {
    # kind, and whether the edge leaves the function: rank and wording
    ("data", False): (0, "reads {via} from {origin}"),
    ("data", True): (1, "produces {via} for {origin}"),
    ("call", False): (2, "calls {origin}"),
    ("sibling", False): (3, "is a sibling of {origin} ({via})"),
    ("sibling", True): (3, "is a sibling of {origin} ({via})"),
    ("call", True): (4, "is called by {origin}"),
}


@dataclass(frozen=True)
class Offer:
    """A lesson that might matter to a neighbour."""

    lesson: Lesson
    neighbour: Function
    relation: str

    @property
    def is_named(self) -> bool:
        return self.neighbour.id in self.lesson.related


@dataclass(frozen=True)
class Ruling:
    """On two lessons, by their root ids."""

    relation: Literal["same", "conflict"]
    kept: str
    dropped: str


class Judge(Protocol):
    async def triggers(self, offers: list[Offer]) -> list[str | None]:
        """For each offer, the trigger as the neighbour would meet it, or None where it is not relevant."""
        ...

    async def rulings(self, groups: list[list[Lesson]]) -> list[Ruling]: ...


class RuleJudge:
    """Without a model: a lesson goes to the functions that it names, and equal texts are one lesson."""

    async def triggers(self, offers: list[Offer]) -> list[str | None]:
        return [f"In `{offer.neighbour.qualname}` or code like it" if offer.is_named else None for offer in offers]

    async def rulings(self, groups: list[list[Lesson]]) -> list[Ruling]:
        return [
            Ruling("same", first.root, second.root)
            for group in groups
            for index, first in enumerate(group)
            for second in group[index + 1 :]
            if first.content.casefold().split() == second.content.casefold().split()
        ]


def neighbours(graph: Graph, function: Function) -> list[tuple[Function, str]]:
    """Product functions one edge away in either direction, likeliest to share a contract first."""
    ends = [(edge, edge.target, True) for edge in graph.outgoing(function.id)]
    ends += [(edge, edge.source, False) for edge in graph.incoming(function.id)]
    found: dict[str, tuple[Function, str]] = {}
    for edge, end, leaves in sorted(ends, key=lambda item: (_RELATIONS[item[0].kind, item[2]][0], item[1])):
        other = graph.function(end)
        if other and not other.is_test and end != function.id:
            wording = _RELATIONS[edge.kind, leaves][1].format(via=edge.via, origin=function.qualname)
            found[end] = other, f"{found[end][1]}; {wording}" if end in found else wording
    # Whoever writes a stub needs its neighbours' rules most.
    ranked = sorted(found.values(), key=lambda pair: (not pair[0].is_stub, -min(pair[1].count(";"), 1)))
    return [(other, "; ".join(wording.split("; ")[:3])) for other, wording in ranked]


async def propagate(lessons: list[Lesson], graph: Graph, judge: Judge, depth: int) -> list[Lesson]:
    """The copies that neighbours get, hop by hop, until none is accepted or `depth` is reached."""
    offered = {(lesson.id, lesson.anchor) for lesson in lessons}
    copies: dict[str, list[Lesson]] = defaultdict(list)
    frontier = [(lesson, lesson.anchor) for lesson in lessons]

    @cache
    def around(name: str) -> list[tuple[Function, str]]:
        function = graph.function(name)
        return neighbours(graph, function) if function else []

    for _ in range(depth):
        offers = []
        for lesson, reached in frontier:
            for neighbour, relation in _candidates(graph, lesson, reached, around(reached)):
                if (lesson.id, neighbour.id) not in offered and len(copies[lesson.id]) < _MAX_COPIES:
                    offered.add((lesson.id, neighbour.id))
                    offers.append(Offer(lesson, neighbour, relation))
        frontier = []
        for offer, trigger in zip(offers, await judge.triggers(offers), strict=True):
            if trigger:
                copies[offer.lesson.id].append(_copy(offer, trigger))
                frontier.append((offer.lesson, offer.neighbour.id))
    return [copy for group in copies.values() for copy in group]


def _candidates(
    graph: Graph, lesson: Lesson, reached: str, around: list[tuple[Function, str]]
) -> list[tuple[Function, str]]:
    relations = {other.id: relation for other, relation in around}
    named = [(other, relations.get(other.id, "")) for other in map(graph.function, lesson.related) if other]
    return [*named, *around[: _MAX_NEIGHBOURS if reached == lesson.anchor else _MAX_NEIGHBOURS // 2]]


def _copy(offer: Offer, trigger: str) -> Lesson:
    lesson, neighbour = offer.lesson, offer.neighbour
    return replace(
        lesson,
        id=digest(lesson.id, neighbour.id),
        anchor=neighbour.id,
        trigger=trigger,
        propagated_from=lesson.id,
        related=[lesson.anchor],
        fingerprints={neighbour.id: neighbour.fingerprint},
    )


async def settle(new: list[Lesson], old: list[Lesson], judge: Judge, edited: Collection[str] = ()) -> list[Lesson]:
    """`new` and `old` after merging and adjudication on each function that has a new lesson.

    `edited` holds the roots of the learned lessons in which a person may have had a hand.
    """
    current = {lesson.id: lesson for lesson in [*old, *new]}
    nodes: dict[str, dict[str, str]] = {lesson.anchor: {} for lesson in new}
    for lesson in current.values():
        if lesson.status == "active" and lesson.anchor in nodes:
            nodes[lesson.anchor][lesson.root] = lesson.id
    # The same lessons often meet on many functions; they are compared once.
    groups: list[dict[str, str]] = []
    for node in sorted(nodes.values(), key=len, reverse=True):
        if len(node) > 1 and not any(node.keys() <= group.keys() for group in groups):
            groups.append(node)
    for ruling in await judge.rulings([[current[name] for name in group.values()] for group in groups]):
        for node in nodes.values():
            if ruling.kept != ruling.dropped and ruling.kept in node and ruling.dropped in node:
                kept, dropped = _apply(ruling, current[node[ruling.kept]], current[node[ruling.dropped]], edited)
                current.update({kept.id: kept, dropped.id: dropped})
                if dropped.status == "retired":
                    del node[dropped.root]
    return list(current.values())


def _apply(ruling: Ruling, kept: Lesson, dropped: Lesson, edited: Collection[str]) -> tuple[Lesson, Lesson]:
    if dropped.origin == "person" or dropped.root in edited:  # learning never undoes what a person wrote
        if kept.origin == "person" or kept.root in edited:
            return kept, dropped
        kept, dropped = dropped, kept
    if ruling.relation == "conflict":
        return kept, replace(dropped, status="retired", reason=f"contradicted by {kept.id}")
    sources = pooled_sources(kept, dropped)
    evidence = kept.evidence if dropped.evidence in kept.evidence else f"{kept.evidence}\n{dropped.evidence}"
    merged = replace(kept, sources=sources, confidence=combined_confidence(sources), evidence=evidence.strip())
    return merged, replace(dropped, status="retired", reason=f"{MERGED} {kept.id}")
