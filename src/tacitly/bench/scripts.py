"""Tasks whose answer is code that one script judges. Libraries are imported once, and each trial is a fork."""

import asyncio
import json
import re
import shutil
from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tacitly import library
from tacitly.bench.suite import Judge, Rig, Suite, T, Verdicts

SOLUTION = "solution.py"
_SECONDS = 120
_TIMED_OUT = ("it did not finish", "it crashed or hung")
_IMPORT_SECONDS = 600
_IMPORT = re.compile(r"(?m)^(?:from ([\w.]+) import|import ([\w.]+))")
_FENCED = re.compile(r"(?ms)^```\w*[ \t]*\n(.*?)^```")


class ScriptSuite(Suite[T]):
    @abstractmethod
    def script(self, task: T, code: str) -> str:
        """It raises unless the answer is right. The answer appears in it only as a string."""

    def answer(self, task: T, diff: str, folder: Path) -> str:
        return (folder / SOLUTION).read_text("utf-8-sig", "replace") if (folder / SOLUTION).is_file() else ""

    @asynccontextmanager
    async def judge(self, rig: Rig, folder: Path) -> AsyncIterator[Judge[T]]:
        (work := folder / "work").mkdir()
        shutil.copytree(Path(library.__file__).with_name("runtime"), folder / "runtime/_tacitly_library")
        (nothing := folder / "nothing").mkdir()
        sandbox = rig.environment(nothing).sandbox(work, folder / "home", folder / "runtime")
        command = [str(rig.interpreter.executable), "-m", "_tacitly_library.serving"]
        process: asyncio.subprocess.Process | None = None

        async def judge(task: T, code: str) -> Verdicts:
            nonlocal process
            process = process or await stack.enter_async_context(sandbox.start(command, work))
            assert process.stdin and process.stdout
            code = code.replace("\r\n", "\n")
            script = self.script(task, next(iter(_FENCED.findall(code)), code))
            with TemporaryDirectory(dir=work, ignore_cleanup_errors=True) as own:
                self.lay_out(task, Path(own))
                # An answer that exits has not passed.
                steps = [
                    ("script", f"{script}\n_has_ended = True"),
                    ("end", "assert '_has_ended' in dir(), 'it exits'"),
                ]
                imports = sorted({first or second for first, second in _IMPORT.findall(script)})
                request = {"steps": steps, "imports": imports, "folder": own, "seconds": _SECONDS}
                try:
                    process.stdin.write(json.dumps(request).encode() + b"\n")
                    problem = json.loads(await asyncio.wait_for(process.stdout.readline(), _IMPORT_SECONDS))
                except (OSError, ValueError):
                    await stack.aclose()
                    process, problem = None, "it crashed or hung the interpreter"
            return Verdicts({"script": not problem}, problem, problem.startswith(_TIMED_OUT))

        async with AsyncExitStack() as stack:
            yield judge
