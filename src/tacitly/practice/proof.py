"""Turns a wrong version of a function into a lesson's witness, and a witness into a lesson."""

from collections.abc import Sequence

from tacitly.graph import Function
from tacitly.lessons.lesson import Lesson, Origin, Witness
from tacitly.practice.studio import Studio
from tacitly.trials.baseline import Baseline
from tacitly.trials.probes import Edit, Probe

# These show that the code is malformed, not that it breaks a rule.
MALFORMED = ("cannot be loaded", "fails with NameError", "fails with UnboundLocalError")


async def find_witness(
    studio: Studio, function: Function, wrong: str, probes: Sequence[Probe], watched: Function | None = None
) -> Witness | None:
    """The first probe that, run alone, passes on the original and tells `wrong` from it."""
    watched = watched or function
    of = None if watched == function else Edit(function.path, function.line)
    for probe in probes:
        baseline = await Baseline.record(studio.lab, watched.path, watched.line, [probe])
        for found in [] if baseline.fault(0) else await baseline.trial(wrong, of=of):
            if not found.is_only_wording and not found.ending.startswith(MALFORMED):
                difference = found.differences[0]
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
