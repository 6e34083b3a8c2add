"""An index that follows the lesson files. Reading it needs the standard library alone."""

import json
import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from tacitly.project.database import open_database, transaction
from tacitly.project.repository import Repository
from tacitly.project.stamps import identity, stamp

_MIGRATIONS = [
    """CREATE TABLE lessons (id TEXT PRIMARY KEY, stamp TEXT NOT NULL, anchor TEXT, fields TEXT, problem TEXT);
    CREATE INDEX lessons_by_anchor ON lessons (anchor)""",
    """DROP TABLE lessons;
    CREATE TABLE files (id TEXT PRIMARY KEY, stamp TEXT NOT NULL, problem TEXT) WITHOUT ROWID;
    CREATE TABLE lessons (id TEXT PRIMARY KEY, anchor TEXT, note TEXT, fields TEXT);
    CREATE INDEX lessons_by_anchor ON lessons (anchor);
    CREATE TABLE mentions (lesson TEXT, id TEXT, path TEXT, fingerprint TEXT, PRIMARY KEY (lesson, id)) WITHOUT ROWID;
    CREATE INDEX mentions_by_path ON mentions (path);
    CREATE INDEX mentions_by_fingerprint ON mentions (fingerprint);
    CREATE TABLE moves (id TEXT, fingerprint TEXT, new_id TEXT, new_fingerprint TEXT, PRIMARY KEY (id, fingerprint));
    CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT)""",
]
_SUFFIX = ".toml"
_BATCH = 200
AMONG = "IN (SELECT value FROM json_each(?))"
"""The end of an SQL condition whose parameter is a JSON list."""


class Note(NamedTuple):
    """The part of a lesson that telling it needs."""

    id: str
    anchor: str
    trigger: str
    content: str
    confidence: float
    status: str
    reason: str
    propagated_from: str
    fingerprints: dict[str, str]

    @property
    def root(self) -> str:
        return self.propagated_from or self.id


class LessonIndex:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.folder = repository.state_path("lessons")
        self.database = open_database(repository, "lessons", _MIGRATIONS)

    @property
    def problems(self) -> list[tuple[str, str]]:
        """Files that are skipped, and why."""
        rows = self.database.execute("SELECT id, problem FROM files WHERE problem IS NOT NULL ORDER BY id")
        return [(self.path_of(name), problem) for name, problem in rows]

    @property
    def state(self) -> str:
        """Changes whenever a file is read."""
        return self.mark("read")

    def path_of(self, id: str) -> str:
        return f"{self.folder}/{id}{_SUFFIX}"

    def notes(self, column: str, values: Iterable[str]) -> list[Note]:
        """By `id` or by `anchor`. A file that was edited in place is read again first."""
        query = f"SELECT id, stamp, note FROM lessons JOIN files USING (id) WHERE {column} {AMONG} ORDER BY anchor, id"
        parameters = (json.dumps(list(values)),)
        rows = self.database.execute(query, parameters).fetchall()
        if edited := [name for name, known, _ in rows if self._stamp(name) != known]:
            self.read(edited)
            rows = self.database.execute(query, parameters).fetchall()
        return [Note(*fields) for fields in json.loads(f"[{','.join(note for _, _, note in rows)}]")]

    def mentions(self, column: str, values: Iterable[str]) -> list[tuple[str, str, str]]:
        """By `path` or by `fingerprint`: lessons, each with a function or constant and its syntax at the time."""
        query = f"SELECT lesson, id, fingerprint FROM mentions WHERE {column} {AMONG}"
        return self.database.execute(query, (json.dumps(list(values)),)).fetchall()

    def mark(self, name: str) -> str:
        return "".join(value for (value,) in self.database.execute("SELECT value FROM marks WHERE name = ?", (name,)))

    def set_mark(self, name: str, value: str) -> None:
        if self.mark(name) != value:
            self.database.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))

    def glance(self, seconds: float) -> None:
        """Of many files, refresh only if one was added, removed or replaced, as git and most editors do."""
        are_many = self.database.execute("SELECT 1 FROM files LIMIT 1 OFFSET ?", (_BATCH,)).fetchone()
        if not (are_many and (now := stamp(self.folder)) and now == self.mark("folder")):
            self.refresh(seconds)

    def refresh(self, seconds: float = float("inf")) -> None:
        """What is not read within `seconds` is left for the next time."""
        deadline, folder_stamp = time.monotonic() + seconds, stamp(self.folder)
        stamps = self._stamps() if self.folder.is_dir() else {}
        known = dict(self.database.execute("SELECT id, stamp FROM files"))
        changed = [] if stamps == known else sorted({name for name, _ in stamps.items() ^ known.items()})
        for start in range(0, len(changed), _BATCH):
            if start and time.monotonic() > deadline:
                return
            self.read(changed[start : start + _BATCH])
        self.set_mark("folder", folder_stamp)

    def read(self, names: list[str]) -> None:
        from tacitly.lessons.files import read_lesson

        with transaction(self.database):
            self.set_mark("read", os.urandom(8).hex())
            for name in names:
                self.database.execute("DELETE FROM files WHERE id = ?", (name,))
                self.database.execute("DELETE FROM lessons WHERE id = ?", (name,))
                self.database.execute("DELETE FROM mentions WHERE lesson = ?", (name,))
                if not (stamped := self._stamp(name)):
                    continue
                try:
                    lesson = read_lesson(self.folder / f"{name}{_SUFFIX}")
                except (OSError, ValueError, RecursionError) as error:
                    self.database.execute("INSERT INTO files VALUES (?, ?, ?)", (name, stamped, str(error)))
                    continue
                note, fields = json.dumps(lesson.note), json.dumps(lesson, default=vars)
                self.database.execute("INSERT INTO files VALUES (?, ?, NULL)", (name, stamped))
                self.database.execute("INSERT INTO lessons VALUES (?, ?, ?, ?)", (name, lesson.anchor, note, fields))
                mentioned = {} if lesson.status == "retired" else lesson.fingerprints
                rows = [(name, id, id.rpartition("::")[0], syntax) for id, syntax in mentioned.items()]
                self.database.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?)", rows)

    def _stamps(self) -> dict[str, str]:
        stamps, folder = {}, os.open(self.folder, os.O_RDONLY)  # spares the system each file's whole path
        try:
            for name in os.listdir(folder):
                if name.endswith(_SUFFIX) and name.isprintable() and name[0] != ".":
                    try:
                        stamps[name.removesuffix(_SUFFIX)] = identity(os.lstat(name, dir_fd=folder))
                    except FileNotFoundError:  # git is checking out another branch
                        continue
        finally:
            os.close(folder)
        return stamps

    def _stamp(self, name: str) -> str:
        try:
            return identity(os.lstat(self.path_of(name)))
        except FileNotFoundError:
            return ""
