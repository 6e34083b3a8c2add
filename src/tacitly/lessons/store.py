"""The lesson files of a repository, behind an index that follows them."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict

from tacitly.lessons.lesson import Lesson, Witness
from tacitly.project.database import open_database, transaction
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_MIGRATIONS = [
    """CREATE TABLE lessons (id TEXT PRIMARY KEY, stamp TEXT NOT NULL, anchor TEXT, fields TEXT, problem TEXT);
    CREATE INDEX lessons_by_anchor ON lessons (anchor)"""
]
_SUFFIX = ".toml"


class LessonStore:
    """The files are the truth: a pull or an edit by hand shows in the next store that is opened."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.folder = repository.state_path("lessons")
        self._index = open_database(repository, "lessons", _MIGRATIONS)
        self.refresh()

    @property
    def problems(self) -> list[tuple[str, str]]:
        """Files that are skipped, and why."""
        rows = self._index.execute("SELECT id, problem FROM lessons WHERE problem IS NOT NULL ORDER BY id")
        return [(f"{self.folder / name}{_SUFFIX}", problem) for name, problem in rows]

    def all(self) -> list[Lesson]:
        return self._select("1")

    def anchored_to(self, functions: Iterable[str]) -> list[Lesson]:
        return self._select("anchor IN (SELECT value FROM json_each(?))", json.dumps(list(functions)))

    def with_ids(self, ids: Iterable[str]) -> list[Lesson]:
        return self._select("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def get(self, prefix: str) -> Lesson:
        """By its id, or by a start of it that no other has."""
        found = self._select("id = ?", prefix) or self._select("substr(id, 1, length(?1)) = ?1", prefix)
        if len(found) != 1 or not prefix:
            raise TacitlyError(f"{len(found) or 'No'} lessons have an id that starts with {prefix!r}.")
        return found[0]

    def add(self, lesson: Lesson) -> bool:
        """False where a file of that id exists: it may be retired, edited or damaged, and stays as it is."""
        is_new = not os.path.lexists(self.folder / f"{lesson.id}{_SUFFIX}")
        if is_new:
            self.save(lesson)
        return is_new

    def save(self, lesson: Lesson) -> None:
        from tacitly.lessons.files import write_lesson

        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{lesson.id}{_SUFFIX}"
        write_lesson(lesson, path, self._repository.local_folder)
        self._read(lesson.id, _stamp(path.lstat()))

    def _select(self, condition: str, *values: str) -> list[Lesson]:
        query = f"SELECT fields FROM lessons WHERE fields IS NOT NULL AND {condition} ORDER BY anchor, id"
        rows = (json.loads(fields) for (fields,) in self._index.execute(query, values))
        return [Lesson(**{**row, "witness": row["witness"] and Witness(**row["witness"])}) for row in rows]

    def refresh(self) -> None:
        entries = os.scandir(self.folder) if self.folder.is_dir() else ()
        stamps = {
            entry.name.removesuffix(_SUFFIX): _stamp(entry.stat(follow_symlinks=False))
            for entry in entries
            if entry.name.endswith(_SUFFIX) and not entry.name.startswith(".")
        }
        known = dict(self._index.execute("SELECT id, stamp FROM lessons"))
        if stamps == known:
            return
        with transaction(self._index):
            self._index.executemany("DELETE FROM lessons WHERE id = ?", [(name,) for name in known.keys() - stamps])
            for name, stamp in stamps.items() - known.items():
                self._read(name, stamp)

    def _read(self, name: str, stamp: str) -> None:
        from tacitly.lessons.files import read_lesson

        row: tuple[str | None, ...]
        try:
            lesson = read_lesson(self.folder / f"{name}{_SUFFIX}")
            row = lesson.anchor, json.dumps(asdict(lesson)), None
        except (OSError, ValueError) as error:
            row = None, None, str(error)
        self._index.execute("REPLACE INTO lessons VALUES (?, ?, ?, ?, ?)", (name, stamp, *row))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"
