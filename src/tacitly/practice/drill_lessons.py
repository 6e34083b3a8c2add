"""Runs a drill and, where it proves a contract, words the lesson without a model."""

import ast
import textwrap
from dataclasses import dataclass

from tacitly.graph import Function
from tacitly.lessons.lesson import Lesson, Witness
from tacitly.practice.drills import Drill
from tacitly.practice.proof import MALFORMED, find_witness, proved_lesson
from tacitly.practice.studio import Studio
from tacitly.trials.baseline import timeout_for
from tacitly.trials.probes import Edit, Probe, Run
from tacitly.trials.survey import Survey

_MAX_TESTS = 40
_TEST_SECONDS = 1.0
_MAX_READERS = 3
_MAX_PEERS = 8
_BLUNT = (*MALFORMED, "fails with AttributeError", "fails with TypeError", "hangs", "crashes")


@dataclass(frozen=True)
class _Finding:
    test: Probe
    run: Run
    unnoticed: int
    """Tests that ran the line and still passed."""


async def run_drill(studio: Studio, survey: Survey, drill: Drill) -> Lesson | None:
    wrong = drill.omission.applied_to(studio.source(drill.function))
    finding = await _screen(studio, survey, drill, wrong)
    if not finding:
        return None
    ran = 1 << survey.tests.index(finding.test.name)
    readers = [
        (r, via)
        for r, via in drill.readers
        if any(s & ran for s in survey.sets_in(r.path, r.line, r.end_line))
    ]
    in_traceback = {(path, first) for path, first, _ in finding.run.frames}
    readers.sort(key=lambda pair: (pair[0].path, pair[0].first_line) not in in_traceback)
    for reader, via in readers[:_MAX_READERS]:
        witness = await find_witness(studio, drill.function, wrong, [finding.test], reader)
        if witness and (_shown(witness) or len(readers) == 1):
            return _lesson(drill, finding, witness, (reader, via))
    witness = await find_witness(studio, drill.function, wrong, [finding.test]) if drill.peers else None
    return _lesson(drill, finding, witness, None) if witness else None


async def _screen(studio: Studio, survey: Survey, drill: Drill, wrong: str) -> _Finding | None:
    """A test that notices the omission, provided that it is a quiet one: most tests do not."""
    function = drill.function
    ends = [function, *filter(None, [drill.callee]), *(reader for reader, _ in drill.readers)]
    goals = [tests for end in ends for tests in survey.sets_in(end.path, end.line, end.end_line)]
    chosen, seconds = [], 0.0
    for index in survey.choose(drill.tests, goals, _MAX_TESTS):
        if seconds < _TEST_SECONDS:
            chosen.append(Probe(survey.tests[index]))
            seconds += survey.seconds[index]
    tolerated = max(1, len(chosen) // 2)
    async with studio.lab.runner() as runner:
        edit = Edit(function.path, function.line, wrong)
        timeout = timeout_for(seconds, studio.lab.probe_seconds)
        runs = await runner.run(chosen, [edit], timeout=timeout, max_failures=tolerated + 1)
    failed = [(test, run) for test, run in zip(chosen, runs, strict=False) if not run.passed]
    if len(failed) > tolerated or len(failed) == len(runs) or any(run.died for _, run in failed):
        return None
    for test, run in failed:
        fails_inside = [frame[:2] for frame in run.frames[-1:]] == [(function.path, function.first_line)]
        if not fails_inside and not run.ending.startswith(_BLUNT):
            return _Finding(test, run, len(runs) - len(failed))
    return None


def _lesson(
    drill: Drill, finding: _Finding, witness: Witness, reading: tuple[Function, str] | None
) -> Lesson:
    function, omission = drill.function, drill.omission
    code = f"`{_short(omission.text)}`"
    match omission.kind:
        case "wrapper":
            rule = f"`{function.qualname}` uses {code}, not the bare `{_short(ast.unparse(omission.replacement))}`"
        case "keyword":
            rule = f"`{function.qualname}` has to pass {code} to `{omission.callee}`"
        case "key":
            rule = f"The dict that `{function.qualname}` builds needs {code}"
        case _:
            rule = f"`{function.qualname}` also has to do {code}"
    sentences = [f"{rule}{_habit(drill.peers)}."]
    test = finding.test.name.rpartition("::")[2].partition("[")[0]
    harm = f"`{test}` {_short(finding.run.ending, 100)}"
    if reading:
        sentences.append(
            f"`{reading[0].qualname}` reads {reading[1] if ' ' in reading[1] else f'`{reading[1]}`'}."
        )
        harm = f"it {_shown(witness)}, and `{test}` fails" if _shown(witness) else harm
    sentences.append(f"Left out, {harm}.")
    return proved_lesson(
        function,
        witness,
        list(dict.fromkeys([*(reading[:1] if reading else ()), *drill.peers[:_MAX_PEERS]])),
        origin="drill",
        trigger=f"Changing `{function.qualname}`, or writing code like it",
        content=" ".join(sentences),
        evidence=f"Without {code}, {finding.test.name} {finding.run.ending}. "
        f"{finding.unnoticed} other tests run that line and still pass.",
        confidence=round(0.7 + 0.1 * bool(reading) + 0.05 * min(len(drill.peers), 2), 2),
    )


def _habit(peers: list[Function]) -> str:
    names = [f"`{peer.qualname}`" for peer in peers[:2]]
    if len(peers) > 2:
        return f", as do {', '.join(names)} and {len(peers) - 2} more"
    return f", as {'do' if len(peers) > 1 else 'does'} {' and '.join(names)}" if peers else ""


def _shown(witness: Witness) -> str:
    """How the watched function's own result changes, if it does."""
    aspect = "".join(witness.where[1:]).strip()
    if aspect == "raises":
        return (
            f"raises {witness.actual}"
            if witness.expected == "nothing"
            else f"no longer raises {witness.expected}"
        )
    if not aspect.startswith(("returns", "yields")):
        return ""
    verb = aspect[:7].rstrip("[ ")
    if aspect == verb and len(witness.actual + witness.expected) < 70:
        return f"{verb} {witness.actual} instead of {witness.expected}"
    return f"{verb} a wrong result"


def _short(text: str, width: int = 80) -> str:
    return textwrap.shorten(text, width, placeholder="...")
