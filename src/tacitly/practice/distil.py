"""A model draws lessons from the attempts. Only those that running code proves are kept."""

import ast
import re
from dataclasses import dataclass
from functools import partial

from tacitly.delivery.targets import find_function
from tacitly.graph import Function
from tacitly.lessons.lesson import Lesson
from tacitly.models.answers import Distillation, LessonDraft
from tacitly.models.asker import Asker
from tacitly.models.questions import Unanswered
from tacitly.practice.attempts import Round
from tacitly.practice.proof import find_witness, proved_lesson
from tacitly.practice.studio import Studio
from tacitly.practice.tasks import Task, snippet
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.words import words
from tacitly.trials.baseline import Baseline
from tacitly.trials.runtime.rewrite import parse_definition

_DRAFTS = 2
_NEW_WORDS_NEEDED = 4
_QUOTED_NAME = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Verdict:
    lesson: Lesson | None = None
    fault: str = ""
    can_be_mended: bool = False


async def distil(studio: Studio, asker: Asker, task: Task, rounds: list[Round]) -> list[Lesson]:
    function = task.function
    lessons: list[Lesson] = []
    faults: list[str] = []
    for _ in range(_DRAFTS):
        try:
            answer = await asker.ask(
                Distillation,
                function.id,
                studio.workspace(function),
                function=function.id,
                source=studio.source(function),
                requirement=task.requirement,
                rounds=rounds,
                neighbours=studio.surroundings(function),
                module=task.module,
                example=next((probe.code for probe in task.probes if probe.code), ""),
                faults=faults,
            )
        except Unanswered:
            if not faults:
                raise
            break
        faults = []
        for draft in answer.lessons:
            verdict = await studio.once(
                function, (draft, asker.isolated), Verdict, partial(_examine, studio, asker, task, draft)
            )
            if verdict.lesson:
                lessons.append(verdict.lesson)
            elif verdict.can_be_mended:
                faults.append(f"{draft.model_dump_json()}\nRefused: {verdict.fault}.")
        if not faults:
            break
    return lessons


async def _examine(studio: Studio, asker: Asker, task: Task, draft: LessonDraft) -> Verdict:
    function = task.function
    source = studio.source(function)
    related = _resolve(studio, draft.related, function)
    if fault := _ungrounded(studio, function, related, draft.content):
        return Verdict(fault=fault)
    if (count := source.count(draft.breaking_edit.old)) != 1:
        return Verdict(fault=f"`old` occurs {count} times in the original", can_be_mended=True)
    wrong = source.replace(draft.breaking_edit.old, draft.breaking_edit.new)
    try:
        parse_definition(wrong)
    except (SyntaxError, ValueError, IndexError) as error:
        return Verdict(fault=f"the edited function does not parse: {error}", can_be_mended=True)

    own = [snippet(draft.probe)] if draft.probe.strip() else []
    witness = await find_witness(studio, function, wrong, own)
    if not witness:
        baseline = await Baseline.record(studio.lab, function.path, function.line, task.probes)
        witness = await find_witness(studio, function, wrong, [one.probe for one in await baseline.trial(wrong)])
    if not witness:
        broken = (await Baseline.record(studio.lab, function.path, function.line, own)).fault(0) if own else None
        fault = f"its probe is unusable: {broken}" if broken else "no probe behaves differently after the edit"
        return Verdict(fault=fault, can_be_mended=True)
    lesson = proved_lesson(
        function,
        witness,
        related,
        id=digest(function.id, draft.content),
        origin="attempt",
        trigger=draft.trigger,
        content=draft.content,
        evidence=draft.evidence,
        confidence=min(draft.confidence, 0.95),
        isolated=asker.isolated,
    )
    return Verdict(lesson)


def _resolve(studio: Studio, names: list[str], function: Function) -> list[Function]:
    found = []
    for name in names:
        try:
            found.append(find_function(studio.graph, name))
        except TacitlyError:
            continue
    return [other for other in dict.fromkeys(found) if other != function and not other.is_test]


def _ungrounded(studio: Studio, function: Function, related: list[Function], content: str) -> str:
    """A proved edit does not make the words beside it a lesson."""
    definition = studio.definition(function)
    evident = f"{function.qualname} {ast.unparse(definition.args)} {ast.get_docstring(definition) or ''}"
    said = words(content)
    if len(said - words(evident)) < max(_NEW_WORDS_NEEDED, len(said) // 4):
        return "it restates the signature or the docstring"
    code = set(re.findall(r"\w+", " ".join([studio.source(function), *(one.qualname for one in related)])))
    quoted = set(re.findall(r"\w{2,}", " ".join(_QUOTED_NAME.findall(content))))
    plain = {name for name in re.findall(r"\w+", content) if "_" in name}
    return "" if (quoted | plain) & code else "it names nothing in the code"
