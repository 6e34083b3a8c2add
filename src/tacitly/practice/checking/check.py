"""Checks a change against the lessons that it could affect."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tacitly.graph import Function, Graph
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.lessons.store import LessonStore
from tacitly.practice.checking.affected import Family, affected, families
from tacitly.practice.checking.change import Change, text_of
from tacitly.practice.checking.checked import Checked, Finding
from tacitly.practice.checking.drift import dropped_names, repeated_mistake
from tacitly.practice.checking.history import History
from tacitly.practice.checking.imports import redirected
from tacitly.practice.checking.lost_tests import likely_files, seems_lost
from tacitly.practice.checking.renames import renamed
from tacitly.practice.checking.replay import Replayer, Verdict
from tacitly.project.repository import STATE_FOLDER, is_test_path
from tacitly.project.settings import Settings
from tacitly.trials.copies import is_left_out
from tacitly.trials.environment import Environment
from tacitly.trials.version import Version

_LESSONS = f"{STATE_FOLDER}/lessons/"


async def check(
    environment: Environment, base: str, say: Callable[[str], None], changed: list[str] | None = None
) -> Checked:
    """`changed` is for a caller that has just asked git which files differ from `base`."""
    repository, history = environment.repository, History(environment.repository)
    commit = history.merge_base(base)
    changed = changed or (history.changed_since(commit) if commit else [])
    code = [path for path in changed if not path.startswith(f"{STATE_FOLDER}/")]
    copied = set(environment.files if code else ())
    code = [p for p in code if p in copied or not ((repository.root / p).exists() or is_left_out(p))]
    store = LessonStore(repository)
    for path, problem in store.problems:
        say(f"Skipped {path}: {problem}")
    if commit and not code:
        return Checked()
    paths = [*code, *(path for path in changed if path.startswith(_LESSONS) and path.endswith(".toml"))]
    old = dict(zip(paths, history.read((str(commit), path) for path in paths), strict=True))
    lessons, retired = _lessons(store, {p: content for p, content in old.items() if content and p.startswith(_LESSONS)})
    live = [family for family in families(lessons) if family.lesson.status != "retired"]
    if not live:
        return Checked()
    graph, freshness = Graph.load(repository), Freshness(repository, store)
    freshness.follow(graph)
    change = Change(environment, graph, {path: old[path] for path in code}, freshness.current_id)
    checked = Checked()
    chosen = []
    for family, proofs in affected(live, change) if commit else [(family, family.proofs) for family in live]:
        if family.lesson.id in retired:
            checked.retired.append(_finding(family, change, "this change retires it"))
        elif proofs:
            chosen.append((family, proofs))
        else:
            checked.unchecked.append(_finding(family, change, "it is unproved: there is no witness to replay"))
    if chosen:
        async with _replayer(change, [proof for _, proofs in chosen for proof in proofs], bool(commit)) as replayer:
            verdicts = await asyncio.gather(*(_judge(replayer, family, proofs) for family, proofs in chosen))
        for (family, _), verdict in zip(chosen, verdicts, strict=True):
            getattr(checked, verdict.state).append(_finding(family, change, verdict.detail))
    return checked


def _lessons(store: LessonStore, earlier: dict[str, bytes]) -> tuple[list[Lesson], set[str]]:
    """As they were before the change, so that no edit to a lesson's file hides a break; and those that it retires."""
    lessons = {lesson.id: lesson for lesson in store.all()}
    retired = set()
    for old in _parsed(earlier) if earlier else ():
        now = lessons.get(old.id)
        if old.status != "retired" and old.witness:
            lessons[old.id] = replace(old, trigger=now.trigger, content=now.content) if now else old
            if now and now.status == "retired":
                retired.add(old.id)
    return list(lessons.values()), retired


def _parsed(files: dict[str, bytes]) -> list[Lesson]:
    from tacitly.lessons.files import read_lesson

    lessons = []
    with TemporaryDirectory() as folder:
        for path, content in files.items():
            file = Path(folder, Path(path).name)
            file.write_bytes(content)
            try:
                lessons.append(read_lesson(file))
            except ValueError:
                continue
    return lessons


