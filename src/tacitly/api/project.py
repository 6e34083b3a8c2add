"""The Python API. Slow imports wait until a method needs them, so that a brief is quick."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tacitly.delivery.briefs import Brief, Briefer
from tacitly.delivery.targets import find_function, find_targets
from tacitly.graph import Function, Graph
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.lessons.outcomes import Outcomes
from tacitly.lessons.store import LessonStore
from tacitly.practice.options import Options
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.settings import Settings

if TYPE_CHECKING:
    from tacitly.agent.solve import Solved
    from tacitly.api.checking import Checked, Verified
    from tacitly.api.doctor import Check
    from tacitly.api.hosts import Hosts
    from tacitly.api.library import Library
    from tacitly.api.outcomes import Reported
    from tacitly.api.page import Page
    from tacitly.api.retrieval import Retriever
    from tacitly.api.work import Work
    from tacitly.delivery.export import Exported
    from tacitly.graph.tracing import Trace
    from tacitly.practice.report import Report

_DEFAULTS = Options()
_MAX_LESSON_CHARACTERS = 1000


class Project:
    """The repository at or above `folder`. `say` receives progress and warnings, a line at a time."""

    def __init__(self, folder: str | Path = ".", say: Callable[[str], None] = lambda line: None) -> None:
        self.repository = Repository.containing(folder)
        self.say = say

    def learn(self, options: Options = _DEFAULTS) -> "Report":
        """Practise, or resume practising, and store the lessons."""
        from tacitly.api.runs import run_learn

        return run_learn(self.repository, options, self.say)

    def solve(self, task: str, options: Options) -> "Solved":
        """Have the built-in agent do a task in a copy. Needs `options.model`."""
        from tacitly.api.runs import run_solve

        graph = self.graph()
        solved = run_solve(self.repository, task, options, graph, self._briefer(graph), self.say)
        if solved.passed is not None:
            shown = {lesson.root for lesson in solved.lessons}
            Outcomes(self.repository).record(shown, solved.passed, Settings.load(self.repository).beta)
        return solved

    def doctor(self, options: Options = _DEFAULTS) -> list["Check"]:
        from tacitly.api.doctor import examine

        return examine(self.repository, options)

    @property
    def work(self) -> "Work":
        """The questions that wait for the user's own agent."""
        from tacitly.api.work import Work

        return Work(self.repository, self.say)

    def check(self, base: str = "HEAD", options: Options = _DEFAULTS) -> "Checked":
        """Replay the witnesses of the lessons that the change since `base` could affect."""
        from tacitly.api.checking import run_check

        return run_check(self.repository, base, options, self.say)

    def verify(self, ids: Sequence[str] = (), options: Options = _DEFAULTS) -> "Verified":
        """Re-prove, re-anchor or retire the stale lessons, or those named."""
        from tacitly.api.checking import run_verify

        return run_verify(self.repository, ids, options, self.say)

    def outcome(self, passed: bool, conversation: str | None = None) -> "Reported":
        """Report how the task of a host's conversation ended; by default, of the one under way."""
        from tacitly.api.outcomes import report_outcome, require_conversation

        named = [require_conversation(self.repository, conversation)] if conversation else None
        return report_outcome(self.repository, passed, named)

    @property
    def hosts(self) -> "Hosts":
        """The agents that Tacitly can be installed in."""
        from tacitly.api.hosts import Hosts

        return Hosts(self.repository, self.say)

    @property
    def library(self) -> "Library":
        """Entries and cases from outside the repository."""
        from tacitly.api.library import Library

        return Library(self.repository, self.say)

    @cached_property
    def retriever(self) -> "Retriever":
        from tacitly.api.retrieval import Retriever

        return Retriever(self.repository, self.say)

    def graph(self) -> Graph:
        """Of the files as they are now."""
        return Graph.load(self.repository)

    def trace(self, options: Options = _DEFAULTS) -> "Trace":
        """Run the tests, and add to the graph the calls that happen and the functions that each test reaches."""
        from tacitly.api.runs import run_trace

        return run_trace(self.repository, options)

    def function(self, name: str) -> Function:
        """By id, or by a name that only one function has."""
        return find_function(self.graph(), name)

    def brief(self, target: str) -> Brief:
        """What an agent would be told about a function id, a `file[:lines]` or a task's text."""
        graph = self.graph()
        return self._briefer(graph).at_start(find_targets(self.repository, graph, target), target)

    def lessons(self, anchor: str | None = None) -> list[Lesson]:
        """As they stand now: one whose code has changed is stale."""
        graph = self.graph()
        wanted = anchor and find_function(graph, anchor).id
        return self._store().at(graph, wanted) if wanted else self._store().current(graph)

    def lesson(self, id: str) -> Lesson:
        store = self._store()
        return store.current(self.graph(), [store.get(id)])[0]

    def add_lesson(self, anchor: str, trigger: str, content: str) -> Lesson:
        """A person's own lesson. It has no witness, and is told from now on."""
        if not all(0 < len(text.strip()) <= _MAX_LESSON_CHARACTERS for text in (trigger, content)):
            raise TacitlyError(f"A trigger and a content are each 1 to {_MAX_LESSON_CHARACTERS} characters.")
        function, store = self.function(anchor), self._store()
        lesson = Lesson(
            id=digest(function.id, content.strip()),
            anchor=function.id,
            trigger=trigger.strip(),
            content=content.strip(),
            confidence=1.0,
            fingerprints=Freshness(self.repository, store).fingerprints([function.id]),
        )
        if not store.add(lesson):
            raise TacitlyError(f"That lesson exists. To change it, edit {store.folder / lesson.id}.toml.")
        return store.get(lesson.id)

    def retire(self, id: str, reason: str = "retired by a person") -> list[Lesson]:
        """Stop telling a lesson and the copies propagated from it. Their files stay, so it is not learned anew."""
        store = self._store()
        family = store.with_copies(store.get(id).id)
        retired = [replace(lesson, status="retired", reason=reason) for lesson in family]
        for lesson in retired:
            store.save(lesson)
        return retired

    def confirm(self, id: str) -> Lesson:
        """Vouch that a stale lesson is true of the code as it is now."""
        from tacitly.api.launch import learning_lock
        from tacitly.practice.checking.confirm import confirm

        with learning_lock(self.repository):
            return confirm(self._store(), self.graph(), id)

    def export(self, host: str | None = None, write: bool = False) -> "Exported":
        """The lessons that are told, as a section of AGENTS.md or as a host's path-scoped rules."""
        from tacitly.delivery.export import export

        threshold = Settings.load(self.repository).threshold
        told = [lesson for lesson in self.lessons() if lesson.status == "active" and lesson.confidence >= threshold]
        return export(self.repository, told, host, write)

    def report(self, output: str | Path | None = None) -> "Page":
        """Write one HTML file that shows the lessons; by default, where git ignores it."""
        from tacitly.api.page import destination, write_page

        path = destination(self.repository, output)
        return write_page(self.graph(), self._store(), path)

    def _store(self) -> LessonStore:
        store = LessonStore(self.repository)
        for path, problem in store.problems:
            self.say(f"Skipped {path}: {problem}")
        return store

    def _briefer(self, graph: Graph) -> Briefer:
        return Briefer(graph, self._store(), Settings.load(self.repository))
