"""All that the page shows, as the data that its script reads."""

import os
import time
from typing import Any

from tacitly.graph import Graph
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.lessons.store import LessonStore
from tacitly.project.settings import Settings
from tacitly.report.catches import checks
from tacitly.report.confidence import confidence_records
from tacitly.report.deliveries import deliveries
from tacitly.report.evidence import Evidence
from tacitly.report.functions import edge_rows, gaps, shown_functions
from tacitly.report.shareable import Shareable

_OF_A_COPY = ("id", "anchor", "trigger", "confidence", "status", "reason")
_OF_AN_ORIGINAL = (*_OF_A_COPY, "content", "evidence", "origin", "isolated")


def contents(graph: Graph, store: LessonStore) -> dict[str, Any]:
    repository = store.repository
    settings, freshness = Settings.load(repository), Freshness(repository, store)
    written = store.all()
    lessons = store.current(graph, written)
    originals = {lesson.id for lesson in lessons if not lesson.propagated_from}
    copies = {lesson.id for lesson in lessons if lesson.propagated_from in originals}
    by_id, edges = {function.id: function for function in graph.functions()}, graph.edges()
    functions = shown_functions(list(by_id.values()), lessons)
    evidence = Evidence(by_id, freshness)
    records = confidence_records(repository, [lesson for lesson in written if lesson.id not in copies])

    def described(lesson: Lesson) -> dict[str, Any]:
        return {name: getattr(lesson, name) for name in _OF_AN_ORIGINAL} | {
            "related": list(map(freshness.current_id, lesson.related)),
            "sources": list(lesson.sources.items()),
            "proof": evidence.of(lesson),
            "records": records[lesson.id],
        }

    everything = {
        "name": repository.root.name,
        "time": time.time(),
        "commit": (repository.git("rev-parse", "--verify", "--quiet", "HEAD") or "")[:8],
        "threshold": settings.threshold,
        "functions": [(function.id, function.line, function.summary) for function in functions],
        "edges": edge_rows(functions, edges),
        "lessons": [described(lesson) for lesson in lessons if lesson.id not in copies],
        "copies": [
            {"of": lesson.root} | {name: getattr(lesson, name) for name in _OF_A_COPY}
            for lesson in lessons
            if lesson.id in copies
        ],
        "gaps": gaps(functions, edges, lessons, settings),
        "delivered": deliveries(repository, {lesson.id for lesson in lessons}),
        "checks": checks(repository),
        "skipped": [*((os.path.relpath(path, repository.root), why) for path, why in store.problems), *graph.problems],
    }
    return dict(Shareable(repository).all_of(everything))
