"""Sets a Django project up as its own test command does, once, so that every fork starts with migrated databases."""

from __future__ import annotations

import contextlib
import glob
import importlib
import importlib.util
import os
import re
import runpy
import sys
from typing import Any, Callable

from .modules import describe_error

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_SCRIPTS = ("runtests.py", "manage.py", "*/manage.py")
# Pytest's own files come first, because the variable overrules them.
_CONFIGURATION = ("pytest.*", "pyproject.toml", "setup.cfg", "tox.ini")
_CHORES = ("Makefile", ".github/workflows/*")
_ASSIGNED = rf"""(?m)^[^#\n]*(?:{_VARIABLE}[ \t]*[?:]?[=:]|--ds[= ])[ \t]*["']?(\w[\w.]*)(?![\w.{{$])"""
_QUOTED = rf"""(?m)^[^#\n]*{_VARIABLE}["'](?:,|\]\s*=)\s*["']([\w.]+)["']"""
_SETS_ITSELF_UP = rf"settings\.configure\(|django\.setup\(|{_VARIABLE}"
_SQLITE = "django.db.backends.sqlite3"


def set_up_django(under_pytest: bool, go_on: Callable[[str], None]) -> None:
    """Calls `go_on`, which never returns, with what went wrong, if anything did."""
    if not importlib.util.find_spec("django"):
        go_on("")
    if under_pytest and _search(_SETS_ITSELF_UP, "conftest.py", "*/conftest.py"):
        go_on("")
    if settings := settings_module():
        os.environ.setdefault(_VARIABLE, settings)
    script = _search(r"django\.(core\.management|test|conf)", *_SCRIPTS)
    if not (script or _VARIABLE in os.environ):
        go_on("")
    if script:
        sys.path.append(os.path.dirname(script[0]))
    if under_pytest and importlib.util.find_spec("pytest_django") and _VARIABLE in os.environ:
        go_on("")
    problem = "its test command ended without starting Django's test runner"
    try:
        _run_test_command(script[0] if script else "", lambda: go_on(""))
    except BaseException as error:
        problem = describe_error(error)
    go_on(problem)


def settings_module() -> str:
    """As the files in the working folder name it."""
    found = _search(_ASSIGNED, *_CONFIGURATION) or _search(_QUOTED, *_SCRIPTS) or _search(_ASSIGNED, *_CHORES)
    return found[1][1] if found else ""


def set_up_databases(session: Any) -> str:
    """Under pytest-django, whose fixture would otherwise migrate them again in every trial. Gives what went wrong."""
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    items = [item for item in session.items if "django_test_environment" in getattr(item, "fixturenames", ())]
    try:
        if items and settings and settings.configured:
            _use_memory_databases()
            _hash_passwords_quickly()
            session._setupstate.setup(session)
            items[0]._request.getfixturevalue("django_db_setup")
            _import_views()
    except Exception as error:
        return describe_error(error)
    return ""


def _run_test_command(script: str, when_ready: Callable[[], None]) -> None:
    """The project's script and runner may change settings, so both run, up to the point where tests would."""

    def run_tests(runner: Any, *_: Any, **__: Any) -> None:
        runner.verbosity, runner.interactive, runner.parallel = 0, False, 0
        _use_memory_databases()
        _hash_passwords_quickly()
        runner.setup_test_environment()
        runner.setup_databases()
        _import_views()
        when_ready()

    importlib.import_module("django.test.runner").DiscoverRunner.run_tests = run_tests
    sys.argv[:] = [script] if script.endswith("runtests.py") else [script or "manage.py", "test"]
    if script:
        runpy.run_path(script, run_name="__main__")
    else:
        importlib.import_module("django.core.management").execute_from_command_line()


def _use_memory_databases() -> None:
    """No database server can be reached, and a fork gets a copy of its own of what is in memory."""
    connections = importlib.import_module("django.db").connections
    for alias in connections:
        database = connections[alias].settings_dict
        database["TEST"]["NAME"] = None
        if "sqlite" not in database["ENGINE"] and not database["ENGINE"].endswith((".dummy", ".spatialite")):
            database.update(ENGINE=_SQLITE, NAME=f"{alias}.sqlite3", OPTIONS={})
            del connections[alias]


def _hash_passwords_quickly() -> None:
    """As Django advises for tests: by default, each user that one creates costs a third of a second."""
    conf = importlib.import_module("django.conf")
    if (usual := list(conf.settings.PASSWORD_HASHERS))[:1] == conf.global_settings.PASSWORD_HASHERS[:1]:
        conf.settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *usual]


def _import_views() -> None:
    """The first request of every fork would do it again."""
    with contextlib.suppress(Exception):
        importlib.import_module(importlib.import_module("django.conf").settings.ROOT_URLCONF)


def _search(pattern: str, *places: str) -> tuple[str, re.Match[str]] | None:
    """The first of these files that has the pattern."""
    for path in (path for place in places for path in sorted(glob.glob(place))):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            if match := re.search(pattern, file.read()):
                return os.path.abspath(path), match
    return None
