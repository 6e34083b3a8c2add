"""A private temporary folder for one repository's copies."""

import os
import stat
import tempfile
from pathlib import Path

from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository


def scratch_folder(repository: Repository, name: str) -> Path:
    """Outside the repository, where neither git nor pytest nor `..` leads back to the original.

    The same path each time, so that a run can find, or clear away, what a killed one left.
    """
    base = Path(tempfile.gettempdir()).resolve() / f"tacitly-{os.getuid()}"
    base.mkdir(mode=0o700, exist_ok=True)
    status = base.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise TacitlyError(f"{base} is not yours. Set TMPDIR to another folder.")
    folder = base / digest(repository.root) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
