"""A model's say in organising lessons, with many small decisions in each question."""

import re
from itertools import groupby

from tacitly.lessons.lesson import Lesson
from tacitly.lessons.organise import Offer, RuleJudge, Ruling
from tacitly.models.answers import Comparison, Propagation
from tacitly.models.asker import Asker, together
from tacitly.models.questions import Unanswered
from tacitly.practice.studio import Studio

_OFFERS_PER_QUESTION = 36  # agents' shells cut output near 30,000 characters
_LESSONS_PER_QUESTION = 40
_EXCERPT_LINES = 6


class ModelJudge:
    """Where the model gives no answer, the plain rules decide."""

    def __init__(self, studio: Studio, asker: Asker) -> None:
        self._studio = studio
        self._asker = asker

    async def triggers(self, offers: list[Offer]) -> list[str | None]:
        batches = (
            offers[start : start + _OFFERS_PER_QUESTION] for start in range(0, len(offers), _OFFERS_PER_QUESTION)
        )
        return [trigger for batch in await together(map(self._triggers, batches)) for trigger in batch]

    async def rulings(self, groups: list[list[Lesson]]) -> list[Ruling]:
        batches: list[list[list[Lesson]]] = []
        for group in groups:
            roots = {lesson.root for one in [*(batches[-1] if batches else []), group] for lesson in one}
            if not batches or len(roots) > _LESSONS_PER_QUESTION:
                batches.append([])
            batches[-1].append(group)
        return [ruling for batch in await together(map(self._rulings, batches)) for ruling in batch]

    async def _triggers(self, offers: list[Offer]) -> list[str | None]:
        rows = [(number, offer, self._excerpt(offer)) for number, offer in enumerate(offers, 1)]
        groups = [(lesson, list(group)) for lesson, group in groupby(rows, key=lambda row: row[1].lesson)]
        try:
            answer = await self._asker.ask(Propagation, groups=groups)
        except Unanswered:
            return await RuleJudge().triggers(offers)
        accepted = {relevance.number: relevance.trigger for relevance in answer.relevant}
        return [accepted.get(number) for number, _, _ in rows]

    def _excerpt(self, offer: Offer) -> str:
        studio, neighbour = self._studio, offer.neighbour
        names = set(re.findall(r"\w{3,}", " ".join(re.findall("`([^`]+)`", offer.lesson.content)))) - {"self"}
        body = enumerate(studio.lines(neighbour.path)[neighbour.line : neighbour.end_line], neighbour.line + 1)
        focus = {number for number, line in body if not names.isdisjoint(re.findall(r"\w+", line))}
        return studio.excerpt(neighbour, focus or studio.meeting_lines(neighbour, offer.lesson.anchor), _EXCERPT_LINES)

    async def _rulings(self, groups: list[list[Lesson]]) -> list[Ruling]:
        lessons = {lesson.root: lesson for group in groups for lesson in group}
        numbers = {root: number for number, root in enumerate(lessons, 1)}
        numbered = [sorted(numbers[lesson.root] for lesson in group) for group in groups]
        try:
            answer = await self._asker.ask(Comparison, lessons=list(lessons.values()), groups=numbered)
        except Unanswered:
            return await RuleJudge().rulings(groups)
        roots = dict(enumerate(lessons, 1))
        return [
            Ruling(verdict.relation, roots[verdict.keep], roots[verdict.drop])
            for verdict in answer.verdicts
            if verdict.keep in roots and verdict.drop in roots
        ]
