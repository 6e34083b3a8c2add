"""Proves stale lessons again, moves them to where their code went, or retires them."""

from collections.abc import Collection
from dataclasses import replace

from tacitly.graph import Function
from tacitly.lessons.evolution import has_decayed, write_outcomes
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.standing import Standing, reworded
from tacitly.lessons.store import LessonStore
from tacitly.models.asker import together
from tacitly.practice.authorship import Authorship
from tacitly.practice.checking.affected import Family, families, quoted_names
from tacitly.practice.checking.carry import requoted
from tacitly.practice.checking.change import Change
from tacitly.practice.checking.checked import BLOCKED
from tacitly.practice.checking.confirm import on_probation
from tacitly.practice.checking.drift import Past, outdated_words
from tacitly.practice.checking.lost_tests import name_of, seems_lost
from tacitly.practice.checking.renames import names_in
from tacitly.practice.checking.reprove import Reproof, reprove
from tacitly.practice.checking.verified import Verified
from tacitly.practice.drills.run import drill_again
from tacitly.practice.drills.wording import change_in_result
from tacitly.practice.harvest import REFUTED, is_refuted, successor_id
from tacitly.practice.studio import Studio
from tacitly.project.digest import digest


class Verification:
    def __init__(self, studio: Studio) -> None:
        repository = studio.lab.environment.repository
        self._studio = studio
        self._store = LessonStore(repository)
        self._authorship = Authorship(self._store, studio.journal)
        write_outcomes(self._store)
        self._stored = {lesson.id: lesson for lesson in self._store.all()}
        self._freshness = Freshness(repository, self._store)
        self._freshness.follow(studio.graph)
        notes = Standing(self._freshness).of([lesson.note for lesson in self._stored.values()])
        self._stale = {note.id for note in notes if note.status == "stale"}
        self._past = Past(studio.lab.environment, studio.graph, self._freshness)
        self._unreadable = {path for path, _ in studio.graph.problems}
        self.verified = Verified()

    async def run(self, ids: Collection[str] = (), anchors: Collection[str] = ()) -> None:
        """The lessons with these `ids`. With none: the stale ones, and those on `anchors`."""

        journal, environment = self._studio.journal, self._studio.lab.environment
        text = Change(environment, self._studio.graph, {}, self._freshness.current_id).text

        def is_due(family: Family) -> bool:
            lesson, members = family.lesson, {member.id for member in family.members}
            if lesson.status == "retired":  # the change that refuted it may have been undone
                is_alone = is_refuted(lesson) and successor_id(lesson.id) not in self._stored
                has_changed = bool(self._freshness.changed(lesson.fingerprints))
                is_tried = has_changed and journal.get("refuted", self._state(family), bool) is not None
                return is_alone and (lesson.id in ids or not (ids or is_tried))
            if ids:
                return not members.isdisjoint(ids)
            is_silenced = bool(lesson.witness) and has_decayed(lesson, self._studio.settings.threshold)
            live = [member for member in family.members if member.status != "retired"]
            has_moved = any(self._past.differs(*pair) for member in live for pair in member.fingerprints.items())
            return (
                bool(members & self._stale)
                or has_moved
                or any(member.witness and seems_lost(member.witness, text) for member in live)
                or is_silenced
                or self._freshness.current_id(lesson.anchor) in anchors
            )

        pending = filter(is_due, families(self._stored.values()))

        async def work() -> None:
            for family in pending:
                await self._verify(family)
                if any(map(is_refuted, self._store.with_ids([family.lesson.id]))):
                    journal.put("refuted", self._state(family), True)

        await together(work() for _ in range(self._studio.lab.size))
        for found in vars(self.verified).values():
            found.sort(key=lambda lesson: (lesson.anchor, lesson.id))

    def _state(self, family: Family) -> str:
        ids = sorted(map(self._freshness.current_id, family.named))
        return digest(family.lesson.id, self._freshness.fingerprints(ids))

    async def _verify(self, family: Family) -> None:
        lesson, change = family.lesson, self._past.change_since(family)
        if unreadable := {id.partition("::")[0] for id in family.named} & self._unreadable:
            return self._leave(lesson, f"{min(unreadable)} does not parse")
        proofs = [proof for proof in family.proofs if proof.root == lesson.id]
        results = [(old, await reprove(self._studio, change, one, old)) for one in proofs if (old := one.witness)]
        if not results:
            if lesson.id in self._stale:
                return self._leave(lesson, "it has no witness to prove it by")
            return self._renew(family, _reworded(lesson, change, None), change, [])
        main = results[0][1]
        against = next((result for _, result in results if result.goes_against), None)
        if not against and (blocked := next((r for _, r in results if r.reason.startswith(BLOCKED)), None)):
            return self._leave(lesson, blocked.reason, is_silent=True)
        worded = _reworded(lesson, change, main.witness)
        if not against and main.has_run and (outdated := _outdated(worded, change, main.witness)):
            against = Reproof(reason=outdated, is_refuted=True)
        failure = against or main
        if failure.witness:
            return self._renew(family, worded, change, results)
        heir = None
        # What a person wrote, reworded or took out of retirement is theirs to retire.
        is_theirs = lesson.origin == "person" or (lesson.status == "active" and lesson.reason.startswith(REFUTED))
        is_theirs |= self._authorship.is_edited(lesson)
        is_in_doubt = lesson.id in self._stale or failure.is_refuted or not failure.is_silent
        if lesson.origin == "drill" and is_in_doubt and not is_theirs and (lesson.status != "retired" or main.witness):
            heir = await drill_again(self._studio, self._store, lesson, change.after(lesson.anchor), main.witness)
        if is_theirs or not (failure.is_refuted or heir):
            return self._leave(lesson, failure.reason, failure.is_silent)
        if lesson.status != "retired" or heir:
            reason = REFUTED + failure.reason + (f"; learned anew as {heir.id}" if heir else "")
            self.verified.retired.append(retired := replace(lesson, status="retired", reason=reason))
            self._save(retired)
            self.verified.proved += [heir] if heir else []
        return None

    def _leave(self, lesson: Lesson, reason: str, is_silent: bool = False) -> None:
        if is_silent and lesson.status == "active" and lesson.id not in self._stale:
            self.verified.unchecked.append(replace(lesson, reason=reason))
        elif lesson.status != "retired":
            self.verified.stale.append(stale := replace(lesson, status="stale", reason=reason))
            if lesson.id not in self._stale and not lesson.reason:  # nothing else would keep it from being told
                self._save(stale)

    def _renew(self, family: Family, lesson: Lesson, change: Change, results: list[tuple[Witness, Reproof]]) -> None:
        def renewed(member: Lesson) -> Witness | None:
            """A further witness that is lost gives way to the first."""
            own = next((result.witness for old, result in results if old == member.witness), None)
            return own or results[0][1].witness if results and member.root == lesson.id else member.witness

        first, home = renewed(family.lesson), change.after(lesson.anchor)
        anchor = home.id if home else lesson.anchor
        if first and lesson.witness and lesson.witness.function == lesson.anchor:
            anchor = first.function
        moved_from = [lesson.anchor] * (anchor != lesson.anchor)
        ends = filter(None, map(change.after, [*lesson.related, *moved_from]))
        callees = {edge.target for edge in self._studio.calls(anchor)}
        helpers = (new for new in change.edited if new.id in callees and not change.before(new.id))
        keepers = [helper for helper in helpers if quoted_names(lesson) & names_in(change.source(helper))]
        related = [id for id in dict.fromkeys(end.id for end in [*ends, *keepers]) if id != anchor]
        root = replace(
            lesson,
            anchor=anchor,
            related=related,
            witness=first,
            status="active",
            reason="",
            fingerprints=self._freshness.fingerprints([anchor, *related]),
        )
        threshold = self._studio.settings.threshold
        root = on_probation(root, threshold)
        for copy in family.members[1:]:
            if copy.status != "retired":
                self._save(on_probation(self._following(replace(copy, witness=renewed(copy)), root, change), threshold))
        self._save(root)  # last, so that an interrupted run leaves it stale
        self.verified.proved.append(root)

    def _following(self, copy: Lesson, root: Lesson, change: Change) -> Lesson:
        has_own_witness = copy.witness and copy.witness != root.witness and copy.root == root.id
        function = change.after(copy.witness.function if copy.witness and has_own_witness else copy.anchor)
        if not function or not (has_own_witness or self._is_concerned(function, copy, root, change)):
            return replace(copy, status="retired", reason=f"{copy.anchor} is no longer concerned")
        return replace(
            copy,
            anchor=function.id,
            trigger=reworded(copy.trigger, change.renames | change.renamed_functions([copy.anchor])),
            content=root.content if copy.root == root.id else copy.content,
            related=[root.anchor],
            status="active",
            reason="",
            fingerprints=self._freshness.fingerprints([function.id]),
        )

    def _is_concerned(self, function: Function, copy: Lesson, root: Lesson, change: Change) -> bool:
        """A copy stays unless its function changed, and has nothing to do with the rule any more."""
        graph, ends = self._studio.graph, {root.anchor, *root.related}
        if function.id in ends or not self._freshness.changed(copy.fingerprints):
            return True
        edges = [*graph.incoming(function.id), *graph.outgoing(function.id)]
        neighbours = {end for edge in edges for end in (edge.source, edge.target)}
        return bool(neighbours & ends or quoted_names(root) & names_in(change.source(function)))

    def _save(self, lesson: Lesson) -> None:
        """Unless someone has edited it meanwhile."""
        if self._store.reread(lesson.id) == self._stored[lesson.id] != lesson:
            self._store.save(lesson)
            if self._authorship.is_untouched(self._stored[lesson.id]):
                self._authorship.record(lesson.id)


def _reworded(lesson: Lesson, change: Change, proof: Witness | None) -> Lesson:
    """A drill's words quote the code that the witness leaves out, so they follow it wherever that is proved."""
    content, old, new = lesson.content, change.before(lesson.anchor), change.after(lesson.anchor)
    if lesson.origin == "drill" and proof and old and new:
        content = requoted(content, change.old_source(old), change.source(new))
    names = change.renames | change.renamed_functions([lesson.anchor, *lesson.related])
    if proof and lesson.witness and not proof.probe_code:
        names[name_of(lesson.witness.probe)] = name_of(proof.probe)
    return replace(lesson, trigger=reworded(lesson.trigger, names), content=reworded(content, names))


def _outdated(lesson: Lesson, change: Change, witness: Witness | None) -> str:
    said = change_in_result(lesson.witness) if lesson.witness and lesson.origin == "drill" else ""
    if witness and said and said in lesson.content:
        seen = change_in_result(witness)
        if said != seen and not (said.endswith("a wrong result") and seen.startswith(said.split()[0])):
            return "its mistake now shows in another way"
    return outdated_words(lesson, change)
