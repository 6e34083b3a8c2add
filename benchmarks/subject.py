"""Drives Tacitly in one repository: by its commands, its hook and its MCP server."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from trees import EXAMPLES, git

from tacitly import Function, Project
from tacitly.lessons.store import LessonStore
from tacitly.project.digest import digest

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "TACITLY_MODEL"} | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "TACITLY_PYTHON": sys.executable,
    "OPENAI_API_KEY": "none",
    "DO_NOT_TRACK": "1",
}


class Subject(ExitStack):
    """Closing it undoes the edits and stops the MCP server."""

    def __init__(self, root: Path, row_seconds: float = 0) -> None:
        super().__init__()
        self._row_seconds = row_seconds
        self.root, self.project, self.examples = root, Project(root), EXAMPLES
        self.turn = 0
        """Which of a row's runs this is. Each is about another function."""

    def turns(self, most: int) -> Iterator[None]:
        """At least one, and no more once a row has had its time."""
        deadline = time.monotonic() + self._row_seconds
        for self.turn in range(most):
            yield
            if time.monotonic() > deadline:
                break

    def run(self, line: str, event: dict | None = None, codes: tuple[int, ...] = (0,)) -> str:
        """In `line`, `{it}` is this object. An `event` comes in a conversation of its own."""
        command = [word.format(it=self) for word in shlex.split(line)]
        given = json.dumps({"session_id": uuid4().hex, "cwd": str(self.root), **event}) if event else ""
        done = subprocess.run(command, input=given, cwd=self.root, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode not in codes:
            raise RuntimeError(f"{shlex.join(command)} gave {done.returncode}:\n{done.stdout[-500:]}{done.stderr}")
        return done.stdout

    def connect(self) -> None:
        """Start the MCP server, for `call`."""
        server = StdioServerParameters(command="tacitly", args=["mcp"], cwd=self.root, env=ENVIRONMENT)
        self._portal = self.enter_context(start_blocking_portal())
        self._client = self.enter_context(self._portal.wrap_async_context_manager(Client(server)))

    def call(self, tool: str, **arguments: object) -> None:
        if (result := self._portal.call(self._client.call_tool, tool, arguments)).is_error:
            raise RuntimeError(result.content[0].text)

    @cached_property
    def samples(self) -> list[tuple[str, Function]]:
        """Lessons with their functions: the same ones whatever the number of copies."""
        store, graph = LessonStore(self.project.repository), self.project.graph()
        lessons = sorted(store.with_ids(map(digest, range(100))) or store.all(), key=lambda lesson: lesson.id)
        pairs = [(lesson.id, graph.function(lesson.anchor)) for lesson in lessons if not lesson.propagated_from]
        return [(id, function) for id, function in pairs if function.end_line > function.line]

    @property
    def lesson(self) -> str:
        return self.samples[self.turn % len(self.samples)][0]

    @property
    def function(self) -> Function:
        return self.samples[self.turn % len(self.samples)][1]

    def write(self, path: str, text: str) -> None:
        self.callback((self.root / path).write_bytes, (self.root / path).read_bytes())
        (self.root / path).write_text(text)

    def forget(self, *databases: str) -> None:
        for name in databases:
            for file in self.project.repository.local_folder.glob(f"{name}.db*"):
                file.unlink()

    def reset(self, refreshes: bool = True) -> None:
        """Back to the commit, and then with the indexes up to date."""
        self.close()
        self.forget("tasks", "questions", "journal")
        git(self.root, "checkout", "-q", ".")
        git(self.root, "clean", "-fdq")
        if refreshes:
            self.run("tacitly brief 'Publish the questions and answers'")


def tool_event(name: str, given: dict, **response: object) -> dict:
    return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": given, "tool_response": response}
