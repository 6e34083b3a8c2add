"""Lessons as the instruction files that hosts read by themselves, for those that have no hooks."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tacitly.delivery.telling import printable
from tacitly.lessons.lesson import Lesson
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.writing import write_whole

_SECTION_FILE = "AGENTS.md"
_START, _END = "<!-- tacitly:start -->", "<!-- tacitly:end -->"
_NOTICE = "<!-- Written by `tacitly lessons export`. Edit .tacitly/lessons/ instead. -->"
_SECTION_CHARACTERS = 4000


class _Rules(NamedTuple):
    file: str
    front_matter: str


RULES = {
    "claude": _Rules(".claude/rules/tacitly-{}.md", 'paths:\n  - "{}"'),
    "copilot": _Rules(".github/instructions/tacitly-{}.instructions.md", 'applyTo: "{}"'),
    "cursor": _Rules(".cursor/rules/tacitly-{}.mdc", "globs: {}\nalwaysApply: false"),
}


@dataclass(frozen=True)
class Exported:
    files: dict[str, str]
    """Each path with its text; for AGENTS.md, only the section."""
    omitted: int = 0
    """Lessons that did not fit in the section."""


def export(repository: Repository, told: list[Lesson], host: str | None, write: bool) -> Exported:
    """A section of AGENTS.md, or for a `host`, one rule file for each source file."""
    if host and host not in RULES:
        raise TacitlyError(f"Rules can be written for {', '.join(RULES)}, not for {host}.")
    told = sorted(told, key=lambda lesson: (bool(lesson.propagated_from), lesson.anchor, lesson.id))
    exported = _rule_files(told, RULES[host]) if host else _section(told)
    if write and host:
        _write_rules(repository, exported.files, RULES[host])
    elif write:
        _write_section(_own_file(repository, _SECTION_FILE), exported.files[_SECTION_FILE])
    return exported


def _section(told: list[Lesson]) -> Exported:
    originals = [lesson for lesson in told if not lesson.propagated_from]
    lines = {lesson.id: _line(lesson, lesson.anchor.partition("::")[0]) for lesson in originals}
    room, kept = _SECTION_CHARACTERS, set()
    for lesson in sorted(originals, key=lambda lesson: (-lesson.confidence, -len(lesson.related))):
        if len(lines[lesson.id]) < room:
            room -= len(lines[lesson.id]) + 1
            kept.add(lesson.id)
    omitted = len(lines) - len(kept)
    parts = [_START, _NOTICE, "## Rules of this codebase", "", *(line for id, line in lines.items() if id in kept)]
    parts += ["", "There are more: run `tacitly brief FILE` before changing a file."] * bool(omitted)
    return Exported({_SECTION_FILE: "\n".join([*parts, _END]) + "\n"}, omitted)


def _rule_files(told: list[Lesson], rules: _Rules) -> Exported:
    by_path: dict[str, dict[str, str]] = defaultdict(dict)
    for lesson in told:
        by_path[lesson.anchor.partition("::")[0]].setdefault(lesson.root, _line(lesson))
    files = {}
    for path, lines in sorted(by_path.items()):
        name = "-".join([*re.findall(r"[a-z0-9]+", path.lower().removesuffix(".py"))[-3:], digest(path)[:6]])
        pattern = re.sub(r"[^\w./-]", "?", path)  # no character that a glob, a list or YAML would act on
        head = f"---\n{rules.front_matter.format(pattern)}\n---\n{_NOTICE}\n# Rules that bear on {pattern}\n"
        files[rules.file.format(name)] = "\n".join([head, *lines.values()]) + "\n"
    return Exported(files)


def _line(lesson: Lesson, path: str = "") -> str:
    name = lesson.anchor.partition("::")[2]
    place = "::".join(filter(None, [path, name * (name not in lesson.trigger)]))
    text = "- " + f"`{place}`. " * bool(place) + f"{lesson.trigger.strip().rstrip('.:')}: {lesson.content}"
    return " ".join(printable(text).split()).replace("<!--", "<! --")


def _write_section(file: Path, section: str) -> None:
    """All else in the file stays as it is, to the byte."""
    content = file.read_bytes() if file.exists() else b""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    text, start, end = section.encode().replace(b"\n", newline), _START.encode(), _END.encode()
    # Replacing it would part it from a hard link, such as CLAUDE.md.
    write = file.write_bytes if content and file.stat().st_nlink > 1 else partial(write_whole, file)
    if start not in content and end not in content:
        gap = b"" if not content else newline if content.endswith(b"\n") else newline * 2
        write(content + gap + text)
    elif content.count(start) == content.count(end) == 1 and content.index(start) < content.index(end):
        write(content.partition(start)[0] + text.removesuffix(newline) + content.partition(end)[2])
    else:
        raise TacitlyError(f"{file} must hold {_START} once and then {_END} once, or neither.")


def _write_rules(repository: Repository, files: dict[str, str], rules: _Rules) -> None:
    found = {_own_file(repository, str(file)) for file in repository.root.glob(rules.file.format("*"))}
    ours = {file for file in found if _NOTICE.encode() in file.read_bytes()}
    wanted = {_own_file(repository, path): text for path, text in files.items()}
    if others := (found - ours) & wanted.keys():
        raise TacitlyError(f"{min(others)} was not written by `lessons export`. Move it away first.")
    for file in ours - wanted.keys():
        file.unlink()
    for file, text in wanted.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, text.encode())


def _own_file(repository: Repository, path: str) -> Path:
    """AGENTS.md is often a link to CLAUDE.md, but a cloned link must not lead to anything else."""
    file = Path(os.path.realpath(repository.root / path))
    if file.is_symlink() or not file.is_relative_to(repository.root) or file.suffix not in (".md", ".mdc"):
        raise TacitlyError(f"{path} is a link to {file}, which is not one of the repository's Markdown files.")
    return file
