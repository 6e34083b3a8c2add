"""How the tasks ended in which a lesson was shown, and what that makes of its confidence."""

import sqlite3
import time
from collections.abc import Iterable

from tacitly.project.database import open_database
from tacitly.project.repository import Repository

# One database, so that closing a task and recording its outcome are one transaction.
_MIGRATIONS = [
    """
    CREATE TABLE outcomes (lesson TEXT, passed INTEGER, beta REAL, time REAL, is_written INTEGER DEFAULT 0);
    CREATE INDEX unwritten_outcomes ON outcomes (lesson) WHERE NOT is_written;
    CREATE TABLE conversations (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
    CREATE TABLE told (conversation TEXT, agent TEXT, item TEXT, PRIMARY KEY (conversation, agent, item)) WITHOUT ROWID;
    CREATE TABLE shown (conversation TEXT, lesson TEXT, PRIMARY KEY (conversation, lesson)) WITHOUT ROWID;
    CREATE TABLE edited (conversation TEXT, id TEXT, time REAL, PRIMARY KEY (conversation, id)) WITHOUT ROWID;
    CREATE TABLE turns (conversation TEXT PRIMARY KEY, time REAL, head TEXT);
    CREATE TABLE failures (conversation TEXT PRIMARY KEY, time REAL, transcript TEXT, start INTEGER, sources TEXT);
    CREATE TABLE episodes (function TEXT PRIMARY KEY, wrong TEXT, transcript TEXT, start INTEGER, end INTEGER)
    """,
    """
    ALTER TABLE outcomes ADD COLUMN confidence_before REAL;
    CREATE TABLE deliveries (conversation TEXT, lesson TEXT, time REAL, passed INTEGER,
                             PRIMARY KEY (conversation, lesson)) WITHOUT ROWID;
    INSERT OR IGNORE INTO deliveries
        SELECT conversation, lesson, time, NULL FROM conversations JOIN (
            SELECT conversation, lesson FROM shown UNION SELECT conversation, item FROM told WHERE agent != 'stop hook'
        ) ON conversation = id;
    CREATE TABLE checks (time REAL, broken TEXT, unchecked INTEGER, held INTEGER)
    """,
]


def open_tasks(repository: Repository) -> sqlite3.Connection:
    """What agents were told and did here. It is personal, and never committed."""
    return open_database(repository, "tasks", _MIGRATIONS)


def moved(confidence: float, passed: bool, beta: float) -> float:
    return round(1 - beta * (1 - confidence) if passed else beta * confidence, 4)


class Pending:
    """The outcomes that are not in the lesson files yet."""

    def __init__(self, rows: list[tuple[int, str, bool, float]]) -> None:
        self.rows: dict[str, list[tuple[int, bool, float]]] = {}
        for number, lesson, passed, beta in sorted(rows):
            self.rows.setdefault(lesson, []).append((number, passed, beta))

    def applied_to(self, lesson: str, confidence: float) -> float:
        for _, passed, beta in self.rows.get(lesson, ()):
            confidence = moved(confidence, passed, beta)
        return confidence


class Outcomes:
    """A lesson is named by its root id, so that its copies rise and fall with it."""

    def __init__(self, repository: Repository) -> None:
        self.database = open_tasks(repository)

    def record(self, lessons: Iterable[str], passed: bool, beta: float) -> None:
        rows = [(lesson, passed, beta, time.time()) for lesson in lessons]
        self.database.executemany("INSERT INTO outcomes (lesson, passed, beta, time) VALUES (?, ?, ?, ?)", rows)

    def pending(self) -> Pending:
        query = "SELECT rowid, lesson, passed, beta FROM outcomes WHERE NOT is_written"
        return Pending(self.database.execute(query).fetchall())

    def mark_written(self, pending: Pending, lesson: str, confidence: float) -> None:
        """`confidence` is what the lesson's file said before them."""
        rows = []
        for number, passed, beta in pending.rows[lesson]:
            rows.append((confidence, number))
            confidence = moved(confidence, passed, beta)
        self.database.executemany("UPDATE outcomes SET is_written = 1, confidence_before = ? WHERE rowid = ?", rows)
