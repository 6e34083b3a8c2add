"""The lessons of a repository, whole."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tacitly.lessons.freshness import Freshness
from tacitly.lessons.index import AMONG, LessonIndex, Note
from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.standing import Standing
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

if TYPE_CHECKING:
    from tacitly.graph import Graph


class LessonStore(LessonIndex):
    """The files are the truth: a pull or an edit by hand shows in the next store that is opened."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository)
        self.refresh()

    def all(self) -> list[Lesson]:
        """As their files have them. Never save one that came from `current` or `at`."""
        return self._select("1")

    def current(self, graph: "Graph", lessons: list[Lesson] | None = None) -> list[Lesson]:
        """As they stand: where their functions are now, stale if those changed, and moved by tasks' outcomes."""
        freshness = Freshness(self.repository, self)
        freshness.follow(graph)
        lessons = self.all() if lessons is None else lessons
        return list(map(as_noted, lessons, Standing(freshness).of([lesson.note for lesson in lessons])))

    def at(self, graph: "Graph", function: str) -> list[Lesson]:
        """Those of `current` that are anchored to this function."""
        freshness = Freshness(self.repository, self)
        freshness.follow(graph)
        stored = self._select(f"anchor {AMONG}", json.dumps([function, *freshness.former_ids({function})]))
        return [lesson for lesson in self.current(graph, stored) if lesson.anchor == function]

    def with_copies(self, id: str) -> list[Lesson]:
        """The lesson, and those that were propagated from it."""
        naming = self._select("instr(note, ?)", json.dumps(id))
        return [lesson for lesson in naming if id in (lesson.id, lesson.propagated_from)]

    def reread(self, id: str) -> Lesson | None:
        """As its file has it at this moment."""
        return next(iter(self.with_ids(note.id for note in self.notes("id", [id]))), None)

    def with_ids(self, ids: Iterable[str]) -> list[Lesson]:
        return self._select(f"id {AMONG}", json.dumps(list(ids)))

    def get(self, prefix: str) -> Lesson:
        """By its id, or by a start of it that no other has."""
        found = self._select("id = ?", prefix) or self._select("substr(id, 1, length(?1)) = ?1", prefix)
        if len(found) != 1 or not prefix:
            raise TacitlyError(
                f"{len(found) or 'No'} lessons have an id that starts with {prefix!r}. `tacitly lessons` lists them."
            )
        return found[0]

    def add(self, lesson: Lesson) -> bool:
        """False where a file of that id exists: it may be retired, edited or damaged, and stays as it is."""
        is_new = not os.path.lexists(self.path_of(lesson.id))
        if is_new:
            self.save(lesson)
        return is_new

    def save(self, lesson: Lesson) -> None:
        from tacitly.lessons.files import write_lesson

        self.folder.mkdir(exist_ok=True)
        write_lesson(lesson, Path(self.path_of(lesson.id)), self.repository.local_folder)
        self.read([lesson.id])

    def _select(self, condition: str, *values: str) -> list[Lesson]:
        query = f"SELECT fields FROM lessons WHERE {condition} ORDER BY anchor, id"
        rows = (json.loads(fields) for (fields,) in self.database.execute(query, values))
        return [Lesson(**{**row, "witness": row["witness"] and Witness(**row["witness"])}) for row in rows]


def as_noted(lesson: Lesson, note: Note) -> Lesson:
    """`lesson` as `note` says that it stands. Its fingerprints stay those from when it was proved."""
    fields: dict[str, Any] = note._replace(fingerprints=lesson.fingerprints)._asdict()
    return lesson if fields.items() <= vars(lesson).items() else replace(lesson, **fields)
