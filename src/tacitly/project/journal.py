"""Finished steps of a run, kept so that the next run resumes instead of repeating them."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from pydantic import TypeAdapter

from tacitly.project.database import open_database
from tacitly.project.repository import Repository

T = TypeVar("T")
_MIGRATIONS = ["CREATE TABLE steps (name TEXT, key TEXT, result BLOB NOT NULL, PRIMARY KEY (name, key))"]


class Journal:
    def __init__(self, repository: Repository) -> None:
        self._database = open_database(repository, "journal", _MIGRATIONS)

    def get(self, name: str, key: str, kind: type[T]) -> T | None:
        query = "SELECT result FROM steps WHERE name = ? AND key = ?"
        row = self._database.execute(query, (name, key)).fetchone()
        return TypeAdapter(kind).validate_json(row[0]) if row else None

    def put(self, name: str, key: str, result: object) -> None:
        text = TypeAdapter(type(result)).dump_json(result)
        self._database.execute("REPLACE INTO steps VALUES (?, ?, ?)", (name, key, text))

    def keys(self, name: str) -> list[str]:
        return [key for (key,) in self._database.execute("SELECT key FROM steps WHERE name = ?", (name,))]

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM steps WHERE name = ?", (name,))

    async def once(self, name: str, key: str, kind: type[T], step: Callable[[], Awaitable[T]]) -> T:
        result = self.get(name, key, kind)
        if result is None:
            result = await step()
            self.put(name, key, result)
        return result
