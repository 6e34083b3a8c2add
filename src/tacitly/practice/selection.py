"""Which functions to practise."""

from collections.abc import Collection, Iterator
from itertools import zip_longest

from tacitly.graph import Function, Graph
from tacitly.lessons.store import LessonStore
from tacitly.models.answers import Selection
from tacitly.models.asker import Asker
from tacitly.models.questions import Unanswered
from tacitly.practice.harvest import is_refuted
from tacitly.practice.studio import Skipped, Studio

_STATEMENTS = range(3, 81)
_SHOWN_TO_MODEL = 120
_HIGH_DEGREE = 2
_LONG = 15


class Candidates:
    """The practicable ones among `functions`, in the orders that need no model."""

    def __init__(self, graph: Graph, functions: list[Function], done: Collection[str] = ()) -> None:
        product = {function.id for function in functions}
        own = [function for function in functions if is_practicable(function) and function.id not in done]
        users = {f: len({e.source for e in graph.incoming(f.id) if e.kind != "sibling"} & product) for f in own}
        used = {f: len({e.target for e in graph.outgoing(f.id) if e.kind != "sibling"} & product) for f in own}
        edges = [edge for f in functions if f.is_stub for edge in [*graph.incoming(f.id), *graph.outgoing(f.id)]]
        beside_stubs = {end for edge in edges for end in (edge.source, edge.target)}

        def by_degree(degree: dict[Function, int]) -> list[Function]:
            return sorted((f for f in own if degree[f] >= _HIGH_DEGREE), key=lambda f: -degree[f])

        self.connected = sorted(own, key=lambda f: -min(users[f], 5) - min(used[f], 5))
        self.beside_stubs = [function for function in self.connected if function.id in beside_stubs]
        self.by_in_degree, self.by_out_degree = by_degree(users), by_degree(used)
        self.by_length = sorted((f for f in own if f.statements >= _LONG), key=lambda f: -f.statements)

    def in_turn(self, business: list[Function], unsettled: Collection[str] = ()) -> Iterator[tuple[Function, str]]:
        """Each with the reason. A function may come more than once."""
        # Two turns for the model's choice, since degree also favours plumbing, and for length, which foretells
        # where the next commits land better than degree does.
        strategies = [
            ("its lesson no longer holds", [function for function in self.connected if function.id in unsettled]),
            ("business logic", business[::2]),
            ("long", self.by_length[::2]),
            ("beside a stub", self.beside_stubs),
            ("high in-degree", self.by_in_degree),
            ("business logic", business[1::2]),
            ("long", self.by_length[1::2]),
            ("high out-degree", self.by_out_degree),
        ]
        for row in zip_longest(*(functions for _, functions in strategies)):
            yield from ((function, reason) for (reason, _), function in zip(strategies, row, strict=True) if function)


async def select(studio: Studio, asker: Asker, count: int, done: set[str]) -> dict[str, str]:
    """Up to `count` function ids, each with the reason."""
    candidates = Candidates(studio.graph, studio.functions, done)
    business = await _business_logic(studio, asker, candidates.connected[:_SHOWN_TO_MODEL], count)
    lessons = LessonStore(studio.lab.environment.repository).current(studio.graph)
    unsettled = {
        one.anchor for one in lessons if not one.propagated_from and (one.status == "stale" or is_refuted(one))
    }
    chosen: dict[str, str] = {}
    unusable: set[str] = set()
    for function, reason in candidates.in_turn(business, unsettled):
        if len(chosen) < count and function.path not in unusable:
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
