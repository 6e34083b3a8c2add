"""What each conversation was told, what it edited, and how its task ended."""

import json
import os
import time
from collections.abc import Iterable

from tacitly.lessons.index import AMONG
from tacitly.lessons.outcomes import Outcomes
from tacitly.project.database import transaction

_KEPT_SECONDS = 30 * 24 * 3600
_SHORTEST_ID = 12


class Conversation:
    """Each of its agents has a context of its own, and so is told separately. They share the task."""

    def __init__(self, outcomes: Outcomes, id: str, agent: str = "") -> None:
        self.database, self.id, self._agent = outcomes.database, id, agent

    def attend(self) -> None:
        self.database.execute("REPLACE INTO conversations VALUES (?, ?)", (self.id, time.time()))

    def begin_turn(self, head: str) -> None:
        """`head` is the commit that is checked out."""
        self.database.execute("REPLACE INTO turns VALUES (?, ?, ?)", (self.id, time.time(), head))

    def turn(self) -> tuple[float, str]:
        """When it began, and at which commit. Where no prompt was seen, all that is uncommitted is of this turn."""
        query = "SELECT time, head FROM turns WHERE conversation = ?"
        return self.database.execute(query, (self.id,)).fetchone() or (0.0, "HEAD")

    def told(self) -> set[str]:
        query = "SELECT item FROM told WHERE conversation = ? AND agent = ?"
        return {item for (item,) in self.database.execute(query, (self.id, self._agent))}

    def tell(self, items: Iterable[str]) -> None:
        rows = [(self.id, self._agent, item) for item in items]
        self.database.executemany("INSERT OR IGNORE INTO told VALUES (?, ?, ?)", rows)

    def show(self, lessons: Iterable[str]) -> None:
        """These share in the task's outcome."""
        rows = [(self.id, one) for one in lessons]
        self.database.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?)", rows)
        self.database.executemany(
            "INSERT INTO deliveries VALUES (?, ?, ?, NULL) "
            "ON CONFLICT (conversation, lesson) DO UPDATE SET time = excluded.time",
            [(*row, time.time()) for row in rows],
        )

    def compact(self) -> None:
        self.database.execute("DELETE FROM told WHERE conversation = ? AND agent = ?", (self.id, self._agent))

    def edit(self, ids: Iterable[str]) -> None:
        self.database.executemany("REPLACE INTO edited VALUES (?, ?, ?)", [(self.id, id, time.time()) for id in ids])

    def edited(self, since: float = 0) -> list[str]:
        """The latest first."""
        query = "SELECT id FROM edited WHERE conversation = ? AND time >= ? ORDER BY time DESC, id"
        return [id for (id,) in self.database.execute(query, (self.id, since))]


def current_conversation(outcomes: Outcomes, since: float = 0, besides: str = "\0") -> list[str]:
    """The one whose id a host put in this process's environment, else the one that was last active; or none."""
    values = json.dumps([value for value in os.environ.values() if len(value) >= _SHORTEST_ID and value.isascii()])
    query = f"SELECT id FROM conversations WHERE time >= ? ORDER BY id {AMONG} DESC, time DESC"
    return [id for (id,) in outcomes.database.execute(query, (since, values)) if not id.startswith(besides)][:1]


def end_task(outcomes: Outcomes, conversations: list[str], passed: bool, beta: float) -> list[str]:
    """Each lesson that was shown counts once, and then no more. Returns their root ids."""
    database, chosen = outcomes.database, (json.dumps(conversations),)
    with transaction(database):
        rows = database.execute(f"SELECT DISTINCT lesson FROM shown WHERE conversation {AMONG} ORDER BY 1", chosen)
        lessons = [lesson for (lesson,) in rows]
        outcomes.record(lessons, passed, beta)
        shown = f"(conversation, lesson) IN (SELECT * FROM shown WHERE conversation {AMONG})"
        database.execute(f"UPDATE deliveries SET passed = ? WHERE {shown}", (passed, *chosen))
        database.execute(f"DELETE FROM shown WHERE conversation {AMONG}", chosen)
    return lessons


def forget_old(outcomes: Outcomes) -> None:
    old, limit = "SELECT id FROM conversations WHERE time < ?", (time.time() - _KEPT_SECONDS,)
    with transaction(outcomes.database):
        for table in ("told", "shown", "edited", "turns", "failures", "deliveries"):
            outcomes.database.execute(f"DELETE FROM {table} WHERE conversation IN ({old})", limit)
        outcomes.database.execute("DELETE FROM conversations WHERE time < ?", limit)
