"""Collects the project's own tests once, with pytest or unittest, and runs any one of them on request."""

from __future__ import annotations

import contextlib
import importlib.util
import io
import os
import sys
import tempfile
import unittest
from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

from .django_databases import use_memory_databases
from .django_project import set_up_databases, set_up_django
from .modules import describe_error, import_file
from .namesakes import Namesakes

_DJANGO = "Django"
_CONFIGURATION = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


class Ending(NamedTuple):
    error: BaseException | None
    stdout: str
    stderr: str


class Suite:
    """A project with no tests."""

    framework = ""

    def __init__(self, product: set[str]) -> None:
        self.tests: dict[str, Any] = {}
        self.problems: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._root = os.getcwd() + os.sep
        self._namesakes = Namesakes(self._root, product)

    def obstacle(self, name: str) -> str:
        """What kept a test from being collected. Empty where there is just no such test."""
        for place, problem in {**self.skipped, **self.problems}.items():
            if place in ("", ".", "pytest", _DJANGO) or name.startswith((f"{place}::", f"{place}/")):
                return f"{place or 'pytest'}: {problem}"
        needs_pytest = name.count("::") == 1 and not importlib.util.find_spec("pytest")
        return "No module named 'pytest'" * needs_pytest

    def run(self, name: str, following: str) -> Ending:
        self._namesakes.make_way_for(self._root + name.partition("::")[0])
        return self._run(name, following)

    def _run(self, name: str, following: str) -> Ending:
        raise KeyError(name)


def open_suite(root: str, product: set[str], settings: dict[str, Any], serve: Callable[[Suite], None]) -> None:
    """Call `serve` once with the collected tests. Under pytest that has to happen inside its run."""
    use_memory_databases()
    test_files = settings["test_files"]
    under_pytest = test_files is not None and importlib.util.find_spec("pytest") is not None

    def collect(django_problem: str) -> None:
        def serve_tests(suite: Suite) -> None:
            # Pytest's configuration may pass over files that unittest's users write.
            suite = suite if suite.tests or suite.problems or not test_files else _Unittest(product, test_files)
            if django_problem:
                suite.problems = {_DJANGO: django_problem, **suite.problems}
            serve(suite)

        if under_pytest:
            _Pytest(product, serve_tests, [os.path.join(root, path) for path in test_files]).start(settings["all"])
        else:
            serve_tests(Suite(product))

    if settings["django"]:
        set_up_django(under_pytest, test_files or [], collect)
    else:
        collect("")


class _Pytest(Suite):
    framework = "pytest"

    def __init__(self, product: set[str], serve: Callable[[Suite], None], files: list[str]) -> None:
        super().__init__(product)
        self._serve = serve
        self._files = files
        self._error: BaseException | None = None
        self._reports: list[Any] = []

    def start(self, collect_all: bool) -> None:
        import pytest

        options = ["-q", "--tb=no", "--capture=sys", "--continue-on-collection-errors", "--maxfail=0"]
        options += ["-p", "no:randomly", "-p", "no:faulthandler", f"--rootdir={os.getcwd()}"]
        scratch = tempfile.gettempdir()
        options += [f"--basetemp={scratch}/pytest", "-o", f"cache_dir={scratch}/pytest-cache"]
        switches = {"pytest_cov": "--no-cov", "xdist": "-n0", "pytest_timeout": "--timeout=0"}
        options += [switch for plugin, switch in switches.items() if importlib.util.find_spec(plugin)]
        self._mind_namesakes()
        paths = self._only_project() if collect_all else self._files
        complaint = io.StringIO()
        # The project's `addopts` may ask for a plugin that is not installed.
        for extra in ([], ["-o", "addopts="]):
            with contextlib.redirect_stderr(complaint):
                pytest.main([*options, *extra, *paths], plugins=[self])
        self.problems["pytest"] = " ".join(complaint.getvalue().strip().splitlines()[-3:])
        self._serve(self)

    def _only_project(self) -> list[str]:
        """The one folder with tests, such as `backend/`, where the configuration is in it and not at the top."""
        folders = {path.removeprefix(self._root).partition("/")[0] for path in self._files}
        configured = [
            any(os.path.exists(os.path.join(folder, name)) for name in _CONFIGURATION) for folder in ("", *folders)
        ]
        return list(folders) if configured == [False, True] else []

    def _mind_namesakes(self) -> None:
        """Pytest has no hook that comes before it imports a `conftest.py`."""
        importers = [vars(importlib.import_module(name)) for name in ("_pytest.config", "_pytest.python")]
        plain: Any = importers[0].get("import_path")

        def import_path(path: Any, **choices: Any) -> Any:
            self._namesakes.make_way_for(str(path))
            return plain(path, **choices)

        for importer in importers:
            importer["import_path"] = import_path

    def pytest_configure(self, config: Any) -> None:
        """Each Django app starts with a `tests.py`, which pytest passes over."""
        if "django.conf" in sys.modules:
            config.getini("python_files").extend(path for path in self._files if path.endswith("/tests.py"))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.problems[report.nodeid] = report.longreprtext.strip().rpartition("\n")[2].lstrip("E ")
        elif report.skipped:
            self.skipped[report.nodeid] = str(report.longrepr[-1])

    def pytest_runtestloop(self, session: Any) -> None:
        self.tests = {item.nodeid: item for item in session.items}
        if problem := set_up_databases(session):
            self.problems[_DJANGO] = problem
        self._serve(self)

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo and self._error is None:
            self._error = call.excinfo.value

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._reports.append(report)

    def _run(self, name: str, following: str) -> Ending:
        self._error, self._reports = None, []
        item = self.tests[name]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=self.tests.get(following))
        passed = all(report.passed for report in self._reports)
        error = None if passed else self._error or AssertionError("the test did not pass")
        return Ending(error, self._reports[-1].capstdout, self._reports[-1].capstderr)


class _Unittest(Suite):
    framework = "unittest"

    def __init__(self, product: set[str], test_files: list[str]) -> None:
        super().__init__(product)
        for path in test_files:
            try:
                self._namesakes.make_way_for(self._root + path)
                module = import_file(self._root + path)
                for case in _cases(unittest.defaultTestLoader.loadTestsFromModule(module)):
                    self.tests[f"{path}::{type(case).__name__}::{case._testMethodName}"] = case
            except BaseException as error:
                self.problems[path] = describe_error(error)

    def _run(self, name: str, following: str) -> Ending:
        result, stdout, stderr = _FirstError(), io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            unittest.TestSuite([self.tests[name]]).run(result)
        return Ending(result.error, stdout.getvalue(), stderr.getvalue())


class _FirstError(unittest.TestResult):
    error: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        self.error = self.error or err[1]

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.error = self.error or unittest.SkipTest(reason)


def _cases(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from _cases(member) if isinstance(member, unittest.TestSuite) else [member]
