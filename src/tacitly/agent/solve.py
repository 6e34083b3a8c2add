"""The built-in agent: does a task in a copy, with lessons and the library at the start and in its tools."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from tacitly.agent.knowledge import Knowledge
from tacitly.agent.outcome import command_passes, tests_pass
from tacitly.agent.tools import Tools, Touched
from tacitly.agent.working_copy import WorkingCopy
from tacitly.delivery.briefs import Briefer
from tacitly.delivery.targets import find_targets
from tacitly.graph import Graph
from tacitly.lessons.lesson import Lesson
from tacitly.library.retrieval.found import Found, described
from tacitly.models.answers import Solution
from tacitly.models.asker import Asker
from tacitly.models.questions import OverBudget, Unanswered, Unavailable, Usage, Workspace
from tacitly.project.scratch import temporary_folder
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
    passed: bool | None = None
    """From running the tests that bear on the change. None where none does, or it cannot be told."""
    entries: list[str] = field(default_factory=list)
    """The ids of the entries that the agent was given at the start."""
    cases: list[str] = field(default_factory=list)
    code: str = ""
    """The Python that was written or changed, outside the tests, with its imports."""
    stored_case: str = ""
    """The id under which it was kept as a case."""
    interrupted: bool = False
    """Whether the model was unavailable, which says nothing of the task."""


async def solve(
    task: str,
    environment: Environment,
    graph: Graph,
    briefer: Briefer,
    asker: Asker,
    knowledge: Knowledge | None = None,
    test: str | None = None,
    review: Callable[[str], Awaitable[str]] | None = None,
    judged: bool = True,
) -> Solved:
    """`review` may object to the diff, once. Unless `judged`, no test is run on the result."""
    repository = environment.repository

    def on_touch(lines: Touched, action: str) -> str:
        return briefer.on_touch(copy.functions(lines), action).text

    async def workspace() -> Workspace:
        own = Tools(environment, copy.work, on_touch).workspace(writable=True)
        return replace(own, tools=(*own.tools, *(knowledge.tools if knowledge else ())))

    async def ask(brief: str, diff: str) -> Solution:
        fields = {"task": task, "brief": brief, "diff": diff, "reference": described(found), "test": test}
        # The answer describes edits to this copy, so it cannot be reused for another.
        return await asker.ask(Solution, "", workspace, folder.name, is_alone=not environment.sources, **fields)

    with temporary_folder() as folder:
        copy = WorkingCopy(environment, graph, folder)
        found, brief = Found(), briefer.at_start(find_targets(repository, graph, task), task)
        try:
            if knowledge:
                found = await knowledge.at_start(task)
            solution = await ask(brief.text, "")
            # An agent with tools of its own was told nothing as it went: tell it now.
            if late := on_touch(copy.changed_lines(), task):
                solution = await ask(late, copy.diff())
            if review and (objection := await review(copy.diff())):
                solution = await ask(objection, copy.diff())
            summary, finished, interrupted = solution.summary, True, False
        except (Unanswered, Unavailable, OverBudget) as reason:
            summary, finished = f"The model did not finish: {str(reason) or 'the budget is spent'}", False
            interrupted = isinstance(reason, Unavailable)
        diff, code = copy.diff(), copy.new_code()
        passed = None
        if finished and test:
            passed = await command_passes(environment, copy.work, test)
        elif finished and diff and judged:
            passed = await tests_pass(environment, copy.before, copy.after, copy.changed_spans())
        entries, cases = [entry.id for entry in found.entries], [case.id for case in found.cases]
        told = list(briefer.told.values())
        return Solved(diff, summary, finished, told, asker.spent, passed, entries, cases, code, "", interrupted)
