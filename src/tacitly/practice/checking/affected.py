"""Which lessons a change could affect."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.merges import head_of, is_merged
from tacitly.practice.checking.change import Change
from tacitly.practice.checking.renames import names_in

_CALL_DEPTH = 4
_PROOFS_FOR_A_FUNCTION = 20  # about a second


@dataclass(frozen=True)
class Family:
    """A lesson, with its copies and the lessons that were merged into it. Each may hold a witness of the rule."""

    lesson: Lesson
    members: list[Lesson]

    @property
    def proofs(self) -> list[Lesson]:
        """One member for each distinct witness."""
        distinct: dict[str, Lesson] = {}
        for member in self.members:
            if member.witness:
                distinct.setdefault(repr(member.witness), member)
        return list(distinct.values())

    @property
    def named(self) -> set[str]:
        """The functions that keep the rule or rely on it."""
        originals = [member for member in self.members if not member.propagated_from]
        witnesses = [member.witness for member in self.members if member.witness]
        return {
            *(id for member in originals for id in (member.anchor, *member.related)),
            *(id for witness in witnesses for id in _ends(witness)),
        }


def families(lessons: Iterable[Lesson]) -> list[Family]:
    by_id = {lesson.id: lesson for lesson in lessons}
    groups: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in by_id.values():
        head = head_of(lesson.root, by_id.get)
        if head and (lesson is head or lesson.status != "retired" or is_merged(lesson)):
            groups[head.id].append(lesson)
    return [
        Family(by_id[id], sorted(members, key=lambda member: (member.id != id, bool(member.propagated_from))))
        for id, members in groups.items()
    ]


def affected(candidates: list[Family], change: Change) -> list[tuple[Family, list[Lesson]]]:
    """Each with the proofs to replay: those in the changed functions or else the nearest, then others while few."""
    graph = change.graph
    near = frontier = change.touched
    for depth in range(_CALL_DEPTH):
        kinds = ("call",) if depth else ("call", "data")
        frontier = {edge.source for id in frontier for edge in graph.incoming(id) if edge.kind in kinds} - near
        near = near | frontier
    near |= {edge.target for new in change.edited for edge in graph.outgoing(new.id) if edge.kind == "call"}
    # The graph is of the new code, and has lost the edges that the change removed.
    earlier = [*change.removed, *filter(None, (change.before(new.id) for new in change.edited))]
    dropped = {name for old in earlier for name in names_in(change.old_source(old)) - _names_now(change, old.id)}
    present = graph.fingerprints()

    def is_among(ids: Iterable[str], among: set[str]) -> bool:
        ids = [id for id in ids if id in among or id not in present]  # which spares most a look-up
        return any(not (function := change.after(id)) or function.id in among for id in ids if change.before(id))

    def distance(proof: Lesson) -> int:
        ends = _ends(proof.witness) if proof.witness else set()
        return 0 if is_among(ends, change.touched) else 1 if is_among(ends, near) else 2

    found, spare = [], []
    for family in candidates:
        named, told_at = family.named, (member.anchor for member in family.members)
        is_named, is_proved = is_among(named, change.touched), any(member.witness for member in family.members)
        is_near = is_proved and (is_among(told_at, change.touched) or is_among(named, near))
        if is_named or is_near or (dropped and dropped & (_bare_names(named) | quoted_names(family.lesson))):
            proofs = sorted(family.proofs, key=distance)
            needed = [proof for proof in proofs if distance(proof) == 0] or proofs[:1]
            found.append((family, needed))
            spare += [
                ((not is_named, distance(one), rank), needed, one) for rank, one in enumerate(proofs[len(needed) :])
            ]
    room = _PROOFS_FOR_A_FUNCTION * max(len(change.edited), 1) - sum(len(proofs) for _, proofs in found)
    for _, proofs, proof in sorted(spare, key=lambda entry: entry[0])[: max(room, 0)]:
        proofs.append(proof)
    return found


def _ends(witness: Witness) -> set[str]:
    return {witness.function, witness.watched}


def _bare_names(ids: Iterable[str]) -> set[str]:
    return {id.replace("::", ".").rpartition(".")[2] for id in ids}


def quoted_names(lesson: Lesson) -> set[str]:
    return names_in(" ".join(lesson.content.split("`")[1::2])) - {"self"}


def _names_now(change: Change, id: str) -> set[str]:
    function = change.graph.function(id)
    return names_in(change.source(function)) if function else set()
