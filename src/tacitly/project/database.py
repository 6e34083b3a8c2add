"""SQLite files in the repository's git-ignored folder."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_LOG_BYTES = 400_000
OPENED: set[Path] = set()
"""By this process. SQLite's errors do not name their file, so after one these are examined."""


def open_database(repository: Repository, name: str, migrations: Sequence[str]) -> sqlite3.Connection:
    """Open `name`.db in autocommit and WAL mode, applying those `migrations` that it has not had yet."""
    path = repository.local_folder / f"{name}.db"
    OPENED.add(path)
    try:
        return _open(path, repository.patience, migrations)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            from tacitly.project.faults import explanation

            raise TacitlyError(f"{path} cannot be opened: {explanation(error)}") from error
    from tacitly.project.damage import remove_if_damaged

    remove_if_damaged(path)
    return _open(path, repository.patience, migrations)


def is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Hold the write lock from the first read, so that a read-then-write cannot race."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield


def _open(path: Path, patience: float, migrations: Sequence[str]) -> sqlite3.Connection:
    # Under a caller's event loop, as in MCP or a notebook, a job goes on in another thread while this one waits.
    database = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = NORMAL")
    with suppress(FileNotFoundError):
        # A hook exits without closing, so its log would grow, and each next process would read all of it.
        if os.path.getsize(f"{path}-wal") > _LOG_BYTES:
            database.executescript("PRAGMA journal_size_limit = 0; PRAGMA wal_checkpoint")
    if _version(database) < len(migrations):
        _migrate(database, str(path), migrations)
    if _version(database) > len(migrations):
        raise TacitlyError(f"{path} was written by a newer Tacitly. Upgrade Tacitly.")
    return database


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, path: str, migrations: Sequence[str]) -> None:
    from filelock import FileLock

    # Switching to WAL does not wait for other connections, so first openings take turns.
    with FileLock(f"{path}.lock"):
        database.execute("PRAGMA journal_mode = WAL")
        for number in range(_version(database), len(migrations)):
            database.executescript(f"BEGIN; {migrations[number]}; PRAGMA user_version = {number + 1}; COMMIT")
