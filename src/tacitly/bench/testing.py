"""Runs a tree's tests in the sandbox: a judge that owes nothing to the probes that Tacitly learns by."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tacitly.bench.suite import Rig, Verdicts
from tacitly.project.repository import is_test_path

_PLUGIN = Path(__file__).with_name("runtime") / "tacitly_verdicts.py"
_SECONDS = 300
_NO_TESTS = 5
_OPTIONS = ("-q", "--tb=short", "--continue-on-collection-errors", "--maxfail=0", "-p", "no:randomly")


async def run_tests(
    rig: Rig, tree: Path, scratch: Path, files: Sequence[str] = (), readable: Sequence[Path] = ()
) -> Verdicts:
    """All, or those of `files`, with pytest or else unittest. A lone file that has none is run as a script."""
    home, plugins = scratch / "home", scratch / "plugins"
    shutil.rmtree(home, ignore_errors=True)
    plugins.mkdir(exist_ok=True)
    shutil.copy(_PLUGIN, plugins)
    environment = rig.environment(tree)
    sandbox = environment.sandbox(tree, home, plugins)
    variables = {**sandbox.variables, "TACITLY_VERDICTS": str(home / "verdicts")}
    installed = tuple(path for path in sandbox.hidden if path != tree)
    sandbox = replace(sandbox, variables=variables, hidden=installed, readable=(*sandbox.readable, *readable))
    python = rig.interpreter.executable
    places = [f"--rootdir={tree}", f"--confcutdir={tree}", "-o", f"cache_dir={home}/cache"]
    command: list[str | Path] = [python, "-m", "pytest", "-p", _PLUGIN.stem, *_OPTIONS, *places, *files]
    if not rig.interpreter.has_pytest:
        found = [path for path in environment.files if is_test_path(path) and Path(path).match("*test*.py")]
        command = [python, "-m", _PLUGIN.stem, *(files or found)]
    finished = await sandbox.run(environment.with_variables(command), tree, timeout=_SECONDS)
    tests, details = _read(home / "verdicts")
    if finished.code == _NO_TESTS and len(files) == 1:
        finished = await sandbox.run(environment.with_variables([python, files[0]]), tree, timeout=_SECONDS)
        tests = {files[0]: finished.code == 0}
    if finished.code == _NO_TESTS:
        details.append("there are no tests" if rig.interpreter.has_pytest else f"{python} lacks pytest")
    if finished.code == 0 and not tests:
        details.append("all of its tests skip themselves")
    if finished.code not in (0, 1) or not any(tests.values()):
        last = (finished.stderr.strip() or finished.stdout.strip()).rpartition("\n")[2][:300]
        details.append(f"the tests ran for over {_SECONDS} s" if finished.code is None else last)
        tests["the whole run"] = False
    return Verdicts(tests, next(iter(details), ""), finished.code is None)


def _read(file: Path) -> tuple[dict[str, bool], list[str]]:
    tests: dict[str, bool] = {}
    details = []
    for line in file.read_bytes().splitlines() if file.is_file() and not file.is_symlink() else ():
        with suppress(ValueError, TypeError):
            name, passed, detail = json.loads(line)
            tests[str(name)] = bool(passed) and tests.get(name, True)
            details += [" ".join(f"{name}: {detail}".split())] * (not passed)
    return tests, details
