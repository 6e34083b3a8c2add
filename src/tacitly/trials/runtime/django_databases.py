"""Keeps Django from the project's real databases, however and whenever its settings are configured."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


def use_memory_databases() -> None:
    """Tests empty the databases that they are given, and a fork gets a copy of its own of what is in memory."""
    sys.meta_path.insert(0, _OnImport())
    if loaded := sys.modules.get("django.db"):  # by a `.pth` file or `sitecustomize`
        _redirect(loaded.ConnectionHandler)
        loaded.connections.__init__()  # drops the open ones


class _OnImport:
    """Django is slow to import, and may be installed without being used."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "django.db.utils" else None
        if spec:
            loader: Any = spec.loader
            execute = loader.exec_module

            def exec_module(module: Any) -> None:
                execute(module)
                _redirect(module.ConnectionHandler)

            loader.exec_module = exec_module
        return spec


def _redirect(handler: Any) -> None:
    """At each use of a connection, since fixtures may edit the settings at any time."""
    plain = handler.__getitem__

    def connection(connections: Any, alias: str) -> Any:
        database = connections.databases.get(alias, {})
        engine = database.get("ENGINE")
        if engine and not engine.endswith(".dummy"):
            if "sqlite" not in engine and not engine.endswith(".spatialite"):
                database.update(ENGINE="django.db.backends.sqlite3", NAME="", OPTIONS={})
            if not str(database.get("NAME")).startswith((":memory:", "file:memorydb_")):
                # What Django's tests make of `:memory:`, so that threads share it.
                database["NAME"] = f"file:memorydb_{alias}?mode=memory&cache=shared"
            database.setdefault("TEST", {})["NAME"] = None
        return plain(connections, alias)

    handler.__getitem__ = connection
