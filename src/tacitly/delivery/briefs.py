"""Chooses, ranks and words the lessons that an agent is told."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tacitly.graph import Function, Graph
from tacitly.lessons.lesson import MERGED, Lesson
from tacitly.lessons.store import LessonStore
from tacitly.project.settings import Settings
from tacitly.project.words import words

_HEADING = "Rules of this codebase that bear on this code:"
_MAX_MERGES = 10
_OWN, _BESIDE_STUB, _CALLER = 2.0, 1.0, 0.5


@dataclass(frozen=True)
class Brief:
    text: str
    """Empty where there is nothing to say."""
    lessons: list[Lesson]
    targets: list[str]
    omitted: int = 0
    """Lessons that apply but did not fit."""


class Briefer:
    """One conversation: it tells each lesson once."""

    def __init__(self, graph: Graph, store: LessonStore, settings: Settings) -> None:
        self._graph = graph
        self._store = store
        self._settings = settings
        self.told: dict[str, Lesson] = {}

    def at_start(self, targets: list[Function], task: str) -> Brief:
        """The targets' own lessons and their callers'. A stub has no past, so it gets its neighbours' too."""
        nearness: dict[str, float] = {}
        for target in targets:
            incoming = self._graph.incoming(target.id)
            nearness |= {edge.source: _CALLER for edge in incoming if edge.kind == "call"}
            if target.is_stub:
                edges = [*incoming, *self._graph.outgoing(target.id)]
                nearness |= {end: _BESIDE_STUB for edge in edges for end in (edge.source, edge.target)}
        return self._brief(targets, nearness, task)

    def on_touch(self, touched: list[Function], action: str) -> Brief:
        return self._brief(touched, {}, action)

    def _brief(self, targets: list[Function], nearness: dict[str, float], context: str) -> Brief:
        nearness = nearness | {target.id: _OWN for target in targets}
        asked = words(" ".join([context, *(f"{target.qualname} {target.summary}" for target in targets[:5])]))

        def rank(lesson: Lesson) -> float:
            fit = _share(words(lesson.trigger), asked) + _share(words(lesson.content), asked) / 2
            return nearness[lesson.anchor] + fit + lesson.confidence / 2

        eligible = [
            lesson
            for lesson in self._following_roots(self._store.anchored_to(nearness))
            if lesson.status == "active" and lesson.confidence >= self._settings.threshold
        ]
        fresh = self._untold(sorted(eligible, key=rank, reverse=True))
        lines = [_HEADING]
        chosen: list[Lesson] = []
        room = self._settings.brief_characters - len(_HEADING)
        for lesson in fresh:
            line = f"- {_one_line(lesson.trigger).rstrip('.:')}: {_one_line(lesson.content)}"
            if len(line) < room or not chosen:
                lines.append(line if len(line) < room else f"{line[: room - 4]}...")
                chosen.append(lesson)
                room -= len(line) + 1
        self.told |= {lesson.root: lesson for lesson in chosen}
        text = "\n".join(lines) if chosen else ""
        return Brief(text, chosen, [target.id for target in targets], len(fresh) - len(chosen))

    def _following_roots(self, lessons: list[Lesson]) -> list[Lesson]:
        """A copy says what its original says now, or the lesson that absorbed that, and falls silent with it."""
        followed = []
        for _ in range(_MAX_MERGES):
            roots = {root.id: root for root in self._store.with_ids({lesson.root for lesson in lessons})}
            pairs = [(lesson, roots[lesson.root]) for lesson in lessons if lesson.root in roots]
            followed += [replace(lesson, content=root.content) for lesson, root in pairs if root.status == "active"]
            lessons = [
                replace(lesson, propagated_from=root.reason.removeprefix(MERGED).strip())
                for lesson, root in pairs
                if lesson.propagated_from and root.status == "retired" and root.reason.startswith(MERGED)
            ]
            if not lessons:
                break
        return followed

    def _untold(self, lessons: Iterable[Lesson]) -> list[Lesson]:
        fresh: dict[str, Lesson] = {}
        for lesson in lessons:
            if lesson.root not in self.told:
                fresh.setdefault(lesson.root, lesson)
        return list(fresh.values())


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
