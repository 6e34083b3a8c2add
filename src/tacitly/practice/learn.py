"""The main job: practise, keep what was proved, and organise it on the graph.

A run can stop anywhere. The next one replays it from the journal and the queue's answers, which costs nothing.
"""

import asyncio
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from tacitly.delivery.targets import find_function
from tacitly.graph import Function, Graph
from tacitly.lessons.lesson import Lesson
from tacitly.lessons.organise import Judge, RuleJudge, propagate, settle
from tacitly.lessons.store import LessonStore
from tacitly.models.answerers import asker_for
from tacitly.models.asker import Asker, together
from tacitly.models.questions import OverBudget, Unanswered, Unavailable, Waiting
from tacitly.models.queue import WORK, Queue
from tacitly.practice.attempts import attempt
from tacitly.practice.distil import distil
from tacitly.practice.drilling import run_drill
from tacitly.practice.drills import Drill, propose_drills
from tacitly.practice.judge import ModelJudge
from tacitly.practice.options import DEFAULT_DRILL_MINUTES, Options
from tacitly.practice.plan import Plan
from tacitly.practice.report import Outcome, Report, describe_usage
from tacitly.practice.selection import select
from tacitly.practice.studio import Skipped, Studio
from tacitly.practice.tasks import make_task
from tacitly.project.digest import digest
from tacitly.project.journal import Journal
from tacitly.project.scratch import scratch_folder
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment
from tacitly.trials.lab import Lab

_PRACTICE_SHARE = 0.85  # of the time and the tokens; the rest is kept for organising
_DRILL_SHARE = 0.96
_SURVEY_SHARE = 0.3
_SURVEY_SECONDS = 120.0


async def learn(environment: Environment, options: Options, say: Callable[[str], None]) -> Report:
    """The caller holds the repository's learning lock."""
    started = time.monotonic()
    repository = environment.repository
    settings, graph = Settings.load(repository), Graph.load(repository)
    for path, problem in graph.problems:
        say(f"Not indexed: {path}: {problem}")
    options = replace(options, only=tuple(find_function(graph, name).id for name in options.only))
    minutes = options.minutes or (None if options.model else DEFAULT_DRILL_MINUTES)
    survey_seconds = min(_SURVEY_SECONDS, minutes * 60 * _SURVEY_SHARE) if minutes else _SURVEY_SECONDS
    shutil.rmtree(scratch_folder(repository, "trials"), ignore_errors=True)  # what a killed run left
    async with Lab(environment, settings.probe_seconds) as lab:
        studio = Studio(graph, settings, lab, Journal(repository), say, survey_seconds)
        run = _Run(studio, options, started, minutes * 60 if minutes else None)
        await (run.with_model(options.model) if options.model else run.with_drills())
    run.report.seconds = round(time.monotonic() - started, 1)
    return run.report


