"""Notes which of the project's code calls which."""

from __future__ import annotations

import sys
import threading
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any

from .swap import LINE_BITS

NOWHERE = -1
"""The caller, where that is no function of the project."""


class Tracer:
    """Traces the files at `paths` while it is entered. With no paths it does nothing, and costs nothing."""

    def __init__(self, root: str, paths: list[str]) -> None:
        self._files = {root + path: number << LINE_BITS for number, path in enumerate(paths)}
        self._calls: set[tuple[int, int]] = set()

    def __enter__(self) -> None:
        self._install(self._on_call)

    def __exit__(self, *_: Any) -> None:
        self._install(None)

    def take(self) -> list[tuple[int, int]]:
        """The new (caller, callee) pairs. Each end is a file's number and a first line, packed as in a survey."""
        calls, self._calls = self._calls, set()
        return list(calls)

    def _install(self, hook: Any) -> None:
        if self._files:
            threading.settrace(hook)
            sys.settrace(hook)

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> None:
        if frame.f_code.co_filename in self._files:
            self._calls.add((self._place(frame.f_back), self._place(frame)))

    def _place(self, frame: FrameType | None) -> int:
        # A call that passes through someone else's code counts from the project's nearest frame.
        while frame and frame.f_code.co_filename not in self._files:
            frame = frame.f_back
        if frame and frame.f_code.co_flags & CO_OPTIMIZED:  # module and class bodies lack the flag
            return self._files[frame.f_code.co_filename] | frame.f_code.co_firstlineno
        return NOWHERE
