"""What happens to a damaged database: one that is derived is made again, and any other is left as it is."""

import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from tacitly.project.database import OPENED, is_damage
from tacitly.project.errors import TacitlyError

_IRREPLACEABLE = {
    "questions": "the answers that you paid for",
    "tasks": "the outcomes of your tasks",
    "cases": "your cases",
    "bench": "a benchmark's results",
}


def mend(error: Exception) -> bool:
    """After a failure, remove the damaged files that this process has opened. True where another try may succeed."""
    if isinstance(error, TacitlyError | OSError):
        return False
    opened = [path for path in sorted(OPENED) if path.exists()]
    # Before SQLite 3.44, the check does not look into full-text indexes.
    is_in_index = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CORRUPT_VTAB
    removed = [remove_if_damaged(path, surely=is_in_index and path.stem == "descriptions") for path in opened]
    return any(removed) or is_damage(error)


def remove_if_damaged(path: Path, surely: bool = False) -> bool:
    """A process that has the file open goes on with the old one."""
    with FileLock(f"{path}.lock"):
        if not surely and _is_sound(path):
            return False
        if content := _IRREPLACEABLE.get(path.stem):
            old, new = shlex.quote(f"{path}.damaged"), shlex.quote(str(path))
            raise TacitlyError(
                f"{path} is damaged. It holds {content}, so it was left as it is. To go on without them, run "
                f"`mv {new} {old}`. Straight after that, `sqlite3 {old} .recover | sqlite3 {new}` brings back what can "
                "still be read."
            )
        for suffix in ("-wal", "-shm", "-journal", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    return True


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            return bool(database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.Error as error:
        return not is_damage(error)
    except UnicodeDecodeError:  # SQLite's message quotes the garbage
        return False
