"""Finds what a probe changed in the project's globals, class attributes and environment."""

from __future__ import annotations

import collections
import contextvars
import os
import types
from typing import Any

from .snapshot import attributes, key_text, snapshot

_DEPTH = 4
_MAX_HOLDERS = 5000
_MAX_WALKED_ITEMS = 100


class SharedState:
    """Shallow copies of every container in reach of `modules`, taken once before any fork.

    Comparing a container with its copy runs at C speed, since unchanged items are identical.
    """

    def __init__(self, modules: list[types.ModuleType]) -> None:
        self._own = {module.__name__ for module in modules}
        self._environment = dict(os.environ)
        self._variables: list[tuple[str, Any, Any]] = []
        self._holders: list[tuple[str, str, Any, Any]] = []
        queue: collections.deque[Any] = collections.deque((module.__name__, module, 0) for module in modules)
        seen = set()
        while queue and len(self._holders) < _MAX_HOLDERS:
            label, value, depth = queue.popleft()
            if id(value) in seen:
                continue
            seen.add(id(value))
            if type(value) is contextvars.ContextVar:
                self._variables.append((label, value, value.get(None)))
            for style, holder, copy in self._containers(value, depth):
                self._holders.append((label, style, holder, copy))
                if depth < _DEPTH and type(copy) is dict and (style == "." or len(copy) <= _MAX_WALKED_ITEMS):
                    queue.extend(
                        (_label(label, style, key), item, depth + 1)
                        for key, item in copy.items()
                        if not _is_dunder(key)
                    )

    def _containers(self, value: Any, depth: int) -> list[tuple[str, Any, Any]]:
        kind = type(value)
        if depth == 0 or (issubclass(kind, type) and vars(value).get("__module__") in self._own):
            return [(".", vars(value), dict(vars(value)))]
        if issubclass(kind, dict):
            return [("[]", value, dict(dict.items(value)))]
        for base in (list, set, collections.deque):
            if issubclass(kind, base):
                return [("", value, base(base.__iter__(value)))]
        is_data = kind.__module__ in self._own or kind.__name__ in ("SimpleNamespace", "_local")
        fields = attributes(value) if is_data else None
        return [] if fields is None else [(".", fields, dict(fields))]

    def changes(self) -> dict[str, Any]:
        found: dict[str, Any] = {"": "shared"}
        environment = {k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}
        for label, style, holder, copy in [
            *self._holders,
            ("os.environ", "[]", environment, self._environment),
        ]:
            try:
                if holder == copy:
                    continue
            except Exception:  # an array in it was replaced
                pass
            if not style:
                found[f" {label}"] = snapshot(holder, 100)
                continue
            now = dict(holder.items())
            for key in {**copy, **now}:
                if key not in now:
                    found[f" {_label(label, style, key)}"] = "<removed>"
                elif now[key] is not copy.get(key, copy) and not _is_dunder(key):
                    is_same_text = type(now[key]) is str and now[key] == copy.get(key)
                    if not is_same_text and not issubclass(type(now[key]), types.ModuleType):
                        found[f" {_label(label, style, key)}"] = snapshot(now[key], 100)
        for label, variable, value in self._variables:
            if variable.get(None) is not value:
                found[f" {label}"] = snapshot(variable, 100)
        return found


def _label(owner: str, style: str, key: Any) -> str:
    return f"{owner}.{key}" if style == "." else f"{owner}[{key_text(key)}]"


def _is_dunder(key: Any) -> bool:
    return type(key) is str and key.startswith("__") and key.endswith("__")
