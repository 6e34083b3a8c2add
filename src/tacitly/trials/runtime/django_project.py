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
from pathlib import Path
from typing import Any, Callable

from .modules import describe_error

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_SHOWCASE = r"(?i)(^|[_-])(docs?|(example|demo|sample)(s|_?app|_?proj(ect)?|_?site)?)[_/-]"
# Pytest's own files come first, because the variable overrules them.
_CONFIGURATION = ("pytest.*", "pyproject.toml", "setup.cfg", "tox.ini")
_CHORES = ("Makefile", ".github/workflows/*")
_ASSIGNED = rf"""(?m)^[^#\n]*(?:{_VARIABLE}[ \t]*[?:]?[=:]|--ds[= ])[ \t]*["']?(\w[\w.]*)(?![\w.{{$])"""
_QUOTED = rf"""(?m)^[^#\n]*{_VARIABLE}["'](?:,|\]\s*=)\s*["']([\w.]+)["']"""
_SETS_ITSELF_UP = rf"settings\.configure\(|django\.setup\(|{_VARIABLE}"
_INSISTS_ON_ITS_SETTINGS = r"(?ms)\A(?!.*settings\.configured).*^[ \t\w.]*settings\.configure\("


def set_up_django(under_pytest: bool, test_files: list[str], go_on: Callable[[str], None]) -> None:
    """Calls `go_on`, which never returns, with what went wrong, if anything did."""
    if not importlib.util.find_spec("django"):
        go_on("")
    if under_pytest and _search(_SETS_ITSELF_UP, "conftest.py", "*/conftest.py"):
        go_on("")
    script = _search(r"django\.(core\.management|test|conf)", *_scripts())
    if _tests_set_it_up(test_files, script[0] if script else ""):
        go_on("")
    if settings := settings_module():
        os.environ.setdefault(_VARIABLE, settings)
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
    found = _search(_ASSIGNED, *_CONFIGURATION) or _search(_QUOTED, *_scripts()) or _search(_ASSIGNED, *_CHORES)
    return found[1][1] if found else ""


def set_up_databases(session: Any) -> str:
    """Under pytest-django, whose fixture would otherwise migrate them again in every trial. Gives what went wrong."""
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    items = [item for item in session.items if "django_test_environment" in getattr(item, "fixturenames", ())]
    try:
        if items and settings and settings.configured:
            _hash_passwords_quickly()
            session._setupstate.setup(session)
            items[0]._request.getfixturevalue("django_db_setup")
            _import_views()
    except Exception as error:
        return describe_error(error)
    return ""


def _scripts() -> list[str]:
    nested = [glob.escape(path) for path in sorted(glob.glob("*/manage.py")) if not re.search(_SHOWCASE, path)]
    return ["runtests.py", "manage.py", *nested]


def _tests_set_it_up(test_files: list[str], script: str) -> bool:
    """Tests in the script's own folder still need it for their databases, unless they cannot run after it."""
    packages = {str(folder / "__init__.py") for path in test_files for folder in Path(path).parents}
    files = [*test_files, *packages]
    apart = [path for path in files if script and Path(script).parent not in Path(path).absolute().parents]
    return bool(
        _search(_INSISTS_ON_ITS_SETTINGS, *map(glob.escape, files))
        or _search(_SETS_ITSELF_UP, *map(glob.escape, apart))
    )


def _run_test_command(script: str, when_ready: Callable[[], None]) -> None:
    """The project's script and runner may change settings, so both run, up to the point where tests would."""
    from unittest import mock

    patches = contextlib.ExitStack()

    def hand_over(*_: Any, **__: Any) -> None:
        patches.close()
        when_ready()

    def run_tests(runner: Any, *_: Any, **__: Any) -> None:
        runner.verbosity, runner.interactive, runner.parallel = 0, False, 0
        _hash_passwords_quickly()
        runner.setup_test_environment()
        runner.setup_databases()
        _import_views()
        hand_over()

    importlib.import_module("django.test.runner").DiscoverRunner.run_tests = run_tests
    sys.argv[:] = [script] if script.endswith("runtests.py") else [script or "manage.py", "test"]
    with patches:
        if importlib.util.find_spec("pytest"):  # the first step of `pytest.main`, under any of its names
            patches.enter_context(mock.patch("_pytest.config._prepareconfig", hand_over))
        if script:
            runpy.run_path(script, run_name="__main__")
        else:
            importlib.import_module("django.core.management").execute_from_command_line()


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
