"""The sandbox in which packages are imported and cases are run."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tacitly.project.errors import TacitlyError
from tacitly.project.scratch import temporary_folder
from tacitly.project.writing import require_room
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment

_RUNTIME = "_tacitly_library"
_MAX_PROCESSES = 8


class Workshop:
    def __init__(self, environment: Environment, with_repository: bool) -> None:
        """The repository is hidden from the sandbox, so code that needs it is given a copy."""
        self.environment = environment
        self.size = min(os.cpu_count() or 1, _MAX_PROCESSES)
        self._with_repository = with_repository
        self._slots = asyncio.Semaphore(self.size)

    def __enter__(self) -> "Workshop":
        with ExitStack() as stack:
            self._folder = stack.enter_context(temporary_folder())
            self.copy = self._folder / "repository"
            mirror(self.environment.repository.root, self.environment.files if self._with_repository else [], self.copy)
            shutil.copytree(Path(__file__).with_name("runtime"), self._folder / "runtime" / _RUNTIME)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def lend(self, folder: Path, files: list[str]) -> str:
        """Where the sandbox can read a copy of these files."""
        copy = tempfile.mkdtemp(dir=self._folder / "runtime")
        mirror(folder, files, Path(copy))
        return copy

    async def ask(self, do: str, **arguments: Any) -> AsyncIterator[Any]:
        """The replies of a fresh process to one of the requests in `runtime/__main__.py`."""
        python = self.environment.interpreter.executable
        sandbox = self.environment.sandbox(self.copy, self._folder / "home", self._folder / "runtime")
        with tempfile.TemporaryFile() as log:
            async with self._slots, sandbox.start([python, "-m", _RUNTIME], self.copy, stderr=log) as process:
                assert process.stdin and process.stdout
                process.stdin.write(json.dumps({"do": do, **arguments}).encode() + b"\n")
                async for line in process.stdout:
                    require_room(self._folder)
                    if (reply := json.loads(line)) is None:
                        return
                    yield reply
            require_room(self._folder)
            log.seek(0)
            raise TacitlyError(f"{python} stopped in the sandbox: {log.read().decode(errors='replace').strip()[-600:]}")
