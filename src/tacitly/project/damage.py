"""What happens to a damaged database: one that is derived is made again, and any other is left as it is."""

import shlex
import sqlite3
from contextlib import closing
from json import JSONDecodeError
from pathlib import Path
from zipfile import BadZipFile

from filelock import FileLock

from tacitly.project.database import OPENED, is_damage
from tacitly.project.errors import TacitlyError

_IRREPLACEABLE = {
    "questions": "the answers that you paid for",
    "tasks": "the outcomes of your tasks",
    "cases": "your cases",
    "bench": "a benchmark's results",
}
_QUICK_TO_BUILD = {"graph", "outlines", "descriptions", "lessons", "links", "search"}
_suspected: set[Path] = set()
"""Each is removed on suspicion only once, since the cause may lie elsewhere."""


def mend(error: Exception) -> bool:
    """After a failure, remove the damaged files that this process has opened. True where another try may succeed."""
    if isinstance(error, TacitlyError | OSError):
        return False
    opened = [path for path in sorted(OPENED) if path.exists()]
    removed = [path for path in opened if remove_if_damaged(path)]
    if not removed and _is_unreadable_value(error):
        suspects = [path for path in opened if path.stem in _QUICK_TO_BUILD and path not in _suspected]
        _suspected.update(suspects)
        removed = [path for path in suspects if remove_if_damaged(path, surely=True)]
    return bool(removed) or is_damage(error)


def remove_if_damaged(path: Path, surely: bool = False) -> bool:
    """A process that has the file open goes on with the old one."""
    with FileLock(f"{path}.lock"):
        if not surely and _is_sound(path):
            return False
        if content := _IRREPLACEABLE.get(path.stem):
            old, new = shlex.quote(f"{path}.damaged"), shlex.quote(str(path))
            raise TacitlyError(
                f"{path} is damaged. It holds {content}, so it was left as it is. Restore it from a backup or, to go "
                f"on without them, run `mv {new} {old}`."
            )
        for suffix in ("-wal", "-shm", "-journal", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    return True


def _is_unreadable_value(error: Exception) -> bool:
    """SQLite's check looks neither inside a value nor, before 3.44, into a full-text index."""
    return (
        isinstance(error, BadZipFile | JSONDecodeError | EOFError)
        or str(error).startswith(("bad marshal data", "Could not decode to UTF-8"))
        or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CORRUPT_VTAB
    )


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            return bool(database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        return not is_damage(error)
    except UnicodeDecodeError:  # SQLite's message quotes the garbage
        return False
