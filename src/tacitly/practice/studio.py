"""All that the steps of one `learn` run share."""

import ast
import asyncio
import re
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from tacitly.agent.tools import Tools
from tacitly.graph import Edge, Function, Graph
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.organise import neighbours
from tacitly.models.questions import Workspace
from tacitly.practice.checking.renames import names_in
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.journal import Journal
from tacitly.project.repository import Repository, ignore_rules, is_worth_learning
from tacitly.project.scratch import scratch_folder
from tacitly.project.settings import Settings
from tacitly.trials.copies import heading_of, mirror
from tacitly.trials.lab import Lab
from tacitly.trials.remedies import remedies
from tacitly.trials.runtime.rewrite import Definition, body_of, parse_definition
from tacitly.trials.survey import Survey, extend_survey

T = TypeVar("T")
_GENERATED = re.compile(rb"(?is)@generated|generated.{0,200}do not (edit|modify)|do not (edit|modify).{0,200}generated")
_FIXTURE = re.compile(r"(setUp|tearDown|asyncSetUp|asyncTearDown)(Class|TestData)?")
_SHOWN_NEIGHBOURS = 6
_NAMED_NEIGHBOURS = 16
_EXCERPT_LINES = 24


class Skipped(Exception):
    """This function cannot be practised; the message says why."""


@dataclass(frozen=True)
class Neighbour:
    id: str
    relation: str
    source: str


