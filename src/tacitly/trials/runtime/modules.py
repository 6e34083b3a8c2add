"""Imports the project's files, and knows which loaded modules are its own."""

from __future__ import annotations

import importlib
import os
import sys
import types


def file_of(module: object) -> str:
    # `vars`, because asking a lazy module for an attribute can import half a library.
    return str(vars(module).get("__file__") or "") if issubclass(type(module), types.ModuleType) else ""


def loaded_from(filenames: set[str]) -> list[types.ModuleType]:
    return [module for module in list(sys.modules.values()) if file_of(module) in filenames]


def import_file(filename: str) -> types.ModuleType:
    """Under the name that the project itself would use: from the nearest import root that works."""
    for module in loaded_from({filename}):
        return module
    folder = os.path.dirname(filename)
    if not os.path.exists(os.path.join(folder, "__init__.py")) and folder not in sys.path:
        sys.path.append(folder)  # a script imports its neighbours by their bare names
    roots = [root for root in os.environ["PYTHONPATH"].split(os.pathsep) if filename.startswith(root + os.sep)]
    failures: list[Exception] = []
    for root in [*sorted(roots, key=len, reverse=True), *({folder} & set(sys.path))]:
        name = os.path.relpath(filename, root)[: -len(".py")].replace(os.sep, ".").removesuffix(".__init__")
        try:
            module = importlib.import_module(name)
        except ImportError as error:
            failures.append(error)
            continue
        if file_of(module) == filename:
            return module
        failures.append(ImportError(f"the name {name} belongs to {file_of(module) or 'a built-in module'}"))
    raise failures[0]


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:300]
