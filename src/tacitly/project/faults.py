"""What went wrong, in words. Hooks must stay silent, so theirs go to a log that `doctor` reads."""

import errno
import os
import sqlite3
import time
from contextlib import suppress
from json import JSONDecodeError
from traceback import walk_tb

from tacitly.project.database import OPENED
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.writing import is_full

_NAME = "hook.log"
_MAX_BYTES = 200_000
_MAKE_ROOM = "Make room there, and run the command again."
_ADVICE = {
    errno.ENOSPC: "Make room, also in the temporary folder (TMPDIR), and run the command again.",
    errno.EDQUOT: _MAKE_ROOM,
    errno.EROFS: "This command needs to write there.",
    errno.EMFILE: "Raise the limit with `ulimit -n`.",
}
_DATABASE_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another Tacitly is writing. Run the command again when it has ended.",
    sqlite3.SQLITE_READONLY: "Make the files in .tacitly/local yours; `sudo` may have made them.",
    sqlite3.SQLITE_CANTOPEN: "Check the permissions in .tacitly/local, and `ulimit -n`.",
    sqlite3.SQLITE_FULL: _ADVICE[errno.ENOSPC],
    sqlite3.SQLITE_IOERR: "The disk may be full or failing.",
}


def explanation(error: Exception) -> str:
    """For the user, with what to do next."""
    if isinstance(error, TacitlyError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. {_ADVICE[error.errno]}" if error.errno in _ADVICE else str(error)
    if isinstance(error, UnicodeEncodeError) and error.encoding == "utf-8":
        return f"{error.object[max(error.start - 60, 0) : error.end + 20]!a} is not UTF-8. Rename or retype it."
    if isinstance(error, ExceptionGroup):
        return explanation(error.exceptions[0])
    if advice := _DATABASE_ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
        full = [path.parent for path in OPENED if path.parent.exists() and is_full(path.parent)]
        return f"The disk that holds {min(full)} is full. {_MAKE_ROOM}" if full else f"{error}. {advice}"
    return (
        f"{_named(error)}: {str(error)[:300]}\n"
        "That is a fault in Tacitly. To report it, run the command again with TACITLY_TRACEBACK=1."
    )


def log_fault(repository: Repository, host: str, fault: BaseException) -> None:
    """Other errors' messages can quote what the agent was doing, secrets included, so only their place is kept."""
    is_plain = isinstance(fault, TacitlyError | OSError | sqlite3.Error | ImportError | JSONDecodeError | SystemExit)
    message = _named(fault) + f": {' '.join(str(fault).split())[:600]}" * is_plain
    with suppress(OSError, TacitlyError):
        path = repository.local_folder / repository.state_path(f"local/{_NAME}").name
        is_long = path.exists() and path.stat().st_size > _MAX_BYTES
        with path.open("w" if is_long else "a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {host}: {message}\n")


def take_faults(repository: Repository) -> list[str]:
    """Those since the last call, the latest first. They move to `hook.log.1`."""
    if not repository.has_local(_NAME):
        return []
    path = repository.local_folder / _NAME
    return path.replace(f"{path}.1").read_text("utf-8", "replace").splitlines()[::-1]


def _named(fault: BaseException) -> str:
    frame, line = list(walk_tb(fault.__traceback__))[-1]
    return f"{type(fault).__name__} in {os.path.basename(frame.f_code.co_filename)}:{line}"
