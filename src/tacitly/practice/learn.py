"""The main job: practise, keep what was proved, and organise it on the graph.

A run can stop anywhere. The next one replays it from the journal and the queue's answers, which costs nothing.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from tacitly.delivery.targets import find_function
from tacitly.graph import Graph
from tacitly.practice.checking.verified import Verified
from tacitly.practice.checking.verify import Verification
from tacitly.practice.drills.run import learn_by_drills
from tacitly.practice.model_run import ModelRun
from tacitly.practice.options import DEFAULT_DRILL_MINUTES, Options
from tacitly.practice.report import Report
from tacitly.practice.studio import Studio
from tacitly.practice.time_limit import TimeLimit
from tacitly.project.journal import Journal
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment
from tacitly.trials.lab import Lab

_SURVEY_SHARE = 0.3
_VERIFY_SHARE = 0.5
_SURVEY_SECONDS = 120.0


async def learn(environment: Environment, options: Options, say: Callable[[str], None]) -> Report:
    """The caller holds the repository's learning lock."""
    minutes = options.minutes or (None if options.model else DEFAULT_DRILL_MINUTES)
    limit = TimeLimit(minutes and minutes * 60)
    repository = environment.repository
    settings, graph = Settings.load(repository), Graph.load(repository)
    for path, problem in graph.problems:
        say(f"Not indexed: {path}: {problem}")
    options = replace(options, only=tuple(find_function(graph, name).id for name in options.only))
    survey_seconds = limit.seconds * _SURVEY_SHARE if limit.seconds else _SURVEY_SECONDS
    async with Lab(environment, settings.probe_seconds) as lab:
        studio = Studio(graph, settings, lab, Journal(repository), say, survey_seconds)
        studio.require_practicable(options.only)
        verification = Verification(studio)
        with suppress(TimeoutError):  # what is left stays stale
            async with limit.until(_VERIFY_SHARE):
                await verification.run(anchors=options.only)
        if options.model:
            report = await ModelRun(studio, options.model, options, limit).run()
        else:
            report = await learn_by_drills(studio, options.only, limit)
    report.verified = verification.verified
    report.seconds = round(limit.elapsed, 1)
    return report


async def verify(environment: Environment, ids: Collection[str], say: Callable[[str], None]) -> Verified:
    """The caller holds the repository's learning lock."""
    repository = environment.repository
    settings = Settings.load(repository)
    async with Lab(environment, settings.probe_seconds) as lab:
        verification = Verification(
            Studio(Graph.load(repository), settings, lab, Journal(repository), say, _SURVEY_SECONDS)
        )
        await verification.run(ids)
    return verification.verified
