"""Finds out why learning would not work here."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass

from pydantic import BaseModel

from tacitly.api.hosts import Hosts
from tacitly.api.launch import complete, environment_for
from tacitly.api.library import Library
from tacitly.graph import Graph
from tacitly.lessons.store import LessonStore
from tacitly.models.answerers import answerer_for
from tacitly.models.questions import Question, Unanswered, Unavailable, Usage
from tacitly.models.queue import WORK, Queue
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.faults import take_faults
from tacitly.project.repository import Repository, ignore_rules, is_worth_learning
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import Interpreter
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.remedies import remedies
from tacitly.trials.sandbox import has_own_loopback, mechanism

_IMPORT_SECONDS = 60
_SAMPLED_TESTS = 20
_LISTED = 5


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


class _Sum(BaseModel):
    sum: int


def examine(repository: Repository, options: Options) -> list[Check]:
    async def collect() -> list[Check]:
        return [check async for check in _checks(repository, options)]

    return complete(collect())


async def _checks(repository: Repository, options: Options) -> AsyncIterator[Check]:
    settings = None
    try:
        settings = Settings.load(repository)
    except TacitlyError as error:
        yield Check("configuration", False, str(error))
    graph, store = Graph.load(repository), LessonStore(repository)
    count = len(graph.functions())
    found = f"{count} functions" if count else f"no Python functions in {repository.root}; -C DIR names another folder"
    yield Check("graph", count > 0 and not graph.problems, _listed(found, graph.problems))
    lessons = store.current(graph)
    stale = sum(lesson.status == "stale" for lesson in lessons)
    summary = f"{len(lessons)} stored" + f"; {stale} are stale, and not told until `tacitly verify`" * bool(stale)
    yield Check("lessons", not store.problems, _listed(summary, store.problems))
    for check in Hosts(repository, lambda line: None).checks():
        yield check
    library = Library(repository, lambda line: None)
    if sources := library.sources():
        changed = [(source.name, "has changed, and is read again at the next search") for source in library.stale()]
        yield Check("library", True, _listed(f"{len(sources)} sources", changed))
    if faults := take_faults(repository):
        shown = [(line[:19], line[20:]) for line in faults]
        yield Check("hooks", False, _listed(f"{len(faults)} faults since the last `doctor`", shown))
    is_confined = options.sandbox and mechanism() is not None
    missing = "none on this system; --no-sandbox runs without" if options.sandbox else "turned off"
    confinement = f"{mechanism()}; tests {'can' if has_own_loopback() else 'cannot'} start servers in it"
    yield Check("sandbox", is_confined or not options.sandbox, confinement if is_confined else missing)
    if not settings or (options.sandbox and not is_confined):
        return
    try:
        environment = environment_for(repository, options)
    except TacitlyError as error:
        yield Check("interpreter", False, str(error))
        return
    yield Check("interpreter", True, _described(environment.interpreter))
    is_excluded = ignore_rules(settings.exclude)
    paths = sorted({f.path for f in graph.functions() if is_worth_learning(f.path)})
    try:
        async with Lab(environment) as lab:
            yield await _tests(lab)
            yield await _imports(lab, [path for path in paths if not is_excluded(path)])
    except TacitlyError as error:
        yield Check("trials", False, str(error))
    yield await _model(environment, options)


def _described(python: Interpreter) -> str:
    lines = [f"{python.executable}, {'.'.join(map(str, python.version))} ({python.found_by})"]
    # The sandbox cannot write there, so every start would compile them again.
    for site in python.site_folders:
        if any(site.glob("*/__init__.py")) and not any(site.glob("*/__pycache__")):
            lines.append(
                f"Its packages have no bytecode. Runs start sooner after `{python.executable} -m compileall -q {site}`."
            )
    return "\n".join(lines)


async def _imports(lab: Lab, paths: list[str]) -> Check:
    deadline, tried = time.monotonic() + _IMPORT_SECONDS, 0
    failures: dict[str, str] = {}
    async with lab.runner() as runner:
        for path in paths:
            if time.monotonic() < deadline:
                tried += 1
                if error := (await runner.load(path)).get("error"):
                    failures[path] = error
    untried = f" ({len(paths) - tried} more not tried)" * (tried < len(paths))
    summary = f"{tried - len(failures)} of {tried} modules import{untried}"
    rest = ["`learn` works on the others. `exclude` in .tacitly/config.toml leaves these out."] * (
        0 < len(failures) < tried
    )
    return Check("imports", not failures, "\n".join([_explained(summary, failures, lab), *rest]))


async def _tests(lab: Lab) -> Check:
    async with lab.runner() as runner:
        sample = [Probe(test) for test in runner.tests[:: len(runner.tests) // _SAMPLED_TESTS + 1]]
        runs = await runner.run(sample, timeout=lab.probe_seconds)
    if not sample:
        summary = "none could be collected" if runner.problems else "none; with --model, probes are written instead"
        return Check("tests", not runner.problems, _explained(summary, runner.problems, lab))
    failed = {p.name: run.ending for p, run in zip(sample, runs, strict=False) if not (run.passed or run.is_skipped)}
    passed, skipped = sum(run.passed for run in runs), sum(run.is_skipped for run in runs)
    summary = f"`python -m {runner.framework}` has {len(runner.tests)}; {passed} of {len(sample)} sampled pass"
    summary += f", and {skipped} skip themselves" * bool(skipped)
    return Check("tests", passed > 0 and not runner.problems, _explained(summary, runner.problems | failed, lab))


async def _model(environment: Environment, options: Options) -> Check:
    queue = Queue(environment.repository)
    if not options.model:
        return Check("model", True, "none named, so `learn` drills and no code leaves this machine")
    if options.model == WORK:
        return Check("model", True, f"your own agent; {len(queue.open())} questions are open")
    try:
        answerer = answerer_for(options.model, queue, environment, options.base_url, wait=False)
        await answerer.answer(Question("doctor", "doctor", "", "What is the sum of 2 and 3?", _Sum), Usage())
    except (TacitlyError, Unanswered, Unavailable) as error:
        return Check("model", False, str(error))
    return Check("model", True, f"{options.model} answers")


def _explained(summary: str, errors: dict[str, str], lab: Lab) -> str:
    """Each error once, the commonest first, and then what to do about them."""
    places: dict[str, list[str]] = defaultdict(list)
    for place, error in errors.items():
        places[error].append(place)
    commonest = sorted(places.items(), key=lambda pair: -len(pair[1]))
    problems = [(first + f" and {len(more)} more" * bool(more), error) for error, (first, *more) in commonest]
    shown = _listed(summary, problems)
    return "\n".join([shown, *remedies([shown], lab.environment)])


def _listed(summary: str, problems: list[tuple[str, str]]) -> str:
    more = [f"and {len(problems) - _LISTED} more"] * (len(problems) > _LISTED)
    return "\n".join([summary, *(f"{place}: {problem}" for place, problem in problems[:_LISTED]), *more])
