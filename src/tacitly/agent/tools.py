"""What the agent can do in a copy of the repository: search, read, edit and run."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from tacitly.models.questions import Workspace
from tacitly.project.secrets import redact
from tacitly.trials.environment import Environment
from tacitly.trials.sandbox import Finished

Touched = dict[str, set[int]]
"""The lines of each file that a tool showed or changed."""
Annotator = Callable[[Touched, str], str]
"""Given what was touched and the action's text, gives what to append to the result."""

_MAX_CHARACTERS = 12_000
_MAX_LINES = 300
_MAX_MATCHES = 60
_RUN_SECONDS = 120
_MATCH = re.compile(r"^(?:\./)?(.+?):(\d+):")


async def run_in_copy(environment: Environment, folder: Path, command: list[str], stdin: str = "") -> Finished:
    sandbox = environment.sandbox(folder, folder.with_name(f"{folder.name}-home"))
    return await sandbox.run(environment.with_variables(command), folder, timeout=_RUN_SECONDS, input=stdin)


def shell_command(environment: Environment, line: str) -> list[str]:
    """In which `python` is the project's, even where only `python3` exists."""
    prelude = 'project_python=$0; python() { "$project_python" "$@"; }; eval "$1"'
    return ["/bin/sh", "-c", prelude, str(environment.interpreter.executable), line]


class Tools:
    def __init__(self, environment: Environment, folder: Path, annotate: Annotator = lambda *_: "") -> None:
        self._environment = environment
        self._folder = folder.resolve()
        self._annotate = annotate

    def workspace(self, writable: bool = False) -> Workspace:
        looking = (self.search, self.read, self.run)
        return Workspace(self._folder, (*looking, self.edit) if writable else looking, writable)

    async def search(self, pattern: str, glob: str = "*.py") -> str:
        """Find the lines that match an extended regular expression, in files whose name matches `glob`."""
        command = ["grep", "-rnIE", f"--include={glob.rpartition('/')[2]}", "-e", pattern, "."]
        finished = await run_in_copy(self._environment, self._folder, command)
        matches = [line.removeprefix("./")[:200] for line in sorted(finished.stdout.splitlines())]
        touched: Touched = defaultdict(set)
        for match in filter(None, map(_MATCH.match, matches[:_MAX_MATCHES])):
            touched[match[1]].add(int(match[2]))
        more = [f"... and {len(matches) - _MAX_MATCHES} more"] * (len(matches) > _MAX_MATCHES)
        text = "\n".join([*matches[:_MAX_MATCHES], *more]) or finished.stderr or "No match."
        return self._result(text, touched, pattern)

    async def read(self, path: str, first_line: int = 1, last_line: int | None = None) -> str:
        """Show a file's lines with their numbers, at most 300 at a time."""
        try:
            lines = redact(self._file(path).read_text("utf-8-sig", "replace")).split("\n")
        except (OSError, ValueError) as error:
            return f"Cannot read {path}: {error}"
        first = max(first_line, 1)
        shown: dict[int, str] = {}
        room = _MAX_CHARACTERS - 100
        for number in range(first, min(last_line or len(lines), first + _MAX_LINES - 1, len(lines)) + 1):
            line = f"{number}\t{lines[number - 1][:2000]}"
            if (room := room - len(line) - 1) < 0:
                break
            shown[number] = line
        text = "\n".join([*shown.values(), f"({len(lines)} lines in all)"])
        return self._result(text, {self._relative(path): set(shown)}, "")

    async def edit(self, path: str, old: str, new: str) -> str:
        """Replace the one occurrence of `old` in a file with `new`. With an empty `old`, create the file."""
        try:
            file = self._file(path)
            text = file.read_bytes().decode("utf-8", "surrogateescape") if old or file.exists() else ""
            if "\r\n" in text:
                old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
            if text.count(old) != 1:
                return f"`old` must occur exactly once in {path}; it occurs {text.count(old)} times."
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.replace(old, new).encode("utf-8", "surrogateescape"))
        except (OSError, ValueError) as error:
            return f"Cannot edit {path}: {error}"
        first = text[: text.index(old)].count("\n") + 1
        lines = set(range(first, first + new.rstrip().count("\n") + 1))
        return self._result(f"Edited {path}.", {self._relative(path): lines}, new)

    async def run(self, command: str) -> str:
        """Run a shell command in the workspace, with no network. `python` is the project's own."""
        finished = await run_in_copy(self._environment, self._folder, shell_command(self._environment, command))
        ending = f"Stopped after {_RUN_SECONDS} s." if finished.code is None else f"Exit code {finished.code}."
        return self._result(f"{finished.stdout}{finished.stderr}\n{ending}".strip(), {}, command)

    def _file(self, path: str) -> Path:
        file = Path(os.path.realpath(self._folder / path))
        if not file.is_relative_to(self._folder):
            raise ValueError("it is outside the workspace")
        if file.exists() and not file.is_file():
            raise ValueError("it is not a file")
        return file

    def _relative(self, path: str) -> str:
        return self._file(path).relative_to(self._folder).as_posix()

    def _result(self, text: str, touched: Touched, action: str) -> str:
        text = redact(text)
        if len(text) > _MAX_CHARACTERS:
            text = f"{text[: _MAX_CHARACTERS // 2]}\n...\n{text[-_MAX_CHARACTERS // 2 :]}"
        return f"{text}\n\n{redact(self._annotate(touched, action))}".rstrip()
