"""What the readers of files share."""

import os
import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from itertools import count
from pathlib import Path

from tacitly.project.errors import TacitlyError

MAX_FILE_BYTES = 100_000_000
_NOT_ITS_OWN = {"__pycache__", "node_modules", "site-packages", "_build", "build", "dist"}


def read_text(path: Path) -> str:
    """With `\\n` line ends. Spreadsheets and CAN tools on Windows do not write UTF-8."""
    from bs4.dammit import UnicodeDammit

    require_size(path)
    # It takes the first encoding that fits. Detectors that weigh them misread UTF-8 with symbols in it.
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    return re.sub(r"\r\n?", "\n", text or "")


def require_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TacitlyError(f"{path} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")


def files_below(folder: Path) -> Iterator[Path]:
    """In order, without hidden folders, build products, environments, unprintable names or links that lead out."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _NOT_ITS_OWN and not os.path.exists(f"{parent}/{name}/pyvenv.cfg")
        )
        for name in sorted(names):
            path = Path(parent, name)
            is_plain = name[0] != "." and str(path)[len(str(folder)) :].isprintable()
            if is_plain and path.is_file() and (not path.is_symlink() or folder in path.resolve().parents):
                yield path


def slug(text: str) -> str:
    """As one part of an id."""
    return re.sub(r"[^\w-]+", "_", text).strip("_") or "_"


def unused(id: str, taken: Container[str]) -> str:
    """`id`, or else `id-2`, `id-3`…"""
    if id not in taken:
        return id
    # By doubling and halving, because a file may repeat one name thousands of times.
    free = next(2**power for power in count(1) if f"{id}-{2**power}" not in taken)
    return f"{id}-{bisect_left(range(free), True, free // 2 + 1, key=lambda n: f'{id}-{n}' not in taken)}"
