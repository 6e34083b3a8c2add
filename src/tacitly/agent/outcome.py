"""Whether a change works, from running the tests that bear on it."""

import ast
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tacitly.agent.tools import Touched, run_in_copy, shell_command
from tacitly.project.repository import Repository, is_test_path
from tacitly.project.scratch import temporary_folder
from tacitly.trials.environment import Environment
from tacitly.trials.probes import Probe, Run
from tacitly.trials.runner import Runner
from tacitly.trials.runtime.swap import LINE_BITS

_SUITE_SECONDS = 120
_TEST_SECONDS = 30
_BATCH = 20


async def command_passes(environment: Environment, folder: Path, command: str) -> bool | None:
    """None where it timed out or the shell could not start it, which says nothing of the change."""
    finished = await run_in_copy(environment, folder, shell_command(environment, command))
    return None if finished.code in (None, 126, 127) else finished.code == 0


async def tests_pass(environment: Environment, before: Path, after: Path, changed: Touched) -> bool | None:
    """False if the change breaks a test. True if some test runs the changed code and all that do pass."""
    sources = [path for path in changed if not is_test_path(path) and (after / path).is_file()]
    runs: dict[str, Run] = {}
    async with _runner(environment, after) as runner:
        tests = _likeliest_first(runner.tests, after, list(changed))
        deadline = time.monotonic() + _SUITE_SECONDS
        while tests and time.monotonic() < deadline:
            done = await runner.run([*map(Probe, tests[:_BATCH])], survey=sources, timeout=_TEST_SECONDS)
            runs.update(zip(tests, done, strict=False))
            del tests[: len(done) or _BATCH]
        uncollected = set(runner.problems)
    failing = [test for test, run in runs.items() if not run.passed and not run.is_skipped]
    if failing or uncollected:
        async with _runner(environment, before) as runner:
            if uncollected - set(runner.problems):
                return False
            for test in failing:
                if test not in runner.tests or (await runner.run([Probe(test)], timeout=_TEST_SECONDS))[0].passed:
                    return False
    marks = {
        number << LINE_BITS | line
        for number, path in enumerate(sources)
        for line in _starts(after / path, changed[path])
    }
    bearing = [test for test, run in runs.items() if not marks.isdisjoint(run.hits)]
    # A test that failed before and still does may be the task itself, or nothing to do with it.
    return True if any(runs[test].passed for test in bearing) and set(bearing).isdisjoint(failing) else None


@asynccontextmanager
async def _runner(environment: Environment, folder: Path) -> AsyncIterator[Runner]:
    with temporary_folder() as scratch:
        runner = Runner(replace(environment, repository=Repository(folder)), folder, scratch)
        try:
            await runner.start()
            yield runner
        finally:
            await runner.close()


def _starts(file: Path, lines: set[int]) -> set[int]:
    """A statement reports its first line, and the change may be in a later one."""
    try:
        statements = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError):
        return lines
    holding = ([node.lineno for node in statements if node.lineno <= line <= (node.end_lineno or 0)] for line in lines)
    return {max(starts) for starts in holding if starts}


def _likeliest_first(tests: Sequence[str], folder: Path, changed: Sequence[str]) -> list[str]:
    """Those in files that changed or that name a changed module, since a long suite is cut short."""
    paths = [PurePosixPath(path) for path in changed]
    modules = [path.parent.name if path.stem == "__init__" else path.stem for path in paths]

    def nearness(file: str) -> int:
        text = (folder / file).read_text("utf-8", "replace") if (folder / file).is_file() else ""
        return 4 * (file in changed) + sum(2 * (module in file) + (module in text) for module in modules)

    files = {file: nearness(file) for file in {test.partition("::")[0] for test in tests}}
    return sorted(tests, key=lambda test: -files[test.partition("::")[0]])
