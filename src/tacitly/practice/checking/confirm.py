"""A person vouches for a stale lesson."""

from dataclasses import replace

from tacitly.graph import Graph
from tacitly.lessons.evolution import has_decayed, write_outcomes
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.lessons.store import LessonStore
from tacitly.project.errors import TacitlyError
from tacitly.project.settings import Settings


def on_probation(lesson: Lesson, threshold: float) -> Lesson:
    """One that failed tasks have silenced, and that is found to be true, is just told again."""
    return replace(lesson, confidence=threshold) if has_decayed(lesson, threshold) else lesson


def confirm(store: LessonStore, graph: Graph, id: str) -> Lesson:
    """Ties the lesson and its copies to the code as it is now. The caller holds the learning lock."""
    write_outcomes(store)
    root = store.get(store.get(id).root)
    if root.status == "retired":
        raise TacitlyError(f"Lesson {root.id} is retired. To bring it back, edit {store.path_of(root.id)}.")
    family = [lesson for lesson in store.with_copies(root.id) if lesson.root == root.id and lesson.status != "retired"]
    standing = {lesson.id: lesson for lesson in store.current(graph, family)}
    if not graph.function(standing[root.id].anchor):
        raise TacitlyError(f"{root.anchor} is gone. Set `anchor` in {store.path_of(root.id)}, or retire the lesson.")
    freshness, threshold = Freshness(store.repository, store), Settings.load(store.repository).threshold
    for lesson in family:
        now = standing[lesson.id]
        related = [other for other in map(freshness.current_id, lesson.related) if graph.function(other)]
        fingerprints = freshness.fingerprints([now.anchor, *([] if lesson.propagated_from else related)])
        confirmed = replace(lesson, anchor=now.anchor, trigger=now.trigger, content=now.content, related=related)
        if graph.function(now.anchor):
            store.save(
                replace(on_probation(confirmed, threshold), fingerprints=fingerprints, status="active", reason="")
            )
        else:
            store.save(replace(lesson, status="retired", reason=f"{lesson.anchor} is gone"))
    return store.get(root.id)
