"""What every job that runs the project's code starts from. Quick to import: no model is involved."""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter

T = TypeVar("T")


class Busy(TacitlyError):
    pass


@contextmanager
def learning_lock(repository: Repository) -> Iterator[None]:
    """Held by whatever writes lessons in the course of a long job."""
    repository.require_writable()
    lock = FileLock(repository.local_folder / "learn.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise Busy("Another `tacitly learn` or `verify` is running in this repository.") from None
    try:
        yield
    finally:
        lock.release()


def environment_for(repository: Repository, options: Options) -> Environment:
    original = Repository(options.copy_of) if options.copy_of else repository
    interpreter, variables = find_interpreter(original, options.python), Settings.load(repository).variables
    return Environment(repository, interpreter, options.sandbox, cluster=options.ray, variables=variables)


def complete(job: Coroutine[Any, Any, T]) -> T:
    """In a thread where the caller has an event loop of its own, as a notebook does."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(job)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, job).result()
