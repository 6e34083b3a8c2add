"""What Tacitly knows: a rule, the function it is anchored to, and the proof."""

import math
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from tacitly.lessons.index import Note

Status = Literal["active", "stale", "retired"]
Origin = Literal["attempt", "drill", "person"]
_noted = attrgetter(*Note._fields)


@dataclass(frozen=True, kw_only=True)
class Witness:
    """Put `attempt` in place of `function`, run the probe, and `watched` shows `actual` for `expected`."""

    function: str
    watched: str
    probe: str
    where: list[str]
    expected: str
    actual: str
    probe_code: str = ""
    """Empty where the probe is one of the project's tests."""
    attempt: str


@dataclass(frozen=True, kw_only=True)
class Lesson:
    id: str
    anchor: str
    trigger: str
    content: str
    evidence: str = ""
    confidence: float
    status: Status = "active"
    reason: str = ""
    """Why it is retired."""
    origin: Origin = "person"
    isolated: bool = True
    """False where the agent that attempted the function could have read the original."""
    propagated_from: str = ""
    """The lesson that this one carries to a neighbour."""
    related: list[str] = field(default_factory=list)
    """The other end of the contract, and other functions that keep it."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """The syntax of the functions concerned, when it was learned."""
    sources: dict[str, float] = field(default_factory=dict)
    """The confidence that each independent source gave."""
    witness: Witness | None = None

    @property
    def root(self) -> str:
        """The id that a lesson shares with its propagated copies."""
        return self.propagated_from or self.id

    @property
    def note(self) -> Note:
        return Note._make(_noted(self))


def pooled_sources(*lessons: Lesson) -> dict[str, float]:
    """Each source once, however many lessons or paths brought it."""
    pooled: dict[str, float] = {}
    for lesson in lessons:
        for source, confidence in (lesson.sources or {lesson.root: lesson.confidence}).items():
            pooled[source] = max(confidence, pooled.get(source, 0))
    return pooled


def combined_confidence(sources: dict[str, float]) -> float:
    return round(1 - math.prod(1 - confidence for confidence in sources.values()), 4)
