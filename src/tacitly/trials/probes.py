"""What is sent to a trial and what comes back."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Probe:
    """A test, named by its pytest id, or a snippet, which has `code`."""

    name: str
    code: str = ""


@dataclass(frozen=True)
class Edit:
    """What to do to the function whose `def` is at `path` and `line`."""

    path: str
    line: int
    source: str | None = None
    """A whole `def` whose body replaces the function's."""
    watch: bool = False
    """Record what its calls do."""
    arguments: bool = True
    """Whether a watch also records how they are left, which costs most of its time."""
    mark: bool = False
    """Record which of the original's statements run."""


@dataclass(frozen=True)
class Run:
    """One probe, run once."""

    seen: dict[str, Any]
    """The observations, as a tree of snapshots."""
    hits: list[int] = field(default_factory=list)
    frames: list[tuple[str, int, int]] = field(default_factory=list)
    """Where it failed, outermost first: path, first line of the function, line."""
    seconds: float = 0.0
    calls: list[tuple[int, int]] = field(default_factory=list)
    """Where it was traced: the places of each caller and callee."""

    @property
    def passed(self) -> bool:
        return bool(self.seen["outcome"] == "passes")

    @property
    def died(self) -> bool:
        return self.seen["outcome"] in ("hangs", "crashes")

    @property
    def is_skipped(self) -> bool:
        return self.seen["outcome"] in ("fails with Skipped", "fails with SkipTest", "fails with XFailed")

    @property
    def is_lost(self) -> bool:
        """Whether it names a test that does not exist."""
        return bool(self.seen["outcome"] == "is not among the project's tests")

    def is_blocked(self, own_names: Collection[str]) -> bool:
        """Whether its test cannot be collected, or it needs a module that is not the project's and is missing."""
        missing = re.search(r"No module named '(\w+)", self.seen.get("message", ""))
        return self.seen["outcome"] == "cannot be collected" or bool(missing and missing[1] not in own_names)

    @property
    def ending(self) -> str:
        """Such as `fails with KeyError: 'name'`."""
        message = self.seen.get("message", "").strip().partition("\n")[0][:200]
        return f"{self.seen['outcome']}: {message}" if message else str(self.seen["outcome"])
