"""Turns a wrong version of a function into a lesson's witness, and a witness into a lesson."""

from collections.abc import Sequence
from dataclasses import replace

from tacitly.graph import Function
from tacitly.lessons.lesson import Lesson, Origin, Witness
from tacitly.lessons.store import LessonStore
from tacitly.practice.authorship import Authorship
from tacitly.practice.checking.affected import Family, families
from tacitly.practice.studio import Studio
from tacitly.project.digest import digest
from tacitly.trials.baseline import Baseline
from tacitly.trials.probes import Edit, Probe

# These show that the code is malformed, not that it breaks a rule.
MALFORMED = ("cannot be loaded", "fails with NameError", "fails with UnboundLocalError")


async def find_witness(
    studio: Studio,
    function: Function,
    wrong: str,
    probes: Sequence[Probe],
    watched: Function | None = None,
    like: Witness | None = None,
    must_fail: bool = False,
) -> Witness | None:
    """The first probe that, run alone, passes on the original and tells `wrong` from it.

    The observation is that of `like`, if it still differs.
    """
    watched = watched or function
    of = None if watched == function else Edit(function.path, function.line)
    for probe in probes:
        baseline = await Baseline.record(studio.lab, watched.path, watched.line, [probe])
        for found in [] if baseline.fault(0) else await baseline.trial(wrong, of=of):
            is_noticed = found.ending != "passes" if must_fail else not found.is_only_wording
            if is_noticed and not found.ending.startswith(MALFORMED):
                difference = min(found.differences, key=lambda one: not like or list(one.where) != like.where)
                return Witness(
                    function=function.id,
                    watched=watched.id,
                    attempt=wrong,
                    probe=probe.name,
                    probe_code=probe.code,
                    where=list(difference.where),
                    expected=difference.expected,
                    actual=difference.actual,
                )
    return None


def proved_lesson(
    function: Function,
    witness: Witness,
    related: Sequence[Function],
    *,
    id: str,
    origin: Origin,
    trigger: str,
    content: str,
    evidence: str,
    confidence: float,
    isolated: bool = True,
) -> Lesson:
    return Lesson(
        id=id,
        anchor=function.id,
        trigger=trigger,
        content=content,
        evidence=evidence,
        confidence=confidence,
        origin=origin,
        isolated=isolated,
        related=[other.id for other in related],
        fingerprints={one.id: one.fingerprint for one in [function, *related]},
        # Practising one function twice is one source, not two.
        sources={function.id: confidence},
        witness=witness,
    )


def provable(studio: Studio, store: LessonStore, only: Sequence[str]) -> list[Family]:
    """The lessons that are told now, on functions that may be practised."""
    store.refresh()
    stored = store.all()
    told = {lesson.id for lesson in store.current(studio.graph, stored) if lesson.status == "active"}
    return [
        family
        for family in families(stored)
        if family.lesson.id in told and family.lesson.anchor in studio.by_id
        if not only or family.lesson.anchor in only
    ]


def add_witnesses(studio: Studio, store: LessonStore, family: Family, witnesses: Sequence[Witness]) -> None:
    """A lesson's file holds one witness. Each further one is a copy of the lesson, on the function that it edits."""
    lesson = store.reread(family.lesson.id)
    if not lesson or (lesson.status, lesson.content) != ("active", family.lesson.content):
        return  # someone has edited it meanwhile
    triggers = {member.anchor: member.trigger for member in reversed(family.members)}
    for witness in witnesses:
        function = studio.by_id[witness.function]
        if not lesson.witness:
            related = [*lesson.related, *({function.id} - {lesson.anchor, *lesson.related})]
            fingerprints = lesson.fingerprints | studio.freshness.fingerprints([function.id])
            lesson = replace(lesson, witness=witness, related=related, fingerprints=fingerprints)
            store.save(lesson)
            continue
        copy = replace(
            lesson,
            id=digest(lesson.id, function.id, witness.attempt, witness.probe),
            anchor=function.id,
            trigger=triggers.get(function.id, lesson.trigger),
            propagated_from=lesson.id,
            related=[lesson.anchor],
            fingerprints=studio.freshness.fingerprints([function.id]),
            witness=witness,
        )
        Authorship(store, studio.journal).add(copy)
