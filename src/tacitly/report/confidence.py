"""What is on record of each lesson's confidence: the commits of its file, and the outcomes of tasks."""

import re
import tomllib
from collections import defaultdict
from contextlib import suppress
from typing import Any

from tacitly.lessons.lesson import Lesson
from tacitly.lessons.outcomes import moved, open_tasks
from tacitly.practice.checking.history import History
from tacitly.project.repository import STATE_FOLDER, Repository

Records = dict[str, list[dict[str, Any]]]
_MAX_COMMITS = 1000
_LOG = "log --first-parent --diff-merges=first-parent --no-show-signature --no-color --raw --no-abbrev --no-renames"
_COMMIT_OR_FILE = re.compile(r"^(\d+) (\w+)$|^:\d+ \d+ \w+ (\w+) [AM]\t(?:.*/)?([^/\n]+)\.toml$", re.MULTILINE)
_CONFIDENCE = re.compile(rb"^[ \t]*confidence *= *([^\s#]*)", re.MULTILINE)


def confidence_records(repository: Repository, written: list[Lesson]) -> Records:
    """By lesson, oldest first. `written` are the lessons as their files have them."""
    confidences = {lesson.id: lesson.confidence for lesson in written}
    commits, outcomes = _commits(repository, set(confidences)), _outcomes(repository, confidences)
    return {id: sorted(commits[id] + outcomes[id], key=lambda record: record["time"]) for id in confidences}


def _outcomes(repository: Repository, confidences: dict[str, float]) -> Records:
    """Release 0.2 kept no value with an outcome that reached the file, and none is made up for it."""
    records: Records = defaultdict(list)
    latest = dict(confidences)
    query = "SELECT lesson, passed, beta, time, is_written, confidence_before FROM outcomes ORDER BY rowid"
    for lesson, passed, beta, when, is_written, before in open_tasks(repository).execute(query):
        if not is_written and lesson in latest:
            before = latest[lesson]
            latest[lesson] = moved(before, passed, beta)
        after = None if before is None else moved(before, passed, beta)
        records[lesson].append({"time": when, "event": "pass" if passed else "fail", "before": before, "value": after})
    return records


def _commits(repository: Repository, ids: set[str]) -> Records:
    """Those that gave the file another confidence."""
    limits = f"--max-count={_MAX_COMMITS}", "--root", "--reverse", "--format=%ct %H", "--", f"{STATE_FOLDER}/lessons"
    log = repository.git("-c", "core.quotePath=false", *_LOG.split(), *limits) if ids else ""
    versions, commit = [], {}
    for when, name, blob, lesson in _COMMIT_OR_FILE.findall(log or ""):
        if when:
            commit = {"time": int(when), "event": "commit", "commit": name[:8]}
        elif lesson in ids:
            versions.append((lesson, blob, commit))
    records: Records = defaultdict(list)
    contents = History(repository).blobs(blob for _, blob, _ in versions)
    for (lesson, _, commit), content in zip(versions, contents, strict=True):
        value = _confidence_in(content or b"")
        if value is not None and not (records[lesson] and records[lesson][-1]["value"] == value):
            records[lesson].append({**commit, "value": value})
    return records


def _confidence_in(file: bytes) -> float | None:
    """Parsing is slow, and is needed only where a probe or a text has such a line too."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        found = _CONFIDENCE.findall(file)
        value = float(found[0] if len(found) == 1 else tomllib.loads(file.decode("utf-8-sig"))["confidence"])
        return value if 0 <= value <= 1 else None
    return None
