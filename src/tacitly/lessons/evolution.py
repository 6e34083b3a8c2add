"""Writes the outcomes of tasks into the lesson files."""

from collections import defaultdict
from dataclasses import replace

from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson, combined_confidence
from tacitly.lessons.outcomes import Outcomes
from tacitly.lessons.standing import Standing
from tacitly.lessons.store import LessonStore


def write_outcomes(store: LessonStore) -> None:
    """The caller holds the learning lock."""
    outcomes = Outcomes(store.repository)
    pending = outcomes.pending()
    lessons = store.all() if pending.rows else []
    notes = Standing(Freshness(store.repository, store), outcomes).of([lesson.note for lesson in lessons])
    told = defaultdict(list)
    for lesson, note in zip(lessons, notes, strict=True):
        if note.status != "retired":
            told[note.root].append(lesson)
    confidences = {lesson.id: lesson.confidence for lesson in lessons}
    # A lesson that is missing may be on another branch, and its outcomes wait for it.
    for root in pending.rows.keys() & confidences.keys():
        for lesson in told[root]:
            store.save(replace(lesson, confidence=pending.applied_to(root, lesson.confidence)))
        outcomes.mark_written(pending, root, confidences[root])


def has_decayed(lesson: Lesson, threshold: float) -> bool:
    """Whether failed tasks silenced it. Never shown again, it could win no success to come back by."""
    return lesson.confidence < threshold <= combined_confidence(lesson.sources)
