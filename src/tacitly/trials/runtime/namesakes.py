"""Lets each project of a monorepo have its own `tests`, `conftest` and helpers, in one process."""

from __future__ import annotations

import os
import sys
from typing import Any

from .modules import file_of


class Namesakes:
    def __init__(self, root: str, product: set[str]) -> None:
        self._root = root
        self._product = product
        self._set_aside: dict[str, dict[str, Any]] = {}
        """By the folder from which they were imported."""

    def make_way_for(self, filename: str) -> None:
        """Before a test file is imported or run. Sets aside what took its folder's names, unless it is the product."""
        folder, own = _import_folder(filename)
        if not (filename.startswith(self._root) and os.path.isdir(folder)):
            return
        mine = self._set_aside.setdefault(folder, {})
        is_displacing = False
        for name in _importable(folder):
            file = file_of(sys.modules.get(name))
            other = _import_folder(file)[0] if file.startswith(self._root) else folder
            is_apart = other in self._set_aside and os.path.commonpath([folder, other]) not in (folder, other)
            if other != folder and file not in self._product and (is_apart or name == own):
                family = [key for key in sys.modules if key.partition(".")[0] == name]
                self._set_aside.setdefault(other, {}).update({key: sys.modules.pop(key) for key in family})
                is_displacing = True
        if is_displacing:
            sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
            sys.modules.update({name: mine.pop(name) for name in list(mine) if name not in sys.modules})


def _import_folder(filename: str) -> tuple[str, str]:
    """The first one above it that is no package, and the name that is imported from there."""
    folder, name = os.path.split(filename)
    while name and os.path.exists(os.path.join(folder, "__init__.py")):
        folder, name = os.path.split(folder)
    return folder, name.removesuffix(".py")


def _importable(folder: str) -> list[str]:
    loaded = [name for name in os.listdir(folder) if name.removesuffix(".py") in sys.modules]
    packages = [name for name in loaded if os.path.exists(os.path.join(folder, name, "__init__.py"))]
    return packages + [name.removesuffix(".py") for name in loaded if name.endswith(".py")]
