"""Learning with no model."""

from collections import defaultdict

from tacitly.lessons.organise import RuleJudge
from tacitly.models.asker import together
from tacitly.practice.drilling import run_drill
from tacitly.practice.drills import Drill, propose_drills
from tacitly.practice.harvest import Harvest
from tacitly.practice.report import Report
from tacitly.practice.studio import Studio
from tacitly.practice.time_limit import TIME_IS_UP, TimeLimit

_DRILL_SHARE = 0.96  # the rest is for organising


async def learn_by_drills(studio: Studio, only: tuple[str, ...], limit: TimeLimit) -> Report:
    report = Report()
    harvest = Harvest(studio, report, "drills")
    try:
        async with limit.until(_DRILL_SHARE):
            await _drill(studio, only, harvest, report)
    except TimeoutError:
        report.stopped = TIME_IS_UP
    # A drill's lesson names every function that it concerns, so one hop reaches them all.
    await harvest.organise(RuleJudge(), min(studio.settings.depth, 1))
    return report


async def _drill(studio: Studio, only: tuple[str, ...], harvest: Harvest, report: Report) -> None:
    survey = await studio.survey()
    if not survey.tests:
        report.failed = True
        studio.say("Drills need passing tests, and there are none. `tacitly doctor` may show why.")
    tried, taught = set(studio.journal.keys("drilled")), {lesson.id for lesson in harvest.store.all()}
    by_rule: dict[str, list[Drill]] = defaultdict(list)
    for drill in await propose_drills(studio, survey, set(only)):
        if drill.key not in tried and drill.rule not in taught:
            by_rule[drill.rule].append(drill)
    # One worker takes all of a rule's drills in order, so that every run proves it in the same place.
    pending = iter(by_rule.values())

    async def work() -> None:
        for drills in pending:
            for drill in drills:
                lesson = await run_drill(studio, survey, drill)
                report.drills += 1
                if lesson:
                    harvest.keep(lesson)
                    studio.say(f"[{report.drills} drills] {lesson.anchor}: {drill.omission.text[:70]}")
                    break
                studio.journal.put("drilled", drill.key, True)

    await together(work() for _ in range(studio.lab.size))
