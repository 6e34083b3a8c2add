"""Whether a source has changed since it was read. For an installed package that takes one `stat`."""

import os
from contextlib import suppress
from pathlib import Path

from tacitly.library.entries import Source
from tacitly.library.sources.files import files_below
from tacitly.project.digest import digest

_READERS = 4
"""Raise it when a reader gives something new, so that what users hold is read again."""


def stamp(root: Path, watched: tuple[str, ...]) -> str:
    """Paths are from `root`, unless they are absolute."""
    states = []
    for name in watched:
        for path in files_below(root / name) if name.endswith("/") else [root / name]:
            with suppress(OSError):
                status = os.stat(path)
                states.append((path.name, status.st_mtime_ns, status.st_size, status.st_ino))
    return digest(_READERS, states)


def is_stale(root: Path, source: Source) -> bool:
    return stamp(root, source.watched) != source.stamp