@dataclass
class Studio:
    graph: Graph
    settings: Settings
    lab: Lab
    journal: Journal
    say: Callable[[str], None]
    survey_seconds: float
    _lines: dict[str, list[str]] = field(default_factory=dict)
    _calls: dict[str, list[Edge]] = field(default_factory=dict)
    _flows: dict[str, list[Edge]] = field(default_factory=dict)

    @cached_property
    def functions(self) -> list[Function]:
        """Those that may be learned from."""
        is_excluded = ignore_rules(self.settings.exclude)
        paths = {path for path in self.lab.environment.sources if is_worth_learning(path) and not is_excluded(path)}
        paths = {path for path in paths if not _GENERATED.search(heading_of(self.lab.original / path))}
        return [
            function
            for function in self.graph.functions()
            if function.path in paths and not _FIXTURE.fullmatch(function.name)
        ]

    @cached_property
    def by_id(self) -> dict[str, Function]:
        return {function.id: function for function in self.functions}

    @cached_property
    def names(self) -> dict[Function, set[str]]:
        """The identifiers in each function."""
        return {function: names_in(self.source(function)) for function in self.functions}

    @cached_property
    def freshness(self) -> Freshness:
        return Freshness(self.lab.environment.repository)

    def require_practicable(self, names: tuple[str, ...]) -> None:
        if not self.functions:
            root = self.lab.environment.repository.root
            raise TacitlyError(f"{root} has no Python functions to learn from. -C DIR names another folder.")
        if others := set(names) - self.by_id.keys():
            raise TacitlyError(f"{min(others)} is a test, an example, a script or excluded, and is not practised.")

    async def once(self, function: Function, inputs: object, kind: type[T], step: Callable[[], Awaitable[T]]) -> T:
        """A step that runs code. Its result is kept, since the next question quotes it and must come out the same."""
        key = digest(function.id, self.source(function), self.lab.environment.stamp, kind.__name__, inputs)
        return await self.journal.once("step", key, kind, step)

    def state_flows(self, function: str) -> list[Edge]:
        """The edges along which others read the state that `function` writes."""
        if function not in self._flows:
            self._flows[function] = [e for e in self.graph.incoming(function) if e.kind == "data" and e.via != "result"]
        return self._flows[function]

    def calls(self, function: str) -> list[Edge]:
        if function not in self._calls:
            self._calls[function] = [edge for edge in self.graph.outgoing(function) if edge.kind == "call"]
        return self._calls[function]

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = Repository(self.lab.original).read_source(path).split("\n")
        return self._lines[path]

    def source(self, function: Function) -> str:
        """From `def` on, indented as in its file."""
        return "\n".join(self.lines(function.path)[function.line - 1 : function.end_line])

    def definition(self, function: Function) -> Definition:
        """Its line 1 is the `def` line."""
        try:
            return parse_definition(self.source(function))
        except SyntaxError as error:
            raise Skipped("its syntax is newer than the Python that runs Tacitly") from error

    def excerpt(self, function: Function, focus: set[int], limit: int = _EXCERPT_LINES) -> str:
        """The signature, the summary and up to `limit` lines of the body, those nearest `focus` first."""
        lines = self.lines(function.path)
        try:
            definition = self.definition(function)
        except Skipped:
            return lines[function.line - 1]
        start = function.line - 1 + next((node.lineno for node in body_of(definition)), function.end_line)
        code = [n for n in range(start, function.end_line + 1) if lines[n - 1].strip()]
        kept = set(sorted(code, key=lambda n: min((abs(n - line) for line in focus), default=n))[:limit])
        indent = " " * definition.col_offset
        shown = [f"{indent}def {function.name}({ast.unparse(definition.args)[:200]}):"]
        shown[0] += f"  # {function.summary[:160]}" * bool(function.summary)
        for is_kept, numbers in groupby(code, kept.__contains__):
            shown += [lines[number - 1] for number in numbers] if is_kept else [f"{indent}    ..."]
        return "\n".join(shown)

    def decorators(self, function: Function) -> str:
        return " ".join(line.strip() for line in self.lines(function.path)[function.first_line - 1 : function.line - 1])

    def meeting_lines(self, function: Function, other: str) -> set[int]:
        """The lines of `function` that join it to `other`."""
        reads = (line for e in self.graph.outgoing(function.id) if e.target == other for line in e.source_lines)
        writes = (line for e in self.graph.incoming(function.id) if e.source == other for line in e.target_lines)
        return {*reads, *writes}

    def surroundings(self, function: Function) -> list[Neighbour]:
        copied = set(self.lab.environment.files)
        around = [pair for pair in neighbours(self.graph, function) if pair[0].path in copied]
        around = [pair for pair in around if not pair[0].id.startswith(f"{function.id}.")]
        return [
            Neighbour(
                other.id,
                relation,
                self.excerpt(other, self.meeting_lines(other, function.id)) if rank < _SHOWN_NEIGHBOURS else "",
            )
            for rank, (other, relation) in enumerate(around[:_NAMED_NEIGHBOURS])
        ]

    @cached_property
    def _state(self) -> str:
        environment = self.lab.environment
        times = [(path, (self.lab.original / path).stat().st_mtime_ns) for path in environment.files]
        return digest(environment.stamp, times)

    @cached_property
    def _survey(self) -> asyncio.Task[Survey]:
        async def take() -> Survey:
            return self.journal.get("survey", self._survey_key, Survey) or await self.survey_further(Survey())

        return asyncio.create_task(take())

    @property
    def _survey_key(self) -> str:
        return digest(self._state, self.survey_seconds)

    async def survey_further(self, survey: Survey) -> Survey:
        is_first = not survey.collected
        await extend_survey(survey, self.lab, self.survey_seconds)
        self.journal.forget("survey")
        self.journal.put("survey", self._survey_key, survey)
        async with self.lab.runner() as runner:
            lines = [
                f"Tests left out: {path}: {problem}" for path, problem in list(runner.problems.items())[: 3 * is_first]
            ]
        lines += [survey.summary()] * bool(survey.collected)
        for line in [*lines, *remedies(lines, self.lab.environment)]:
            self.say(line)
        return survey

    async def survey(self) -> Survey:
        return await self._survey

    async def module_name(self, function: Function) -> str:
        async def load() -> dict[str, str]:
            async with self.lab.runner() as runner:
                return await runner.load(function.path)

        loaded = await self.journal.once("import", digest(function.path, self._state), dict[str, str], load)
        if "error" in loaded:
            raise Skipped(f"{function.path} cannot be imported: {loaded['error']}")
        return loaded["module"]

    def workspace(
        self, function: Function, fill: Callable[[Path], None] | None = None
    ) -> Callable[[], Awaitable[Workspace]]:
        """A copy for questions about `function`, whole or as `fill` makes it. It outlives a run that has to wait."""
        environment = self.lab.environment
        name = re.sub("[:\ud800-\udfff]", "_", environment.repository.root.name)  # it goes into PYTHONPATH and a prompt
        folder = self._workspaces(function, masked=fill is not None) / name

        async def make() -> Workspace:
            if not folder.exists():
                draft = folder.with_name(f"{folder.name}.draft")
                fill(draft) if fill else mirror(self.lab.original, environment.files, draft)
                draft.rename(folder)
            return Tools(environment, folder).workspace()

        return make

    def clear_workspaces(self, function: Function) -> None:
        for masked in (True, False):
            shutil.rmtree(self._workspaces(function, masked), ignore_errors=True)

    def _workspaces(self, function: Function, masked: bool) -> Path:
        base = scratch_folder(self.lab.environment.repository, "workspaces")
        return base / digest(function.id, self.source(function), masked)