@asynccontextmanager
async def _replayer(change: Change, proofs: list[Lesson], has_base: bool) -> AsyncIterator[Replayer]:
    environment = change.environment
    witnesses = [proof.witness for proof in proofs if proof.witness]
    tests = {witness.probe for witness in witnesses if not witness.probe_code}
    tests.update(*(likely_files(change, one) for one in witnesses if seems_lost(one, change.old_text)))
    # The tests run as they were, or the change could edit one to agree with it.
    files = {test.partition("::")[0] for test in tests} & change.old.keys()
    old_tests = {
        path: _following(change, path, content)
        for path in files
        if (content := change.old[path]) and is_test_path(path)
    }
    async with AsyncExitStack() as stack:
        after = await stack.enter_async_context(Version(environment, "after", old_tests, tests).opened())
        before = await stack.enter_async_context(Version(environment, "before", change.old, tests).opened())
        # Side by side, since importing the project is the longest step.
        watched = [(change.before(witness.watched), change.after(witness.watched)) for witness in witnesses]
        await asyncio.gather(
            before.prepare(old.path for old, _ in watched if old and has_base),
            after.prepare(new.path for _, new in watched if new),
        )
        yield Replayer(change, before if has_base else None, after, Settings.load(environment.repository).probe_seconds)


def _following(change: Change, path: str, original: bytes) -> bytes:
    """A test file, with the names and imports that the change has given to what it uses."""
    package = change.environment.module_of(path).rpartition(".")[0]
    text = renamed(redirected(text_of(original), change.moves, package), change.renames)
    return original if text == text_of(original) else text.encode()


async def _judge(replayer: Replayer, family: Family, proofs: list[Lesson]) -> Verdict:
    change, verdicts = replayer.change, []
    for proof in proofs:
        assert proof.witness
        if (verdict := await replayer.replay(proof, proof.witness)).state == "broken":
            return verdict
        # Nothing keeps the witness of a merged lesson up to date.
        verdicts += [verdict] * (verdict.state == "held" or proof.root == family.lesson.id or len(proofs) == 1)
    # Where no witness guards a function that keeps the rule, its syntax can still show the same mistake.
    guarded = {change.after(proof.witness.function) for proof in proofs if proof.witness}
    for new in _edited(family, change):
        if (
            new not in guarded
            and (old := change.before(new.id))
            and (name := repeated_mistake(family, change, old, new))
        ):
            return Verdict(
                "broken", f"`{new.qualname}` no longer uses `{name}`, the mistake that a witness proves elsewhere"
            )
    if failed := next((verdict for verdict in verdicts if verdict.state == "unchecked"), None):
        return failed
    ran = {place for verdict in verdicts for place in verdict.ran}
    for new in _edited(family, change):
        if not any((new.path, line) in ran for line in range(new.line, new.end_line + 1)):
            return Verdict("unchecked", f"none of its probes runs {new.id}")
        if (old := change.before(new.id)) and (dropped := dropped_names(family.lesson, change, old, new)):
            return Verdict("unchecked", f"`{new.qualname}` drops `{min(dropped)}`, and no probe shows if that matters")
    return Verdict("held") if verdicts else Verdict("unchecked", "none of its probes could be run")


def _edited(family: Family, change: Change) -> list[Function]:
    """The functions that the lesson names and the change edited, its anchor first. To move one is not to edit it."""
    ids = sorted(family.named, key=lambda id: (id != family.lesson.anchor, id))
    pairs = ((change.before(id), change.after(id)) for id in ids)
    return [
        new for old, new in pairs if new and new in change.edited and not (old and old.fingerprint == new.fingerprint)
    ]


def _finding(family: Family, change: Change, detail: str) -> Finding:
    lesson = family.lesson
    anchor = change.after(lesson.anchor)
    helpers = [function for function in change.edited if len(change.edited) == 1]
    place = next(iter([*_edited(family, change), *helpers]), anchor)
    path, line = (place.path, change.first_edited_line(place)) if place else (lesson.anchor.partition("::")[0], 1)
    return Finding(
        **{field.name: getattr(lesson, field.name) for field in fields(lesson)},
        path=path,
        line=line,
        function=place.id if place else lesson.anchor,
        detail=detail,
    )
