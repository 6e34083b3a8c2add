"""Private temporary folders."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.stamps import stamp

if TYPE_CHECKING:
    from tacitly.project.repository import Repository

_IN_USE = "in-use.lock"


def scratch_folder(repository: "Repository", name: str) -> Path:
    """Outside the repository, where neither git nor pytest nor `..` leads back to the original.

    The same path each time, so that a run can find what an earlier one left.
    """
    folder = _base() / digest(repository.root) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Removed at the end. Where its process is killed first, the next call in any process removes it."""
    from filelock import FileLock

    parent = _base() / "running"
    parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        with FileLock(parent.with_suffix(".lock")):
            abandoned = [other for other in parent.iterdir() if not is_in_use(other)]
            folder = Path(tempfile.mkdtemp(dir=parent))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.enter_context(FileLock(folder / _IN_USE, thread_local=False))
        for other in abandoned:
            shutil.rmtree(other, ignore_errors=True)
        yield folder


def is_in_use(folder: Path) -> bool:
    """Of one that `temporary_folder` gave."""
    import fcntl

    try:
        with open(folder / _IN_USE, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


def stand_in(repository: "Repository", local: Path) -> Path:
    """For a local folder that cannot be written. It starts as a copy, and anew when the original has changed."""
    files = sorted([*local.glob("*.db"), *local.glob("*.db-wal")])
    folder = scratch_folder(repository, "read-only") / digest(*map(stamp, files))
    if not folder.exists():
        for outdated in folder.parent.iterdir():
            if outdated != folder:
                shutil.rmtree(outdated, ignore_errors=True)
        with temporary_folder() as draft:
            for file in files:
                if not file.is_symlink():
                    shutil.copyfile(file, draft / file.name)
            with suppress(OSError):  # another process was quicker
                draft.rename(folder)
    return folder


def _base() -> Path:
    base = Path(tempfile.gettempdir()).resolve() / f"tacitly-{os.getuid()}"
    base.mkdir(mode=0o700, exist_ok=True)
    status = base.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise TacitlyError(f"{base} is not yours. Set TMPDIR to another folder.")
    return base
