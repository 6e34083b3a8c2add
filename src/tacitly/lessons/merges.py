"""Which lesson speaks for one that was merged into another."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from tacitly.lessons.index import Note

if TYPE_CHECKING:
    from tacitly.lessons.lesson import Lesson

    L = TypeVar("L", Note, Lesson)

MERGED = "merged into"
"""How the reason starts where a lesson was retired only because another says the same."""


def is_merged(lesson: "Note | Lesson") -> bool:
    return lesson.status == "retired" and lesson.reason.startswith(MERGED)


def head_of(root: str, find: "Callable[[str], L | None]") -> "L | None":
    """That lesson, or the original that absorbed it. Where the chain breaks or loops, a retired one."""
    head, passed = find(root), set()
    while head and is_merged(head) and head.id not in passed:
        passed.add(head.id)
        heir = find(head.reason.removeprefix(MERGED).strip())
        head = (heir and find(heir.root)) or head
    return head
