"""A witness as the page shows it: the attempt against the original, and what the probe saw."""

from difflib import unified_diff
from typing import Any

from tacitly.graph import Function
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.project.secrets import redact


def proof(lesson: Lesson, functions: dict[str, Function], freshness: Freshness) -> dict[str, Any] | None:
    """The original is not stored, so the diff is against the function as it is now, and says if that has changed."""
    if not (witness := lesson.witness):
        return None
    function = functions.get(freshness.current_id(witness.function))
    proved = {id: syntax for id, syntax in lesson.fingerprints.items() if id == witness.function}
    lines = freshness.outlines.lines(function.path)[function.line - 1 : function.end_line] if function else []
    return {
        "function": function.id if function else witness.function,
        "original": "gone" if not function else "changed" if freshness.changed(proved) else "same",
        "diff": _diff("\n".join(lines), witness.attempt),
        "watched": freshness.current_id(witness.watched),
        "probe": witness.probe,
        "code": witness.probe_code,
        "where": "".join(witness.where),
        "expected": witness.expected,
        "actual": witness.actual,
    }


def _diff(original: str, attempt: str) -> str:
    """Every line of both, behind its sign. Secrets go first, since a sign would split one of several lines."""
    old, new = _unindented(redact(original)), _unindented(redact(attempt))
    lines = list(unified_diff(old, new, n=len(old), lineterm=""))[3:]
    return "\n".join(lines or [f" {line}" for line in old])


def _unindented(source: str) -> list[str]:
    """By the indent of its `def`, though a string or a comment may stand further left."""
    lines = source.strip("\n").replace("\r\n", "\n").split("\n")
    indent = lines[0].removesuffix(lines[0].lstrip())
    return [line.removeprefix(indent).rstrip() for line in lines if source]
