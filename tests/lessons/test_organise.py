import asyncio
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacitly.graph import Graph
from tacitly.lessons.lesson import Lesson, combined_confidence, pooled_sources
from tacitly.lessons.organise import Ruling, propagate, settle


def lesson(name, anchor="m0.py::f0", confidence=0.8, source=None, **fields):
    sources = {source or name: confidence}
    fields = {"origin": "attempt", "evidence": f"seen by {name}", **fields}
    return Lesson(id=name, anchor=anchor, trigger="t", content=name, confidence=confidence, sources=sources, **fields)


class Judge:
    def __init__(self, refused=(), rulings=()):
        self.refused, self.given, self.groups = refused, list(rulings), []

    async def triggers(self, offers):
        return [None if offer.neighbour.name in self.refused else f"at {offer.neighbour.name}" for offer in offers]

    async def rulings(self, groups):
        self.groups += groups
        return self.given


@pytest.mark.parametrize(
    ("depth", "refused", "reached"),
    [(1, (), "f1 f3"), (2, (), "f0 f1 f3 f4"), (9, ("f3",), "f0 f1"), (9, (), "f0 f1 f3 f4 f5"), (0, (), "")],
)
def test_lessons_travel_both_ways_until_refused_or_too_far(make_repository, depth, refused, reached):
    chain = {f"m{n}.py": f"import m{n + 1}\ndef f{n}(): m{n + 1}.f{n + 1}()" for n in range(6)}
    graph = Graph.load(make_repository(chain))
    copies = asyncio.run(propagate([lesson("a", "m2.py::f2")], graph, Judge(refused), depth))
    assert sorted(copy.trigger for copy in copies) == [f"at {name}" for name in reached.split()]
    assert all((copy.root, copy.content, copy.confidence) == ("a", "a", 0.8) for copy in copies)


def settled(new, old, ruling):
    return {one.id: one for one in asyncio.run(settle(new, old, Judge(rulings=[ruling])))}


def test_independent_sources_raise_confidence_and_a_repeated_one_does_not():
    result = settled([lesson("a")], [lesson("b", confidence=0.5)], Ruling("same", "a", "b"))
    assert (result["a"].confidence, result["a"].evidence) == (0.9, "seen by a\nseen by b")
    assert (result["b"].status, result["b"].reason) == ("retired", "merged into a")
    assert settled([lesson("a")], [lesson("b", source="a")], Ruling("same", "a", "b"))["a"].confidence == 0.8


def test_a_conflict_retires_the_loser_only_where_the_two_meet_and_never_a_person_s():
    elsewhere = replace(lesson("c", "m1.py::f1"), propagated_from="b")
    result = settled([lesson("a")], [lesson("b"), elsewhere], Ruling("conflict", "a", "b"))
    assert [result[name].status for name in "abc"] == ["active", "retired", "active"]
    result = settled([lesson("a")], [lesson("b", origin="person")], Ruling("conflict", "a", "b"))
    assert [result[name].status for name in "ab"] == ["retired", "active"]


def test_the_same_pair_is_compared_once():
    copies = [replace(lesson(f"{root}2", "m1.py::f1"), propagated_from=root) for root in "ab"]
    judge = Judge()
    asyncio.run(settle([lesson("a"), lesson("b"), *copies], [], judge))
    assert len(judge.groups) == 1


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.floats(0, 1)), min_size=1))
def test_merging_is_bounded_and_ignores_order_and_repeats(found):
    lessons = [lesson("x", confidence=confidence, source=source) for source, confidence in found]
    merged = combined_confidence(pooled_sources(*lessons))
    assert max(confidence for _, confidence in found) - 1e-4 <= merged <= 1
    assert combined_confidence(pooled_sources(*reversed(lessons), *lessons)) == pytest.approx(merged, abs=2e-4)
