"""Scores answers against two controls: the reference must pass, and the empty answer must fail."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tacitly.bench.store import RunStore
from tacitly.bench.suite import Judge, Rig, Suite, Task, Verdicts
from tacitly.project.digest import digest
from tacitly.trials.cluster import Worker
from tacitly.trials.lab import pool_size

Trials = Callable[[Task, str], Awaitable[Verdicts]]
"""Runs any number of trials at once, here or elsewhere. All that a benchmark scores goes through one of these."""


@asynccontextmanager
async def pooled_trials(suite: Suite[Any], rig: Rig, scratch: Path) -> AsyncIterator[Trials]:
    """A pool of judges, started as they are needed."""
    idle: list[Judge[Any]] = []
    slots = asyncio.Semaphore(pool_size(rig.cluster))
    async with AsyncExitStack() as stack:

        async def start() -> Judge[Any]:
            if rig.cluster:
                worker = Worker(rig.cluster, partial(suite.judge, rig))
                stack.push_async_callback(worker.close)
                return worker
            folder = stack.enter_context(TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True))
            return await stack.enter_async_context(suite.judge(rig, Path(folder)))

        async def trial(task: Task, code: str) -> Verdicts:
            async with slots:
                judge = idle.pop() if idle else await start()
                verdicts = await judge(task, code)
                idle.append(judge)
                return verdicts

        yield trial


@dataclass(frozen=True)
class Controls:
    new: list[str]
    """The tests that the reference passes and the empty answer does not."""
    old: list[str]
    """Those that both pass."""
    skipped: str = ""


@dataclass(frozen=True)
class Score:
    passed: bool
    pass_ratio: float
    """The share of the task's own tests that pass."""
    regressions: int
    """Tests that the answer breaks."""
    detail: str = ""


class Scorer:
    """No trial is run twice in one store, except that the next run repeats one that timed out."""

    def __init__(self, suite: Suite[Any], rig: Rig, trials: Trials, store: RunStore) -> None:
        self._suite, self._trials, self._store = suite, trials, store
        self._stamp = rig.environment(store.folder).stamp
        self._running: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # A busy machine may be the cause, which must not fail an answer for good.
        self._timed_out: dict[str, Verdicts] = {}

    async def controls(self, task: Task) -> Controls:
        if task.skipped:
            return Controls([], [], task.skipped)
        reference = await self._verdicts(task, task.reference)
        passing = [name for name, passed in reference.tests.items() if passed]
        if not passing or (len(passing) < len(reference.tests) and not self._suite.has_old_tests):
            return Controls([], [], f"the reference fails here: {reference.detail or 'no test ran'}")
        before = (await self._verdicts(task, "")).tests
        new, old = [name for name in passing if not before.get(name)], [name for name in passing if before.get(name)]
        return Controls(new, old, "" if new else "its tests pass without it")

    async def score(self, task: Task, code: str) -> Score:
        controls, verdicts = await self.controls(task), await self._verdicts(task, code)
        passing = {name for name, passed in verdicts.tests.items() if passed}
        if self._suite.has_old_tests and passing >= set(controls.new) and not passing >= set(controls.old):
            again = await self._verdicts(task, code, "again")  # an old test may be flaky
            passing |= {name for name, passed in again.tests.items() if passed}
        own = controls.new if self._suite.has_old_tests else controls.new + controls.old
        failing = [name for name in controls.new + controls.old if name not in passing]
        detail = "" if not failing else f"fails {failing[0]}" if self._suite.has_old_tests and passing else None
        return Score(
            not failing,
            len(passing.intersection(own)) / len(own),
            len(set(controls.old) - passing),
            verdicts.detail if detail is None else detail,
        )

    async def _verdicts(self, task: Task, code: str, occasion: str = "") -> Verdicts:
        trial = [task.shared] if task.shared and code == task.reference else [task.id, task.stamp, code]
        key = digest(self._suite.name, *trial, self._stamp, occasion)
        async with self._running[key]:
            if (verdicts := self._timed_out.get(key) or self._store.get(key, Verdicts)) is None:
                verdicts = await self._trials(task, code)
                if verdicts.timed_out:
                    self._timed_out[key] = verdicts
                else:
                    self._store.put(key, verdicts)
        return verdicts
