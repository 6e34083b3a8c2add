"""The harness: choose the tasks that can run, learn, solve in each arm, score and report."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from tacitly.api.launch import complete
from tacitly.bench.arms import ARMS
from tacitly.bench.grounds import Grounds
from tacitly.bench.plan import Plan, read_answers
from tacitly.bench.report import Report, Result, Skip
from tacitly.bench.scoring import Scorer, Trials, pooled_trials
from tacitly.bench.sequence import Evolution, Evolved
from tacitly.bench.solving import Solve, Solver
from tacitly.bench.store import RunStore
from tacitly.bench.suite import Rig, Suite, Task
from tacitly.models.asker import together
from tacitly.models.questions import Unavailable
from tacitly.models.queue import WORK
from tacitly.practice.options import Options
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.scratch import scratch_folder
from tacitly.project.settings import Settings
from tacitly.trials.interpreter import find_interpreter
from tacitly.trials.lab import pool_size


def run_bench(home: Repository, suite: Suite[Any], plan: Plan, options: Options, say: Callable[[str], None]) -> Report:
    """`home` is the project from which it is run. Only its git-ignored folder is written."""
    if not (options.model or plan.answers or plan.reference):
        raise TacitlyError("Name a model with --model, or score --answers FILE or the --reference.")
    return _Run(home, suite, plan, options, say).report()


class _Run:
    def __init__(
        self, home: Repository, suite: Suite[Any], plan: Plan, options: Options, say: Callable[[str], None]
    ) -> None:
        self._home, self._suite, self._plan, self._say = home, suite, plan, say
        self._answers = read_answers(plan.answers) if plan.answers else {}
        self._rig = Rig(
            find_interpreter(home, options.python), options.sandbox, options.ray, Settings.load(home).variables
        )
        self._options = replace(options, python=str(self._rig.interpreter.executable), copy_of=str(home.root))
        self._store = RunStore(Path(plan.folder) if plan.folder else home.local_folder / "bench")
        config = home.state_path("config.toml")
        self._config = config.read_text("utf-8-sig") if config.exists() else ""
        self._grounds = Grounds(suite, plan, self._options, self._store, self._config, say)
        self._solver = Solver(suite, self._rig, self._options, home, self._config, say)
        self._skips: list[Skip] = []
        self._results: dict[tuple[str, str], Result] = {}
        self._tokens, self._stopped = 0, ""

    def report(self) -> Report:
        tasks, learning = complete(self._choose()), []
        if self._answers or self._plan.reference:
            arms = ["answers" if self._answers else "reference"]
            complete(self._score_given(tasks, arms[0]))
        else:
            arms = list(self._plan.arms)
            firsts = {task.ground: task for task in reversed(tasks)}.values()
            prepared = (self._grounds.prepare(task, ARMS[arm]) for task in firsts for arm in arms)
            learning = list(dict.fromkeys(filter(None, prepared)))
            if any(ARMS[arm].cases for arm in arms):
                self._grounds.refuse_known_answers(tasks)
            complete(self._solve_all(tasks))
        results = [self._results[task.id, arm] for task in tasks for arm in arms if (task.id, arm) in self._results]
        return Report.of(self._suite.name, arms, results, self._skips, learning, self._stopped)

    def _trials(self) -> AbstractAsyncContextManager[Trials]:
        return pooled_trials(self._suite, self._rig, scratch_folder(self._home, "bench"))

    def _named(self) -> list[Task]:
        tasks: list[Task] = self._suite.tasks
        example = f" One id is {tasks[0].id}." if tasks else ""
        if unknown := self._answers.keys() - {task.id for task in tasks}:
            raise TacitlyError(f"{self._plan.answers} answers {min(unknown)}, which is no task.{example}")
        wanted: set[str] = set()
        for pattern in self._plan.only:
            if not (ids := {task.id for task in tasks if task.id == pattern or fnmatchcase(task.id, pattern)}):
                raise TacitlyError(f"No task matches {pattern}.{example}")
            wanted |= ids
        tasks = [task for task in tasks if task.id in wanted or not wanted]
        return [task for task in tasks if task.id in self._answers or not self._answers]

    async def _choose(self) -> list[Task]:
        """The first that can run, whatever order their controls finish in."""
        pending, chosen, new_tests = self._named(), list[Task](), dict[str, list[str]]()
        wanted = self._plan.tasks or len(pending)
        async with self._trials() as trials:
            scorer = Scorer(self._suite, self._rig, trials, self._store)
            while pending and len(chosen) < wanted:
                size = min(wanted - len(chosen), max(len(pending) // 10, 4 * pool_size(self._rig.cluster)))
                batch, pending = pending[:size], pending[size:]
                for task, controls in zip(batch, await together(map(scorer.controls, batch)), strict=True):
                    if controls.skipped:
                        self._skips.append(Skip(task.id, controls.skipped))
                    else:
                        chosen.append(task)
                        new_tests[task.id] = controls.new
                self._say(f"Controls: {len(chosen)} tasks can run, {len(self._skips)} cannot.")
        return self._suite.settled(chosen, new_tests) if chosen else []

    async def _score_given(self, tasks: list[Task], arm: str) -> None:
        async with self._trials() as trials:
            scorer = Scorer(self._suite, self._rig, trials, self._store)

            async def score(task: Task) -> None:
                code = self._answers.get(task.id, task.reference)
                self._results[task.id, arm] = Result.of(task.id, arm, Solve(code=code), await scorer.score(task, code))

            await together(map(score, tasks))

    async def _solve_all(self, tasks: list[Task]) -> None:
        arms, slots = self._plan.arms, asyncio.Semaphore(self._options.jobs)
        if self._options.model == WORK and tasks:
            self._say("Waiting for your agents to run `tacitly work next --kind solve`, a fresh one for each task.")
        async with self._trials() as trials:
            scorer = Scorer(self._suite, self._rig, trials, self._store)

            async def attend(task: Task, arm: str, lessons: Path | None = None) -> Result | None:
                async with slots:
                    solve = await self._solve(task, arm, lessons or self._grounds.lessons(task, ARMS[arm].practice))
                if solve:
                    self._results[task.id, arm] = Result.of(task.id, arm, solve, await scorer.score(task, solve.code))
                    self._say(f"[{len(self._results)}/{len(tasks) * len(arms)}] {task.id}")
                return self._results.get((task.id, arm))

            if self._plan.sequence:
                grounds = [[task for task in tasks if task.ground == one] for one in {t.ground: 0 for t in tasks}]
                await together(self._in_sequence(own, arm, attend) for own in grounds for arm in arms)
            else:  # A task's arms run side by side, in an order that tells nothing of which is which.
                await together(attend(t, arm) for t in tasks for arm in random.Random(t.id).sample(arms, len(arms)))

    async def _in_sequence(
        self, tasks: list[Task], name: str, attend: Callable[[Task, str, Path], Awaitable[Result | None]]
    ) -> None:
        arm, evolution = ARMS[name], Evolution(self._rig, self._options, self._store, self._config, self._say)
        lessons, last = self._grounds.lessons(tasks[0], arm.practice), None
        for task in tasks:
            spent = Evolved(0, 0)
            if last and arm.lessons != "none":
                lessons, spent = await evolution.after(last, lessons, arm, task.id, partial(self._suite.lay_out, task))
            if not (last := await attend(task, name, lessons)):
                return
            costs = replace(last, tokens=last.tokens + spent.tokens, dollars=last.dollars + spent.dollars)
            self._results[task.id, name] = costs

    async def _solve(self, task: Task, name: str, lessons: Path) -> Solve | None:
        arm, options, library = ARMS[name], self._options, self._grounds.library(task)
        given = [lessons.name] * (arm.lessons != "none") + [library.name, options.refiner] * arm.uses_library
        key = digest(self._suite.name, task.id, task.text, task.stamp, task.ground, options.model, name, given)
        if solve := self._store.get(key, Solve):
            return solve
        if self._tokens >= options.max_tokens:
            self._stopped = "the token budget is spent"
        if self._stopped:
            return None
        try:
            with self._solver.start_of(task, arm, lessons) as folder:
                solve = self._store.put(key, await self._solver.solve(task, arm, folder, library))
        except Unavailable as reason:
            self._stopped = str(reason)
            return None
        self._tokens += solve.tokens
        return solve
