"""The functions that the page knows, the edges between them, and those that most need a lesson."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from tacitly.graph import Edge, Function
from tacitly.lessons.lesson import Lesson
from tacitly.project.repository import ignore_rules, is_worth_learning
from tacitly.project.settings import Settings

_MAX_GAPS = 200
_is_worth_learning = cache(is_worth_learning)


def shown_functions(functions: list[Function], lessons: list[Lesson]) -> list[Function]:
    """Tests are most of a large graph, and are left out unless a lesson names them."""
    named = {id for lesson in lessons for id in (lesson.anchor, *lesson.related)}
    named.update(id for lesson in lessons if lesson.witness for id in (lesson.witness.function, lesson.witness.watched))
    return [function for function in functions if not function.is_test or function.id in named]


def edge_rows(functions: list[Function], edges: Iterable[Edge]) -> list[tuple[int, int, str, str]]:
    """With positions in `functions` for ids, which would make the page ten times the size."""
    number = {function.id: position for position, function in enumerate(functions)}
    return [
        (number[edge.source], number[edge.target], edge.kind, edge.via)
        for edge in edges
        if edge.source in number and edge.target in number
    ]


def gaps(functions: list[Function], edges: list[Edge], lessons: list[Lesson], settings: Settings) -> dict[str, Any]:
    """What `learn` could practise and no lesson is told at, by how much of the product depends on it."""
    from tacitly.practice.selection import is_practicable

    is_excluded = cache(ignore_rules(settings.exclude))
    product = {one.id: one for one in functions if not one.is_test and _is_worth_learning(one.path)}
    callers, readers = defaultdict(set), defaultdict(set)
    for edge in edges:
        if edge.source in product and edge.kind == "call":
            callers[edge.target].add(edge.source)
        elif edge.source in product and edge.kind == "data" and edge.via != "result":
            readers[edge.target].add(edge.source)
    taught = {one.anchor for one in lessons if one.status == "active" and one.confidence >= settings.threshold}
    dependents = {
        id: len(callers[id] | readers[id])
        for id, function in product.items()
        if id not in taught and is_practicable(function) and not is_excluded(function.path)
    }
    ranked = sorted((id for id in dependents if dependents[id]), key=lambda id: -dependents[id])
    top = [
        {"id": id, "dependents": dependents[id], "callers": len(callers[id]), "readers": len(readers[id])}
        for id in ranked[:_MAX_GAPS]
    ]
    return {"count": len(ranked), "top": top}
