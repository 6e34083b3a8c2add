"""Ranks and words the lessons that an agent is told."""

import re
from collections.abc import Container, Iterable, Set
from typing import NamedTuple

from tacitly.lessons.index import Note
from tacitly.project.words import words

OWN, BESIDE, CALLER = 2.0, 1.0, 0.5
"""How near a function is to the work at hand."""
_HEADING = "Rules of this codebase that bear on this code:"
_MAX_CONTEXT = 4000
_MAX_WEIGHED = 24
# Hosts put the text between tags of their own. `<int:id>` and `a <b` are not tags.
_TAG_START = r"<(?=\s*[/|!]|[A-Za-z_][\w-]*(?:>|\s[^<>]*>))"


class Told(NamedTuple):
    text: str
    """Empty where there is nothing to say."""
    notes: list[Note]
    omitted: int


def ranked(
    notes: Iterable[Note], nearness: dict[str, float], context: str, threshold: float, edited: Set[str] = frozenset()
) -> list[Note]:
    """Those that may be told, best first. A stale one may be, to whoever `edited` all that made it so."""

    def may_tell(note: Note) -> bool:
        return note.status == "active" or (note.status == "stale" and set() < note.fingerprints.keys() <= edited)

    def weight(note: Note) -> float:
        return nearness.get(note.anchor, BESIDE) + note.confidence / 2

    eligible = sorted((n for n in notes if n.confidence >= threshold and may_tell(n)), key=weight, reverse=True)
    if len(eligible) < 2 or (not context and len(eligible) > _MAX_WEIGHED):
        return eligible
    names = [name.rpartition("::")[2] for name, near in nearness.items() if near == OWN][:5]
    asked = words(" ".join([context[:_MAX_CONTEXT], *names]))

    def rank(note: Note) -> float:
        # Where there are hundreds, their triggers are enough to order them by.
        content = words(note.content) if len(eligible) <= _MAX_WEIGHED else set()
        return weight(note) + _share(words(note.trigger), asked) + _share(content, asked) / 2

    return sorted(eligible, key=rank, reverse=True)


def compose(notes: list[Note], told: Container[str], characters: int) -> Told:
    """As many as fit of those whose root has not been `told`, each once."""
    fresh: dict[str, Note] = {}
    for note in notes:
        if note.root not in told:
            fresh.setdefault(note.root, note)
    text, chosen = framed(_HEADING, {root: _sentence(note) for root, note in fresh.items()}, characters)
    return Told(text, [fresh[root] for root in chosen], len(fresh) - len(chosen))


def framed(heading: str, items: dict[str, str], characters: int) -> tuple[str, list[str]]:
    """A list under `heading`, and the keys of the items that fit. Only the first is ever cut short."""
    lines, room = [heading], characters - len(heading)
    chosen: list[str] = []
    for key, item in items.items():
        if len(item) + 2 < room or not chosen:
            line = f"- {inert(item)}"
            lines.append(line if len(line) < room else f"{line[: room - 4]}...")
            chosen.append(key)
            room -= len(line) + 1
    return "\n".join(lines) if chosen else "", chosen


def _sentence(note: Note) -> str:
    caveat = "(Held before the edit) " * (note.status == "stale")
    return f"{caveat}{note.trigger.strip().rstrip('.:')}: {note.content} [{note.anchor.rpartition('::')[2]}]"


def inert(text: str) -> str:
    """One line, with nothing that could end the list or the host's frame around it."""
    text = printable(text)
    return " ".join((re.sub(_TAG_START, "\u2039", text) if "<" in text else text).split())


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(character if character.isprintable() else " " for character in text)


def _share(part: set[str], whole: set[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0
