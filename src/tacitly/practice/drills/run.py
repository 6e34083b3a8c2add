"""Learning with no model."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from tacitly.graph import Function
from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.organise import RuleJudge, propagate
from tacitly.lessons.store import LessonStore
from tacitly.models.asker import together
from tacitly.practice.authorship import Authorship
from tacitly.practice.checking.affected import Family
from tacitly.practice.checking.carry import fitting
from tacitly.practice.drills.drilling import run_drill, witness_by_drill
from tacitly.practice.drills.proposals import Drill, drill_of, propose_drills
from tacitly.practice.harvest import Harvest, free_id, successor_id
from tacitly.practice.proof import add_witnesses, provable
from tacitly.practice.report import Report
from tacitly.practice.studio import Studio
from tacitly.practice.time_limit import TIME_IS_UP, TimeLimit
from tacitly.trials.survey import Survey

_MAX_FITS = 6
_DRILL_SHARE = 0.96  # the rest is for organising


async def learn_by_drills(studio: Studio, only: tuple[str, ...], limit: TimeLimit) -> Report:
    report = Report()
    harvest = Harvest(studio, report, "drills")
    try:
        async with limit.until(_DRILL_SHARE):
            survey = await studio.survey()
            await _drill(studio, survey, only, harvest, report)
            while survey.unreached > 0:
                await _drill(studio, await studio.survey_further(survey), only, harvest, report)
            if not survey.tests:
                report.failed = True
                studio.say("Drills need passing tests, and there are none. `tacitly doctor` may show why.")
    except TimeoutError:
        report.stopped = TIME_IS_UP
    # A drill's lesson names every function that it concerns, so one hop reaches them all.
    await harvest.organise(RuleJudge(), min(studio.settings.depth, 1))
    return report


async def _drill(studio: Studio, survey: Survey, only: tuple[str, ...], harvest: Harvest, report: Report) -> None:
    tried, taught = set(studio.journal.keys("drilled")), {lesson.id for lesson in harvest.store.all()}
    by_rule: dict[str, list[Drill]] = defaultdict(list)
    await _prove_unproved(studio, survey, harvest.store, only, report)
    proposed = await propose_drills(studio, survey, set(only))
    for drill in proposed:
        if drill.key not in tried and free_id(harvest.store, drill.rule) not in taught:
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
    await _prove_siblings(studio, survey, harvest.store, proposed, report)


async def _prove_unproved(
    studio: Studio, survey: Survey, store: LessonStore, only: tuple[str, ...], report: Report
) -> None:
    """By leaving out something that the lesson's words name."""
    for family in provable(studio, store, only):
        function = studio.by_id[family.lesson.anchor]
        if family.proofs or not survey.sets_in(function.path, function.first_line, function.end_line):
            continue
        with suppress(SyntaxError):
            for omission in fitting(studio.source(function), family.lesson.content)[:_MAX_FITS]:
                if await _prove(studio, survey, store, family, drill_of(studio, survey, function, omission), report):
                    studio.say(f"Proved lesson {family.lesson.id}: a test fails without {omission.text[:70]}")
                    break


async def _prove_siblings(
    studio: Studio, survey: Survey, store: LessonStore, drills: list[Drill], report: Report
) -> None:
    """A witness in each function that keeps a rule lets `check` guard that function too."""
    known = {family.lesson.id: family for family in provable(studio, store, ())}
    done = {(id, one.witness.function) for id, family in known.items() for one in family.proofs if one.witness}
    pending = iter(drills)

    async def work() -> None:
        for drill in pending:
            family, id = known.get(free_id(store, drill.rule)), drill.function.id
            if family and id in family.named and (family.lesson.id, id) not in done:
                done.add((family.lesson.id, id))
                await _prove(studio, survey, store, family, drill, report)

    await together(work() for _ in range(studio.lab.size))


async def _prove(
    studio: Studio, survey: Survey, store: LessonStore, family: Family, drill: Drill, report: Report
) -> bool:
    if not drill.tests or studio.journal.get("proving", drill.key, bool):
        return False
    report.drills += 1
    if witness := await witness_by_drill(studio, survey, drill):
        add_witnesses(studio, store, family, [witness])
    else:
        studio.journal.put("proving", drill.key, True)
    return bool(witness)


async def drill_again(
    studio: Studio, store: LessonStore, lesson: Lesson, function: Function | None, witness: Witness | None
) -> Lesson | None:
    """Learn a drill's lesson anew, in words and with a test that fit the code as it is now."""
    places = {
        lesson.anchor,
        *lesson.related,
        *([function.id] if function else []),
        *([witness.function] if witness else []),
    }
    survey = await studio.survey()
    for drill in sorted(await propose_drills(studio, survey, places), key=lambda drill: drill.function != function):
        is_same_mistake = witness and witness.attempt == drill.omission.applied_to(studio.source(drill.function))
        is_same_rule = free_id(store, drill.rule) == free_id(store, lesson.id)
        if (is_same_mistake or is_same_rule) and (heir := await run_drill(studio, survey, drill)):
            heir = replace(
                heir, id=successor_id(lesson.id), fingerprints=studio.freshness.fingerprints(heir.fingerprints)
            )
            authorship = Authorship(store, studio.journal)
            if authorship.add(heir):
                for copy in await propagate([heir], studio.graph, RuleJudge(), min(studio.settings.depth, 1)):
                    authorship.add(copy)
                return heir
    return None
