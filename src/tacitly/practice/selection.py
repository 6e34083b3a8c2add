"""Which functions to practise."""

from itertools import zip_longest

from tacitly.graph import Function
from tacitly.lessons.store import LessonStore
from tacitly.models.answers import Selection
from tacitly.models.asker import Asker
from tacitly.models.questions import Unanswered
from tacitly.practice.harvest import is_refuted
from tacitly.practice.studio import Skipped, Studio

_STATEMENTS = range(3, 81)
_SHOWN_TO_MODEL = 120
_HIGH_DEGREE = 2


async def select(studio: Studio, asker: Asker, count: int, done: set[str]) -> dict[str, str]:
    """Up to `count` function ids, each with the reason: the strategies take turns."""
    graph = studio.graph
    product = {function.id for function in studio.functions}
    users = {name: {e.source for e in graph.incoming(name) if e.kind != "sibling"} & product for name in product}
    used = {name: {e.target for e in graph.outgoing(name) if e.kind != "sibling"} & product for name in product}
    candidates = [f for f in studio.functions if is_practicable(f) and f.id not in done]

    def by_degree(ends: dict[str, set[str]]) -> list[Function]:
        return sorted((f for f in candidates if len(ends[f.id]) >= _HIGH_DEGREE), key=lambda f: -len(ends[f.id]))

    stubs = [function.id for function in studio.functions if function.is_stub]
    edges = [edge for stub in stubs for edge in [*graph.incoming(stub), *graph.outgoing(stub)]]
    beside_stubs = {end for edge in edges for end in (edge.source, edge.target)}
    connected = sorted(candidates, key=lambda f: -min(len(users[f.id]), 5) - min(len(used[f.id]), 5))
    business = await _business_logic(studio, asker, connected[:_SHOWN_TO_MODEL], count)
    lessons = LessonStore(studio.lab.environment.repository).current(graph)
    unsettled = {
        one.anchor for one in lessons if not one.propagated_from and (one.status == "stale" or is_refuted(one))
    }
    # The model's choice gets two turns: degree alone also favours plumbing.
    strategies = [
        ("its lesson no longer holds", [function for function in connected if function.id in unsettled]),
        ("business logic", business[::2]),
        ("beside a stub", [function for function in connected if function.id in beside_stubs]),
        ("high in-degree", by_degree(users)),
        ("business logic", business[1::2]),
        ("high out-degree", by_degree(used)),
    ]
    chosen: dict[str, str] = {}
    unusable: set[str] = set()
    for row in zip_longest(*(functions for _, functions in strategies)):
        for (reason, _), function in zip(strategies, row, strict=True):
            if function and len(chosen) < count and function.path not in unusable:
                try:
                    await studio.module_name(function)
                    chosen.setdefault(function.id, reason)
                except Skipped as cause:
                    unusable.add(function.path)
                    studio.say(f"Left out: {cause}")
    return chosen


def is_practicable(function: Function) -> bool:
    # A nested function is practised as part of its outer one; a constructor's body is mostly its parameters.
    return function.statements in _STATEMENTS and not function.is_nested and function.name != "__init__"


async def _business_logic(studio: Studio, asker: Asker, functions: list[Function], count: int) -> list[Function]:
    if not functions:
        return []
    listed = sorted(functions, key=lambda function: (function.path, function.line))
    shared = [sorted({e.via for e in studio.state_flows(f.id) if e.source in studio.by_id}) for f in listed]
    try:
        selection = await asker.ask(Selection, functions=list(zip(listed, shared, strict=True)), count=count)
    except Unanswered:
        return []
    return [listed[number - 1] for number in selection.numbers if 1 <= number <= len(listed)]
