"""A witness as the page shows it: the attempt against the original, and what the probe saw."""

from difflib import unified_diff
from functools import cache
from typing import Any

from tacitly.graph import Function
from tacitly.graph.units import path_of
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.practice.checking.change import functions_in, source_in, text_of
from tacitly.practice.checking.history import History
from tacitly.project.secrets import REDACTED, redact

_MAX_PAST_FILES = 100
"""Of changed files, and of their earlier versions: each costs a run of git or a parse."""


class Evidence:
    """A lesson stores only the fingerprint of its original, so that is found in the files or else in git."""

    def __init__(self, functions: dict[str, Function], freshness: Freshness) -> None:
        self._functions, self._freshness = functions, freshness
        self._lines = cache(freshness.outlines.lines)
        self._versions: dict[str, list[bytes]] = {}
        self._parsed: dict[tuple[str, bytes], list[Function]] = {}

    def of(self, lesson: Lesson) -> dict[str, Any] | None:
        if not (witness := lesson.witness):
            return None
        original, caveat = self._original(witness.function, lesson.fingerprints.get(witness.function))
        return {
            "function": self._freshness.current_id(witness.function),
            "caveat": caveat,
            "diff": _diff(original, witness.attempt),
            "watched": self._freshness.current_id(witness.watched),
            "probe": witness.probe,
            "code": witness.probe_code,
            "where": "".join(witness.where),
            "expected": witness.expected,
            "actual": witness.actual,
        }

    def _original(self, id: str, syntax: str | None) -> tuple[str, str]:
        """Its source, and how that falls short of the function that is both proved and present."""
        now = self._functions.get(self._freshness.current_id(id))
        source = "\n".join(self._lines(now.path)[now.line - 1 : now.end_line]) if now else ""
        if now and not (syntax and self._freshness.changed({id: syntax})):
            return source, ""
        if syntax and (earlier := self._from_git(id, syntax)):
            return earlier, "earlier"
        return source, "changed" if now else "gone"

    def _from_git(self, id: str, syntax: str) -> str:
        path = path_of(id)
        if path not in self._versions and len(self._versions) < _MAX_PAST_FILES and path.isprintable():
            self._versions[path] = History(self._freshness.index.repository).versions_of(path)
        for content in self._versions.get(path, ()):
            if (path, content) not in self._parsed and len(self._parsed) < _MAX_PAST_FILES:
                self._parsed[path, content] = functions_in(path, text_of(content))
            for function in self._parsed.get((path, content), ()):
                if (function.id, function.fingerprint) == (id, syntax):
                    return source_in(text_of(content), function)
        return ""


def _diff(original: str, attempt: str) -> str:
    """Every line of both, behind its sign. A secret that was taken out of the stored attempt is no difference."""
    old, new = _unindented(redact(original) if REDACTED in attempt else original), _unindented(attempt)
    lines = list(unified_diff(old, new, n=len(old), lineterm=""))[3:]
    return "\n".join(lines or [f" {line}" for line in old])


def _unindented(source: str) -> list[str]:
    """By the indent of its `def`, though a string or a comment may stand further left."""
    lines = source.strip("\n").replace("\r\n", "\n").split("\n")
    indent = lines[0].removesuffix(lines[0].lstrip())
    return [line.removeprefix(indent).rstrip() for line in lines if source]
