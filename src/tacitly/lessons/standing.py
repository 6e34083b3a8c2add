"""How lessons stand now. Their files say only how they stood when last written."""

import re
from collections.abc import Callable

from tacitly.lessons.freshness import Freshness
from tacitly.lessons.index import Note
from tacitly.lessons.merges import head_of
from tacitly.lessons.outcomes import Outcomes


class Standing:
    def __init__(self, freshness: Freshness, outcomes: Outcomes | None = None) -> None:
        self.freshness = freshness
        self._outcomes = outcomes or Outcomes(freshness.index.repository)

    def at(self, functions: set[str]) -> list[Note]:
        """The lessons that are anchored to these functions, and not retired."""
        notes = self.freshness.index.notes("anchor", functions | self.freshness.former_ids(functions))
        return [note for note in self.of([n for n in notes if n.status != "retired"]) if note.status != "retired"]

    def resting_on(self, ids: set[str]) -> list[Note]:
        """Those that rest on an earlier version of these functions or constants, wherever they are anchored."""
        index = self.freshness.index
        mentions = index.mentions("path", {id.rpartition("::")[0] for id in ids})
        outdated = {lesson for lesson, id, syntax in mentions if id in ids and self.freshness.changed({id: syntax})}
        return self.of(index.notes("id", outdated))

    def of(self, notes: list[Note]) -> list[Note]:
        """Where a change of code makes one stale, its `fingerprints` are those that differ, by their present ids."""
        find = self._finder(notes)
        pending = self._outcomes.pending()
        stood = []
        for note in notes:
            if note.status != "retired":
                note = self._against_code(_following(note, find))
                if note.root in pending.rows:
                    note = note._replace(confidence=pending.applied_to(note.root, note.confidence))
            stood.append(note)
        return stood

    def _finder(self, notes: list[Note]) -> Callable[[str], Note | None]:
        """Of any lesson by its id. The originals of `notes` are read in one go."""
        index, known = self.freshness.index, {note.id: note for note in notes}
        if missing := {note.root for note in notes} - known.keys():
            known |= {note.id: note for note in index.notes("id", missing)}
        return lambda id: known.get(id) or next(iter(index.notes("id", [id])), None)

    def _against_code(self, note: Note) -> Note:
        freshness = self.freshness
        changed = {id: note.fingerprints[id] for id in freshness.changed(note.fingerprints)}
        places = {id: freshness.current_id(id) for id in [note.anchor, *note.fingerprints]} if freshness.moves else {}
        if moved := {old: new for old, new in places.items() if old != new}:
            from tacitly.lessons.moves import renames

            names = renames(moved.items())
            changed = {places[id]: syntax for id, syntax in changed.items()}
            trigger, content = reworded(note.trigger, names), reworded(note.content, names)
            note = note._replace(anchor=places[note.anchor], trigger=trigger, content=content)
        if not freshness.outlines.span(note.anchor):
            changed.setdefault(note.anchor, "")
        if changed and note.status == "active":
            return note._replace(status="stale", reason=f"changed: {', '.join(changed)}", fingerprints=changed)
        return note._replace(fingerprints={}) if note.status == "stale" else note


def reworded(text: str, names: dict[str, str]) -> str:
    """With new names for old ones, where they are code and not ordinary words."""

    def in_code(code: re.Match[str]) -> str:
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), code[0])

    return re.sub(r"`[^`]*`|\w+(?:\.\w+)+|\w+(?=\()|\w*_\w*", in_code, text)


def _following(note: Note, find: Callable[[str], Note | None]) -> Note:
    """A copy says what its original says now, rests on the same code, and falls silent with it."""
    if not note.propagated_from:
        return note
    if not (root := head_of(note.root, find)):
        return note._replace(status="stale", reason=f"its original, {note.root}, is missing or damaged")
    if root.status != "active":
        return note._replace(status=root.status, reason=root.reason)
    fingerprints = note.fingerprints | root.fingerprints
    return note._replace(content=root.content, propagated_from=root.root, fingerprints=fingerprints)
