"""The durable queue: every question that was asked, with its answer and what it cost."""

import os
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from filelock import FileLock

from tacitly.models.questions import Question, Usage
from tacitly.project.database import open_database
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.writing import write_whole

WORK = "work"
"""The model spec under which questions wait for `tacitly work`."""
LEASE_SECONDS = 20 * 60
_RESERVE_BYTES = 1_000_000
_MIGRATIONS = [
    """CREATE TABLE questions (
        id TEXT PRIMARY KEY, model TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
        prompt TEXT NOT NULL, workspace TEXT NOT NULL, writable INTEGER NOT NULL,
        wanted INTEGER NOT NULL DEFAULT 1, claimed_at REAL NOT NULL DEFAULT 0, answer TEXT,
        input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
        dollars REAL NOT NULL DEFAULT 0, estimated INTEGER NOT NULL DEFAULT 0)"""
]
_OPEN = f"model = '{WORK}' AND answer IS NULL AND wanted"
_COLUMNS = "id, kind, subject, prompt, workspace, writable, claimed_at"


@dataclass(frozen=True)
class Posted:
    id: str
    kind: str
    subject: str
    prompt: str
    workspace: str
    writable: bool
    claimed_at: float

    @property
    def is_claimed(self) -> bool:
        return time.time() - self.claimed_at < LEASE_SECONDS


class Queue:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._database = open_database(repository, "questions", _MIGRATIONS)
        self._database.execute("PRAGMA synchronous = FULL")  # answers were paid for
        self._reserve = repository.local_folder / "answers.reserve"
        """Room on the disk that is set aside before a question is asked, and given up for an answer that needs it."""

    def post(self, model: str, question: Question[Any]) -> None:
        if model != WORK and not self._reserve.exists():
            with FileLock(f"{self._reserve}.lock"):
                write_whole(self._reserve, os.urandom(_RESERVE_BYTES))  # zeros could be compressed away
        workspace = question.workspace
        place = (str(workspace.folder), workspace.writable) if workspace else ("", False)
        self._database.execute(
            """INSERT INTO questions (id, model, kind, subject, prompt, workspace, writable)
            VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET workspace = excluded.workspace, wanted = 1""",
            (question.id, model, question.kind, question.subject, question.prompt, *place),
        )

    def answer_to(self, question: str) -> str | None:
        row = self._database.execute("SELECT answer FROM questions WHERE id = ?", (question,)).fetchone()
        return row[0] if row else None

    def record(self, question: str, answer: str) -> bool:
        """False where it already had an answer, which later steps may have built on."""
        update = "UPDATE questions SET answer = ? WHERE id = ? AND answer IS NULL"
        try:
            return self._database.execute(update, (answer, question)).rowcount == 1
        except sqlite3.OperationalError:
            self._reserve.unlink(missing_ok=True)
            return self._database.execute(update, (answer, question)).rowcount == 1

    def charge(self, question: str, usage: Usage) -> None:
        self._database.execute(
            """UPDATE questions SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
            dollars = dollars + ?, estimated = estimated OR ? WHERE id = ?""",
            (*astuple(usage), question),
        )

    def usage(self, model: str) -> Usage:
        """All that this model has ever cost here."""
        inputs, outputs, dollars, estimated = self._database.execute(
            """SELECT total(input_tokens), total(output_tokens), total(dollars), total(estimated)
            FROM questions WHERE model = ?""",
            (model,),
        ).fetchone()
        return Usage(int(inputs), int(outputs), dollars, bool(estimated))

    def get(self, question: str) -> Posted:
        query = f"SELECT {_COLUMNS} FROM questions WHERE id = ? AND model = '{WORK}'"
        if row := self._database.execute(query, (question,)).fetchone():
            return Posted(*row)
        raise TacitlyError(f"There is no question {question}. `tacitly work list` shows the open ones.")

    def open(self) -> list[Posted]:
        rows = self._database.execute(f"SELECT {_COLUMNS} FROM questions WHERE {_OPEN} ORDER BY rowid")
        return [Posted(*row) for row in rows]

    def claim(self, kinds: Sequence[str] = (), subject: str = "") -> Posted | None:
        """The oldest open question that nobody holds. No two callers get the same one."""
        for posted in self.open():
            if not posted.is_claimed and posted.kind in (kinds or [posted.kind]) and subject in ("", posted.subject):
                update = f"UPDATE questions SET claimed_at = ? WHERE id = ? AND claimed_at = ? AND {_OPEN}"
                if self._database.execute(update, (time.time(), posted.id, posted.claimed_at)).rowcount:
                    return posted
        return None

    def release(self, question: str) -> None:
        self._database.execute("UPDATE questions SET claimed_at = 0 WHERE id = ?", (question,))

    def withdraw(self, *questions: str) -> None:
        """Nobody waits for these any more. Posting one again reopens it."""
        self._database.executemany("UPDATE questions SET wanted = 0 WHERE id = ?", [(q,) for q in questions])
