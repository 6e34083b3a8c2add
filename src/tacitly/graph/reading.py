"""Reads files into rows for the database, on every core when there are many."""

import marshal
import os
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from importlib.util import decode_source
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from tacitly.graph.model import Function
from tacitly.graph.store import checksum, stamp
from tacitly.graph.syntax.outline import Outline
from tacitly.graph.syntax.relatives import relatives

_FILES_PER_WORKER = 60
_MOST_WORKERS = 8
_columns = attrgetter(*(field.name for field in fields(Function)))


class Reading(NamedTuple):
    file: tuple[str, str, str, str]
    functions: list[tuple[Any, ...]]
    relatives: list[tuple[str, str, str, str]]
    units: bytes


def read_files(root: Path, paths: list[str]) -> Iterator[Reading]:
    workers = min(os.cpu_count() or 1, len(paths) // _FILES_PER_WORKER, _MOST_WORKERS)
    # Only forking leaves the caller's main module alone, and it is safe only on Linux and without threads.
    if workers < 2 or sys.platform != "linux" or threading.active_count() > 1:
        yield from (_read(root, path) for path in paths)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(workers, get_context("fork"), _follow_parent) as pool:
        yield from pool.map(partial(_read, root), paths, chunksize=16)


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it even if that is killed."""
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _read(root: Path, path: str) -> Reading:
    stamped, summed = stamp(f"{root}/{path}"), ""
    try:
        content = (root / path).read_bytes()
        summed = checksum(content)
        outline = Outline(path, decode_source(content), root.name)
        units = marshal.dumps([tuple(unit) for unit in outline.units()])
    except (OSError, SyntaxError, ValueError, LookupError, RecursionError, MemoryError) as error:
        return Reading((path, stamped, summed, _explain(error)), [], [], marshal.dumps([]))
    return Reading(
        (path, stamped, summed, ""),
        [(*_columns(f), " ".join(map(str, outline.scopes[f.id].return_lines))) for f in outline.functions],
        [(path, *row) for members in outline.members.values() for row in relatives(members)],
        units,
    )


def _explain(error: Exception) -> str:
    if isinstance(error, SyntaxError):
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    if isinstance(error, RecursionError | MemoryError):
        return "it is nested too deeply"
    return str(error)
