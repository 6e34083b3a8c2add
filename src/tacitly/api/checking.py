"""Replaying witnesses: `check` tests a change against the lessons, and `verify` the lessons against the code."""

import shlex
import sqlite3
from collections.abc import Callable, Sequence

from tacitly.api.launch import complete, environment_for, learning_lock
from tacitly.lessons.store import LessonStore
from tacitly.practice.checking.check import check
from tacitly.practice.checking.checked import Checked as Checked
from tacitly.practice.checking.history import History
from tacitly.practice.checking.verified import Verified as Verified
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import STATE_FOLDER, Repository
from tacitly.report.catches import record_check

_LESSONS = f"{STATE_FOLDER}/lessons"
_NAMED_PROJECTS = 5


def run_check(
    repository: Repository, base: str, options: Options, say: Callable[[str], None], changed: list[str] | None = None
) -> Checked:
    if not has_lessons(repository) and not _had_lessons(repository, base):
        _explain_absence(repository, say)
        return Checked()
    checked = complete(check(environment_for(repository, options), base, say, changed))
    try:
        record_check(repository, checked)
    except (TacitlyError, OSError, sqlite3.Error) as error:  # the verdict matters more than its record
        say(f"This check was not recorded for `tacitly report`: {error}")
    return checked


def run_verify(repository: Repository, ids: Sequence[str], options: Options, say: Callable[[str], None]) -> Verified:
    from tacitly.practice.learn import verify

    if not has_lessons(repository) and not ids:
        _explain_absence(repository, say)
        return Verified()
    store = LessonStore(repository)
    for path, problem in store.problems:
        say(f"Skipped {path}: {problem}")
    chosen = {store.get(id).id for id in ids}
    with learning_lock(repository):
        return complete(verify(environment_for(repository, options), chosen, say))


def has_lessons(repository: Repository) -> bool:
    return repository.state_path("lessons").is_dir()


def _had_lessons(repository: Repository, base: str) -> bool:
    """A change that deletes them all is still checked against them."""
    commit = History(repository).merge_base(base)
    return bool(commit and repository.git("ls-tree", commit, "--", _LESSONS))


def _explain_absence(repository: Repository, say: Callable[[str], None]) -> None:
    """Lessons further down mean that this is the wrong folder, which must not pass for success."""
    files = repository.git_files("--cached", "--others", "--exclude-standard", "--", f"*/{_LESSONS}/*.toml") or []
    nested = sorted({str(repository.root / path.partition(f"/{_LESSONS}/")[0]) for path in files})
    absence = f"{repository.root} has no lessons."
    if nested:
        commands = ", ".join(f"`tacitly -C {shlex.quote(folder)}`" for folder in nested[:_NAMED_PROJECTS])
        raise TacitlyError(f"{absence} For a project below it that has, use {commands}.")
    say(f"{absence} `tacitly learn` makes them.")
