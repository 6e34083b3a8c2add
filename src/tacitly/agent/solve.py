"""The built-in agent: does a task in a copy, with lessons at the start and in its tool results."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from filelock import FileLock

from tacitly.agent.tools import Tools, Touched
from tacitly.delivery.briefs import Briefer
from tacitly.delivery.targets import find_targets
from tacitly.graph import Function, Graph
from tacitly.lessons.lesson import Lesson
from tacitly.models.answers import Solution
from tacitly.models.asker import Asker
from tacitly.models.questions import OverBudget, Unanswered, Unavailable, Usage, Workspace
from tacitly.models.work import SOLVING_LOCK
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.scratch import scratch_folder
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment


@dataclass(frozen=True)
class Solved:
    diff: str
    """For `git apply`. The repository itself is unchanged."""
    summary: str
    finished: bool
    """False where the model gave up or failed; the diff is then as far as it got."""
    lessons: list[Lesson]
    usage: Usage


async def solve(task: str, environment: Environment, graph: Graph, briefer: Briefer, asker: Asker) -> Solved:
    repository = environment.repository
    folder = Path(tempfile.mkdtemp(dir=scratch_folder(repository, "solve")))
    lock = FileLock(folder / SOLVING_LOCK)
    copy = _Copy(environment, graph, folder)
    tools = Tools(environment, copy.work, lambda lines, action: briefer.on_touch(copy.functions(lines), action).text)

    async def workspace() -> Workspace:
        return tools.workspace(writable=True)

    try:
        lock.acquire()
        brief = briefer.at_start(find_targets(repository, graph, task), task)
        try:
            # The answer describes edits to this copy, so it cannot be reused for another.
            solution = await asker.ask(Solution, "", workspace, folder.name, task=task, brief=brief.text, diff="")
            # An agent with tools of its own was told nothing as it went: tell it now.
            if late := briefer.on_touch(copy.functions(copy.changed_lines()), task).text:
                solution = await asker.ask(
                    Solution, "", workspace, folder.name, task=task, brief=late, diff=copy.diff()
                )
            summary, finished = solution.summary, True
        except (Unanswered, Unavailable, OverBudget) as reason:
            summary, finished = f"The model did not finish: {str(reason) or 'the budget is spent'}", False
        return Solved(copy.diff(), summary, finished, list(briefer.told.values()), asker.spent)
    finally:
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


class _Copy:
    """The agent's workspace, beside the untouched copy that it is compared with."""

    def __init__(self, environment: Environment, graph: Graph, folder: Path) -> None:
        self._graph = graph
        self._files = environment.files
        # `git apply` reads paths from the top of the git repository, which may be above the project.
        prefix = environment.repository.git_prefix
        self._before, self._after, self.work = folder / "a" / prefix, folder / "b" / prefix, folder / "workspace"
        for destination in (self._before, self.work):
            mirror(environment.repository.root, self._files, destination)

    def functions(self, touched: Touched) -> list[Function]:
        """The graph knows the lines from before the edits. New lines count as the old ones on each side."""
        found = []
        for path, lines in touched.items():
            if not (functions := self._graph.in_file(path)):
                continue
            old: set[int] = set()
            for tag, start, stop, new_start, new_stop in self._changes(path):
                hit = [line for line in lines if new_start < line <= max(new_stop, new_start + 1)]
                if tag == "equal":
                    old.update(line - new_start + start for line in hit)
                elif hit:
                    old.update(range(start + 1, stop + 1) or range(start - 2, start + 2))
            found += [f for f in functions if any(f.first_line <= line <= f.end_line for line in old)]
        return found

    def changed_lines(self) -> Touched:
        sources = (path for path in self._files if path.endswith(".py") and self._is_changed(path))
        return {path: {c[3] + 1 for c in self._changes(path) if c[0] != "equal"} for path in sources}

    def diff(self) -> str:
        own = Repository(self.work).walk()
        kept = [path for path in {*own, *self._files} if self._is_readable(path)]
        mirror(self.work, kept, self._after)
        options = ["--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--binary"]
        compared = subprocess.run(["git", "diff", *options, "a", "b"], cwd=self.work.parent, capture_output=True)
        if compared.returncode > 1:
            raise TacitlyError(f"git cannot compare the copies: {compared.stderr.decode(errors='replace')}")
        return compared.stdout.decode("utf-8", "surrogateescape")

    def _is_readable(self, path: str) -> bool:
        """Sandboxed code may have left a link to what it cannot read itself."""
        return (self.work / path).is_file() and (self.work / path).resolve().is_relative_to(self.work)

    def _is_changed(self, path: str) -> bool:
        return self._is_readable(path) and (self._before / path).read_bytes() != (self.work / path).read_bytes()

    def _changes(self, path: str) -> list[tuple[str, int, int, int, int]]:
        old, new = ((folder / path).read_bytes().splitlines() for folder in (self._before, self.work))
        return [*SequenceMatcher(None, old, new).get_opcodes()]
