"""Runs a drill, to find out whether the omission quietly breaks something elsewhere."""

from dataclasses import replace

from tacitly.lessons.lesson import Lesson, Witness
from tacitly.practice.drills.proposals import Drill
from tacitly.practice.drills.wording import Finding, change_in_result, drill_lesson
from tacitly.practice.proof import MALFORMED, find_witness
from tacitly.practice.studio import Studio
from tacitly.trials.baseline import timeout_for
from tacitly.trials.probes import Edit, Probe, Run
from tacitly.trials.survey import Survey

_MAX_TESTS = 80
_TEST_SECONDS = 1.0
_PATIENCE_SECONDS = 5.0
_QUIET_SHARE = 0.3
_MAX_READERS = 3
# Whoever made the mistake would see these at once, and needs no lesson.
_BLUNT = (*MALFORMED, "fails with AttributeError", "fails with TypeError")


async def run_drill(studio: Studio, survey: Survey, drill: Drill) -> Lesson | None:
    function = drill.function
    wrong = drill.omission.applied_to(studio.source(function))
    finding = await _screen(studio, survey, drill, wrong)
    if not finding:
        return None
    # The function to blame is the one that reads the missing state, not the deepest frame.
    ran = 1 << survey.tests.index(finding.test.name)
    readings = [r for r in drill.readers if any(survey.running(r.reader.path, n) & ran for n in r.edge.source_lines)]
    failing = {(path, first_line) for path, first_line, _ in finding.run.frames}
    readings.sort(key=lambda reading: (reading.reader.path, reading.reader.first_line) not in failing)
    for reading in readings[:_MAX_READERS]:
        witness = await find_witness(studio, function, wrong, [finding.test], reading.reader)
        if witness and (change_in_result(witness) or len(readings) == 1):
            return drill_lesson(studio, drill, replace(finding, reading=reading), witness)
    witness = await find_witness(studio, function, wrong, [finding.test]) if drill.is_habit else None
    return drill_lesson(studio, drill, finding, witness) if witness else None


async def witness_by_drill(studio: Studio, survey: Survey, drill: Drill) -> Witness | None:
    """For a rule that is already known, any test that fails will do."""
    function = drill.function
    wrong = drill.omission.applied_to(studio.source(function))
    tests, seconds = _tests_for(survey, drill)
    async with studio.lab.runner() as runner:
        timeout = timeout_for(seconds, studio.lab.probe_seconds)
        runs = await runner.run(tests, [Edit(function.path, function.line, wrong)], timeout=timeout, max_failures=2)
    failed = [test for test, run in zip(tests, runs, strict=False) if not run.passed and not run.died]
    return await find_witness(studio, function, wrong, failed, must_fail=True)


async def _screen(studio: Studio, survey: Survey, drill: Drill, wrong: str) -> Finding | None:
    """A test that notices the omission, provided that most of those which run the line do not."""
    function = drill.function
    tests, seconds = _tests_for(survey, drill)

    async def run(source: str, probes: list[Probe], max_failures: int) -> list[Run]:
        async with studio.lab.runner() as runner:
            edits = [Edit(function.path, function.line, source)]
            # In a service, most omissions leave a test waiting, and one such test ends the drill.
            timeout = min(timeout_for(seconds, studio.lab.probe_seconds), _PATIENCE_SECONDS + 2 * seconds)
            return await runner.run(probes, edits, timeout=timeout, max_failures=max_failures, seconds=timeout)

    tolerated = max(1, int(len(tests) * _QUIET_SHARE))
    runs = await run(wrong, tests, tolerated + 1)
    failed = [(test, result) for test, result in zip(tests, runs, strict=False) if not result.passed]
    if not 0 < len(failed) <= min(tolerated, len(runs) - 1) or any(result.died for _, result in failed):
        return None
    if drill.omission.kind == "wrapper":  # nobody forgets a call that turns the value into something else
        checked = await run(drill.omission.with_type_check(studio.source(function)), tests, len(tests))
        if sum(True in result.hits for result in checked) <= sum(result.hits == [False] for result in checked):
            return None
    for test, result in failed:
        fails_inside = [(path, first) for path, first, _ in result.frames[-1:]] == [
            (function.path, function.first_line)
        ]
        if not fails_inside and not result.ending.startswith(_BLUNT):
            return Finding(test, result, unnoticed=len(runs) - len(failed))
    return None


def _tests_for(survey: Survey, drill: Drill) -> tuple[list[Probe], float]:
    """Those that run the line, and between them the most of the code at both ends."""
    ends = [drill.function, *filter(None, [drill.callee]), *(reading.reader for reading in drill.readers)]
    goals = [tests for end in ends for tests in survey.sets_in(end.path, end.line, end.end_line)]
    tests, seconds = [], 0.0
    for index in survey.choose(drill.tests, goals, _MAX_TESTS):
        if seconds < _TEST_SECONDS:
            tests.append(Probe(survey.tests[index]))
            seconds += survey.seconds[index]
    return tests, seconds