class _Run:
    def __init__(self, studio: Studio, options: Options, started: float, seconds: float | None) -> None:
        self.studio = studio
        self.journal = studio.journal
        self.options = options
        self.started = started
        self.seconds = seconds
        self.store = LessonStore(studio.lab.environment.repository)
        self.report = Report()

    def _until(self, share: float) -> asyncio.Timeout:
        return asyncio.timeout(self.seconds and self.started + self.seconds * share - time.monotonic())

    async def with_drills(self) -> None:
        try:
            async with self._until(_DRILL_SHARE):
                await self._drill()
        except TimeoutError:
            self.report.stopped = "the time is up"
        await self._organise(RuleJudge(), "")

    async def _drill(self) -> None:
        studio, journal = self.studio, self.journal
        survey = await studio.survey()
        if not survey.tests:
            self.report.failed = True
            studio.say("Drills need passing tests, and there are none. `tacitly doctor` may show why.")
        tried, taught = set(journal.keys("drilled")), {lesson.id for lesson in self.store.all()}
        by_rule: dict[str, list[Drill]] = defaultdict(list)
        for drill in propose_drills(studio, survey, set(self.options.only)):
            if drill.key not in tried and drill.rule not in taught:
                by_rule[drill.rule].append(drill)
        # One worker takes all of a rule's drills in order, so that every run proves it in the same place.
        pending = iter(by_rule.values())

        async def work() -> None:
            for drills in pending:
                for drill in drills:
                    lesson = await run_drill(studio, survey, drill)
                    self.report.drills += 1
                    if lesson:
                        self._keep(lesson, "")
                        studio.say(f"[{self.report.drills} drills] {lesson.anchor}: {drill.omission.text[:70]}")
                        break
                    journal.put("drilled", drill.key, True)

        await together(work() for _ in range(studio.lab.size))

    async def with_model(self, model: str) -> None:
        options, environment = self.options, self.studio.lab.environment
        queue = Queue(environment.repository)
        asker = asker_for(model, queue, environment, options.base_url, options.max_tokens, options.jobs, options.wait)
        plan = Plan.unfinished(self.journal, model)
        if not plan or (options.only and options.only != plan.options.only):
            plan = Plan(options, queue.usage(model))
        plan.options = options
        plan.save(self.journal)
        try:
            try:
                async with self._until(_PRACTICE_SHARE):
                    await self._practise_all(asker, plan)
            except (TimeoutError, OverBudget) as limit:
                self._note_stop(limit)
            async with self._until(1):
                await self._organise(ModelJudge(self.studio, asker), model)
            if not self.report.stopped:
                plan.finish(self.journal)
        except (TimeoutError, OverBudget, Waiting, Unavailable) as limit:
            self._note_stop(limit)
        if model == WORK:
            queue.withdraw(*(q.id for q in queue.open() if q.id not in asker.asked and q.kind != "solve"))
            self.report.waiting = sum(question.kind != "solve" for question in queue.open())
        self.report.functions = list(plan.outcomes.values())
        self.report.usage = queue.usage(model).since(plan.usage_before)
        practised = sum(outcome.rounds > 0 for outcome in plan.outcomes.values())
        self.report.tokens_per_function = self.report.usage.tokens // practised if practised else 0
        self.report.failed |= bool(plan.outcomes) and not practised and not self.report.stopped

    def _note_stop(self, limit: Exception) -> None:
        reasons = {
            TimeoutError: "the time is up",
            OverBudget: "the token budget is spent",
            Waiting: "questions are waiting",
        }
        self.report.stopped = reasons.get(type(limit)) or f"the model is unavailable: {limit}"
        self.report.failed = isinstance(limit, Unavailable)

    async def _practise_all(self, asker: Asker, plan: Plan) -> None:
        studio, journal = self.studio, self.journal
        if plan.functions is None:
            practised = set(journal.keys("practised"))
            done = {f.id for f in studio.functions if _version(asker, f) in practised}
            named = dict.fromkeys(self.options.only, "named")
            plan.functions = named or await select(studio, asker, self.options.functions, done)
            plan.save(journal)
            studio.say(f"Practising {len(plan.functions)} functions.")
        total, slots = len(plan.functions), asyncio.Semaphore(asker.jobs)

        async def practise(function: Function) -> None:
            async with slots:
                if asker.spent.tokens >= asker.max_tokens * _PRACTICE_SHARE:
                    raise OverBudget
                outcome = plan.outcomes[function.id] = await self._practise(asker, function)
            journal.put("practised", _version(asker, function), outcome)
            plan.save(journal)
            studio.clear_workspaces(function)
            result = outcome.skipped or f"{outcome.lessons} lessons after {outcome.rounds} rounds"
            spent = f" ({describe_usage(asker.spent)} so far)" if asker.spent.tokens else ""
            studio.say(f"[{len(plan.outcomes)}/{total}] {function.id}: {result}{spent}")

        left = [studio.graph.function(name) for name in plan.functions if name not in plan.outcomes]
        await together(practise(function) for function in left if function)

    async def _practise(self, asker: Asker, function: Function) -> Outcome:
        outcome = Outcome(function.id)
        try:
            task = await make_task(self.studio, asker, function)
            outcome = replace(outcome, passed_gate=True)
            rounds = await attempt(self.studio, asker, task)
            outcome = replace(outcome, rounds=len(rounds), matched=rounds[-1].passed)
            lessons = await distil(self.studio, asker, task, rounds)
        except Skipped as reason:
            return replace(outcome, skipped=str(reason))
        except Unanswered as reason:
            return replace(outcome, skipped=f"the model gave no usable answer: {reason}")
        for lesson in lessons:
            self._keep(lesson, asker.model)
        return replace(outcome, lessons=len(lessons))

    def _keep(self, lesson: Lesson, model: str) -> None:
        """At once, so that it is told even if this run gets no further."""
        self.journal.put(f"unorganised {model}", lesson.id, True)
        if self.store.add(lesson):
            self.report.lessons.append(lesson)

    async def _organise(self, judge: Judge, model: str) -> None:
        waiting = set(self.journal.keys(f"unorganised {model}"))
        stored = {lesson.id: lesson for lesson in self.store.all()}
        new = [lesson for lesson in stored.values() if lesson.id in waiting and lesson.status == "active"]
        settings = self.studio.settings
        confident = [lesson for lesson in new if lesson.confidence >= settings.threshold]
        copies = await propagate(
            confident, self.studio.graph, judge, settings.depth if model else min(settings.depth, 1)
        )
        copies = [copy for copy in copies if copy.id not in stored]
        settled = await settle([*new, *copies], list(stored.values()), judge)
        # Someone may have edited or retired a lesson while the model was thinking.
        self.store = LessonStore(self.studio.lab.environment.repository)
        now = {lesson.id: lesson for lesson in self.store.all()}
        for lesson in settled:
            if lesson.id not in stored:
                is_wanted = lesson.status == "active" and now.get(lesson.root) == stored[lesson.root]
                self.report.propagated += is_wanted and self.store.add(lesson)
            elif lesson != stored[lesson.id] == now.get(lesson.id):
                self.store.save(lesson)
        self.report.lessons = [lesson for lesson in settled if lesson.id in waiting and lesson.status == "active"]
        self.journal.forget(f"unorganised {model}")


def _version(asker: Asker, function: Function) -> str:
    return digest(asker.model, function.id, function.fingerprint)
