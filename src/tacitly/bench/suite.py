"""What a loader gives the harness: tasks, the code that each starts from, and a judge of answers."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from tacitly.api.library import Library
from tacitly.practice.options import Options
from tacitly.project.repository import Repository
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import Interpreter


@dataclass(frozen=True, kw_only=True)
class Task:
    id: str
    text: str
    """All that the solver is told."""
    reference: str = ""
    """The original answer. The empty answer stands for a stub, or for no change."""
    ground: str = ""
    """Names the code that Tacitly learns from. Tasks with one ground share what it learned."""
    stamp: str = ""
    """Changes when the task's code or tests do."""
    shared: str = ""
    """Where not empty, tasks with the same one give the same verdicts for their references, which are run once."""
    skipped: str = ""
    """Why it cannot run, where the loader can tell."""


@dataclass(frozen=True)
class Verdicts:
    tests: dict[str, bool] = field(default_factory=dict)
    """Whether each test that ran passed."""
    detail: str = ""
    """The first failure, in one line."""
    timed_out: bool = False


@dataclass(frozen=True)
class Rig:
    """How the tasks' code is run."""

    interpreter: Interpreter
    sandboxed: bool
    cluster: str | None = None
    variables: tuple[tuple[str, str], ...] = ()

    def environment(self, folder: Path) -> Environment:
        return Environment(
            Repository(folder), self.interpreter, self.sandboxed, cluster=self.cluster, variables=self.variables
        )


T = TypeVar("T", bound=Task)
Judge = Callable[[T, str], Awaitable[Verdicts]]
"""Runs a task's tests on an answer. It is given one answer at a time, and raises for none."""


class Suite(ABC, Generic[T]):
    """Suites and tasks can be pickled, so that trials can run elsewhere."""

    name: str
    tasks: list[T]
    has_old_tests = False
    """Whether a judge also runs tests that are not the task's own, some of which may fail with any answer."""

    @abstractmethod
    def judge(self, rig: Rig, folder: Path) -> AbstractAsyncContextManager[Judge[T]]:
        """`folder` is an empty one of its own."""

    def settled(self, chosen: list[T], new_tests: dict[str, list[str]]) -> list[T]:
        """The run's tasks in their order, once it is known which can run, and which tests each has to make pass."""
        return chosen

    def lay_out(self, task: T, folder: Path) -> None:
        """Fill an empty folder with what the solver starts from: no evaluated body, and none of the task's tests."""
        return

    def lay_out_ground(self, task: T, folder: Path) -> None:
        """Fill an empty folder with what Tacitly may learn from, for all the tasks of this one's ground."""
        self.lay_out(task, folder)

    def stock(self, library: Library, task: T, options: Options) -> None:
        """Add the entries and cases that belong to this task's ground."""
        return

    def answer(self, task: T, diff: str, folder: Path) -> str:
        """What the judge takes, from the solver's diff or from the folder that it has been applied to."""
        return diff
