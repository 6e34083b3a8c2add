"""Has the built-in agent do one task in one arm."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tacitly.agent.solve import solve
from tacitly.api.retrieval import Retriever
from tacitly.api.runs import asking_to_solve
from tacitly.bench import trees
from tacitly.bench.arms import Arm
from tacitly.bench.grounds import copy_lessons, laid_out
from tacitly.bench.suite import Rig, Suite, Task
from tacitly.bench.telling import ArmBriefer, ArmKnowledge
from tacitly.graph import Graph
from tacitly.lessons.store import LessonStore
from tacitly.library.retrieval.finder import Finder
from tacitly.models.questions import Unavailable
from tacitly.models.queue import WORK, Queue
from tacitly.practice.checking.check import check
from tacitly.practice.checking.checked import Checked
from tacitly.practice.learn import verify
from tacitly.practice.options import Options
from tacitly.project.repository import Repository
from tacitly.project.scratch import scratch_folder
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment


@dataclass(frozen=True, kw_only=True)
class Solve:
    code: str
    summary: str = ""
    lessons: list[str] = field(default_factory=list)
    """The ids of those that were told."""
    entries: list[str] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    tokens: int = 0
    """0 through `work`, which cannot see what an agent spends."""
    dollars: float = 0.0
    seconds: float = 0.0


@dataclass
class Solver:
    suite: Suite[Any]
    rig: Rig
    options: Options
    home: Repository
    """Whose queue holds the questions."""
    config: str
    say: Callable[[str], None]
    _retrievers: dict[Path, Retriever] = field(default_factory=dict)

    @contextmanager
    def start_of(self, task: Task, arm: Arm, lessons: Path) -> Iterator[Path]:
        """The task's code, with the lessons of the repository at `lessons`. Those that no longer fit it are stale."""
        with TemporaryDirectory(dir=scratch_folder(self.home, "bench"), ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "repository")
            repository = laid_out(folder, partial(self.suite.lay_out, task), self.config)
            if arm.lessons != "none":
                copy_lessons(lessons, repository, arm.propagation)
            try:
                yield folder
            finally:
                shutil.rmtree(scratch_folder(repository, ""), ignore_errors=True)

    async def solve(self, task: Task, arm: Arm, folder: Path, library: Path) -> Solve:
        """Leaves the result in `folder`. Raises `Unavailable` where the model was, which is no failure of the arm."""
        environment = self.rig.environment(folder)
        repository = environment.repository
        graph = Graph.load(repository)
        if any(lesson.status == "stale" for lesson in LessonStore(repository).current(graph)):
            await verify(environment, (), self.say)  # as a team's CI would have, with no model
        started = time.time()
        briefer = ArmBriefer(arm, graph, LessonStore(repository), Settings.load(repository))
        finder, queue = self._finder(library) if arm.uses_library else None, Queue(self.home)
        with ExitStack() as stack:
            asker, refiner = asking_to_solve(stack, environment, self.options, bool(finder) and arm.refined, queue)
            knowledge = ArmKnowledge(arm, briefer, finder, refiner, self.say)
            review = partial(self._broken, environment) if arm.check else None
            solved = await solve(task.text, environment, graph, briefer, asker, knowledge, None, review, judged=False)
        if solved.interrupted:
            raise Unavailable(solved.summary)
        if refiner:
            solved.usage.add(refiner.spent)
        if self.options.model == WORK:  # its wait in the queue is not the agent's time
            started = max(started, min(queue.get(question).claimed_at for question in asker.asked))
        trees.apply(folder, solved.diff)
        return Solve(
            code=self.suite.answer(task, solved.diff, folder),
            summary=solved.summary,
            lessons=[lesson.root for lesson in solved.lessons],
            entries=solved.entries,
            cases=solved.cases,
            tokens=solved.usage.tokens,
            dollars=solved.usage.dollars,
            seconds=round(time.time() - started, 1),
        )

    def _finder(self, library: Path) -> Finder | None:
        if library not in self._retrievers:
            self._retrievers[library] = Retriever(Repository(library), self.say)
        return None if self._retrievers[library].is_empty else self._retrievers[library].finder()

    async def _broken(self, environment: Environment, diff: str) -> str:
        folder = environment.repository.root
        trees.apply(folder, diff)
        try:
            checked = await check(self.rig.environment(folder), "HEAD", self.say)
        finally:
            trees.apply(folder, diff, "--reverse")
        return Checked(checked.broken).text() if checked.broken else ""
