"""Builds the graph on several cores.

Each process reads and analyses its own share of the files into a database of its own. After each round of the
analysis they swap what they wrote, through the parent, which at the end copies their tables into the graph's.
"""

import marshal
import os
import shutil
import signal
import sqlite3
import sys
import threading
from contextlib import ExitStack
from multiprocessing import current_process, get_context
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from tacitly.graph.analysis.board import LAST_ROUND
from tacitly.graph.analysis.fresh import News
from tacitly.graph.indexer import Indexer
from tacitly.graph.tables import TABLES, create_tables
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_FILES_PER_SHARD = 60
_MOST_SHARDS = 4
"""Each holds a copy of what the others write, so more would cost memory for little gain."""


def build_in_shards(repository: Repository, database: sqlite3.Connection, paths: list[str], cleanup: ExitStack) -> None:
    """Fill empty tables, within a transaction. Close `cleanup` after that has ended."""
    root = repository.root
    # Only forking leaves the caller's main module alone, and it is safe only on Linux and without threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1 and not current_process().daemon
    count = min(len(os.sched_getaffinity(0)), len(paths) // _FILES_PER_SHARD, _MOST_SHARDS) if can_fork else 1
    if count < 2:
        Indexer(root, database).build(paths)
        return
    for abandoned in repository.local_folder.glob("shards-*"):  # by a process that was killed
        shutil.rmtree(abandoned, ignore_errors=True)
    folder = cleanup.enter_context(TemporaryDirectory(prefix="shards-", dir=repository.local_folder))
    files = [f"{folder}/{number}.db" for number in range(count)]
    pipes: list[Connection] = []
    for file, share in zip(files, _divide(root, paths, count), strict=True):
        ours, theirs = get_context("fork").Pipe()
        pipes.append(cleanup.enter_context(ours))
        process = get_context("fork").Process(target=_work, args=(root, share, file, theirs, pipes))
        process.start()
        theirs.close()
        cleanup.callback(process.join)
        cleanup.callback(process.kill)
    try:
        _relay(pipes)
        for number, (file, pipe) in enumerate(zip(files, pipes, strict=True)):
            pipe.recv_bytes()
            database.execute(f"ATTACH ? AS shard{number}", (file,))
            cleanup.callback(database.execute, f"DETACH shard{number}")
            for table in TABLES:
                database.execute(f"INSERT INTO main.{table} SELECT * FROM shard{number}.{table}")
    except (EOFError, ConnectionError):
        raise TacitlyError("A process that was indexing ended early. It may have run out of memory or disk.") from None


def _divide(root: Path, paths: list[str], count: int) -> list[list[str]]:
    """Dealt out by size, so that the shares take about as long."""

    def size(path: str) -> int:
        try:
            return os.path.getsize(f"{root}/{path}")
        except OSError:
            return 0

    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [0] * count
    for weight, path in sorted(((size(path), path) for path in paths), reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(path)
        loads[lightest] += weight + 1
    return [sorted(share) for share in shares]


def _relay(pipes: list[Connection]) -> None:
    for _ in range(LAST_ROUND):
        news = [pipe.recv_bytes() for pipe in pipes]
        for number, pipe in enumerate(pipes):
            pipe.send_bytes(marshal.dumps(news[:number] + news[number + 1 :]))


def _work(root: Path, paths: list[str], file: str, pipe: Connection, parent_ends: list[Connection]) -> None:
    """Leaves Ctrl-C to its parent, and stops at the next exchange if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parent_ends:
        end.close()

    def exchange(news: News) -> list[News]:
        try:
            pipe.send_bytes(marshal.dumps(news))
            return [marshal.loads(theirs) for theirs in marshal.loads(pipe.recv_bytes())]
        except (EOFError, ConnectionError):
            os._exit(1)

    database = sqlite3.connect(file, isolation_level=None)
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
    create_tables(database)
    indexer = Indexer(root, database)
    indexer.build(paths, exchange)
    database.commit()
    pipe.send_bytes(b"done")
    os._exit(0)  # freeing the indexer's objects one by one would take a while
