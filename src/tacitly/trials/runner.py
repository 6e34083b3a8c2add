"""One sandboxed process that has imported a copy of the project and runs probes on request."""

import asyncio
import json
import math
import shutil
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import is_test_path
from tacitly.project.writing import require_room
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment
from tacitly.trials.probes import Edit, Probe, Run

_RUNTIME = "_tacitly_runtime"
_IMPORT_SECONDS = 600


class _Lost(Exception):
    """The process ended or stopped answering."""


class Runner:
    _collects_all = True
    """Whether pytest finds the tests by itself, or is given their files."""

    def __init__(self, environment: Environment, original: Path, folder: Path) -> None:
        self._environment = environment
        self._original = original
        self._folder = folder
        self._copy = folder / "repository"
        self._stack = AsyncExitStack()
        self._process: asyncio.subprocess.Process | None = None
        self._imports: dict[str, dict[str, str]] = {}
        self._fatal_imports: dict[str, dict[str, str]] = {}
        self._libraries: set[str] = set()
        self.framework = ""
        self.tests: list[str] = []
        self.problems: dict[str, str] = {}
        """Test files that could not be collected, and why."""

    async def start(self) -> None:
        if self._process:
            return
        await self._restore_copy()
        runtime = self._folder / "runtime"
        shutil.copytree(Path(__file__).with_name("runtime"), runtime / _RUNTIME, dirs_exist_ok=True)
        sources = self._environment.sources
        try:
            suite = await self._launch(runtime, sources, self._test_files(), django=True)
        except _Lost:
            try:
                suite = await self._launch(runtime, sources, None, django=False)
            except _Lost:
                log = (self._folder / "log").read_text("utf-8", "replace").strip()[-600:]
                python = self._environment.interpreter.executable
                raise TacitlyError(
                    f"{python} does not start in the sandbox: {log}\nName another Python with --python."
                ) from None
            suite["problems"] = {"tests": "collecting them crashed or hung the interpreter"}
        self.framework, self.tests, self.problems = suite["framework"], suite["tests"], suite["problems"]

    async def close(self) -> None:
        self._process = None
        self._imports.clear()
        self._libraries.clear()
        await self._stack.aclose()

    async def load(self, path: str) -> dict[str, str]:
        """Import a file ahead of any trial. Gives its `module` name, or an `error`."""
        await self.start()
        if path not in self._imports and path not in self._fatal_imports:
            try:
                self._imports |= await self._ask({"do": "load", "paths": [path], "libraries": []})
            except _Lost:
                self._fatal_imports[path] = {"error": "importing it crashed or hung the interpreter"}
                await self.start()
        return self._imports.get(path) or self._fatal_imports[path]

    async def run(
        self,
        probes: Sequence[Probe],
        edits: Sequence[Edit] = (),
        *,
        timeout: float,
        survey: Sequence[str] = (),
        trace: Sequence[str] = (),
        max_failures: int | None = None,
        seconds: float = math.inf,
    ) -> list[Run]:
        """In order. Stops early after `max_failures` or `seconds`, or once two probes have hung or crashed."""
        await self.start()
        for edit in edits:
            await self.load(edit.path)
        request = {
            "do": "run",
            "probes": [vars(probe) for probe in probes],
            "edits": [vars(edit) for edit in edits],
            "survey": list(survey),
            "trace": list(trace),
            "timeout": timeout,
            "max_failures": max_failures or len(probes) + 1,
            "seconds": seconds,
        }
        try:
            reports = await self._ask(request, _IMPORT_SECONDS + timeout * len(probes))
            imported = [name for report in reports for name in report.pop("imported", ())]
            if all(edit.source is None for edit in edits):
                await self._preload(imported)
        except _Lost:
            return [Run({"outcome": "crashes"})]
        altered = [report.pop("altered_copy", False) for report in reports]
        if any(altered):
            await self._restore_copy()
        return [Run(**report) for report in reports]

    async def _preload(self, imported: list[str]) -> None:
        """Libraries that a probe imported lazily would otherwise be imported again by every trial."""
        own = self._environment.own_names
        new = [n for n in imported if n not in self._libraries and n.partition(".")[0] not in own]
        new = [name for name in new if "__" not in name and not is_test_path(name.replace(".", "/") + ".py")]
        if new:
            self._libraries.update(new)
            await self._ask({"do": "load", "paths": [], "libraries": new})

    def _test_files(self) -> list[str] | None:
        """None where no test is to be collected."""
        return [p for p in self._environment.files if p.endswith(".py") and is_test_path(p) and "test" in Path(p).name]

    async def _restore_copy(self) -> None:
        await asyncio.to_thread(mirror, self._original, self._environment.files, self._copy)

    async def _launch(self, runtime: Path, sources: list[str], test_files: list[str] | None, *, django: bool) -> Any:
        variables = dict(self._environment.variables)
        sandbox = self._environment.sandbox(self._copy, self._folder / "home", runtime)
        command = [str(self._environment.interpreter.executable), "-m", _RUNTIME]
        with (self._folder / "log").open("wb") as log:
            self._process = await self._stack.enter_async_context(sandbox.start(command, self._copy, stderr=log))
        suite = {"test_files": test_files, "all": self._collects_all, "django": django}
        return await self._ask({"sources": sources, "variables": variables, **suite})

    async def _ask(self, request: dict[str, Any], seconds: float = _IMPORT_SECONDS) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            async with asyncio.timeout(seconds):
                return json.loads(await self._process.stdout.readline())
        except (OSError, ValueError) as error:
            await self.close()
            raise _Lost from error
        except asyncio.CancelledError:
            await self.close()  # its reply would be taken for the next request's
            raise
        finally:
            require_room(self._folder)  # or the full disk would be blamed on the code
