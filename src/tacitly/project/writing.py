"""Writing a file so that a kill, a power cut or a full disk leaves it whole."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

_LEAST_FREE_BYTES = 1_000_000


def write_whole(path: Path, content: bytes, draft: Path | None = None) -> None:
    draft = draft or draft_of(path)
    try:
        write_draft(draft, path, content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """The same name each time, so that the next write takes away what a killed one left."""
    return path.with_name(f".{path.name}.tacitly-draft")


def write_draft(draft: Path, path: Path, content: bytes) -> None:
    """With the permissions of `path`, which it is to replace."""
    draft.unlink(missing_ok=True)
    with draft.open("xb") as file:
        with suppress(FileNotFoundError):
            os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))  # before the text, which may hold a key
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def can_write(folder: Path) -> bool:
    """Or make it, where it is missing."""
    return os.access(next(one for one in (folder, *folder.parents) if os.path.exists(one)), os.W_OK)


def is_full(folder: Path) -> bool:
    status = os.statvfs(folder)
    free = status.f_bavail if os.geteuid() else status.f_bfree
    return status.f_blocks > 0 and free * status.f_frsize < _LEAST_FREE_BYTES  # some file systems count no blocks


def require_room(folder: Path) -> None:
    if is_full(folder):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
