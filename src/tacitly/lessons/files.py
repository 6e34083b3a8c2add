"""A lesson as a TOML file."""

import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from tacitly.lessons.lesson import Lesson
from tacitly.project.conflicts import refuse_conflict
from tacitly.project.repository import Repository
from tacitly.project.secrets import redact
from tacitly.project.writing import write_whole

FORMAT = 1
_MAX_BYTES = 1_000_000
_LESSON = TypeAdapter(Lesson)
_ALWAYS = {"trigger", "content", "expected", "actual"}
_PROSE = {"trigger", "content", "evidence", "reason", "attempt", "probe_code", "expected", "actual"}


def read_lesson(path: Path) -> Lesson:
    """Raises ValueError, with the cause, for a file that is not a lesson."""
    if path.is_symlink() or path.stat().st_size > _MAX_BYTES:
        raise ValueError("a lesson must be a plain file of at most 1 MB")
    fields = _fields(path)
    if isinstance(fields.get("status"), str):
        fields["status"] = fields["status"].strip().lower()
    version = fields.pop("format", None)
    if version != FORMAT:
        is_newer = isinstance(version, int) and version > FORMAT
        raise ValueError(f"format {version} needs a newer Tacitly" if is_newer else f"`format = {FORMAT}` is missing")
    if unknown := fields.keys() - Lesson.__dataclass_fields__:
        raise ValueError(f"`{min(unknown)}` is not a field of a lesson")
    try:
        lesson = _LESSON.validate_python({**fields, "id": path.stem})
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}") from error
    if not 0 <= lesson.confidence <= 1:
        raise ValueError("`confidence` must be from 0 to 1")
    return lesson


def _fields(path: Path) -> dict[str, Any]:
    """Conflict markers in a long string may be a quotation. Only git can tell."""
    text = path.read_text("utf-8-sig")
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        refuse_conflict(text)
        raise
    if "\n<<<<<<< " in text and Repository(path.parent).git_files("--unmerged", "--", path.name):
        refuse_conflict(text)
    return fields


def write_lesson(lesson: Lesson, path: Path, scratch: Path) -> None:
    """Whole or not at all. The id is the file's name."""
    fields = _stored(asdict(lesson))
    del fields["id"]
    content = _toml({"format": FORMAT, **fields}).encode("utf-8", "backslashreplace")
    with FileLock(scratch / "lesson.lock"):
        write_whole(path, content, scratch / "lesson.draft")


def _toml(fields: dict[str, Any]) -> str:
    """Fingerprints stand a line apart, so that git merges two branches that each renew another."""
    tables = {name: value for name, value in fields.items() if isinstance(value, dict)}
    parts = [tomli_w.dumps({name: fields[name] for name in fields if name not in tables}, multiline_strings=True)]
    if fingerprints := tables.pop("fingerprints", None):
        parts.append("[fingerprints]\n" + "\n".join(tomli_w.dumps({id: fingerprints[id]}) for id in fingerprints))
    return "\n".join(filter(None, [*parts, tomli_w.dumps(tables, multiline_strings=True)]))


def _stored(fields: dict[str, Any]) -> dict[str, Any]:
    stored = {name: redact(value) if name in _PROSE else value for name, value in fields.items()}
    if stored.get("witness"):
        stored["witness"] = _stored(fields["witness"])
    return {name: value for name, value in stored.items() if name in _ALWAYS or value not in ("", [], {}, None)}
