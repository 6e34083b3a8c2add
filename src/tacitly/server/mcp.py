"""Tacitly as MCP tools, over standard input and output."""

import os
import sys
import time
from collections.abc import Awaitable, Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field, JsonValue
from pydantic_core import to_json

from tacitly.api.outcomes import report_outcome
from tacitly.api.project import Project
from tacitly.delivery.conversations import Conversation, current_conversation
from tacitly.delivery.desk import Desk
from tacitly.lessons.outcomes import Outcomes
from tacitly.models.questions import sendable
from tacitly.practice.options import Options
from tacitly.project.faults import explanation
from tacitly.project.mending import with_mending

_INSTRUCTIONS = (
    "Tacitly knows rules of this codebase that its code does not state, each proved by running code. "
    "Use `brief` before changing a function, `retrieve` for an unfamiliar library, and `check` before finishing."
)
_SAME_TASK_SECONDS = 15 * 60
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


def build_server(folder: str) -> MCPServer:
    """`brief` and `retrieve` keep their indexes open, so they stay on one thread. The slow tools get one each."""
    server = MCPServer("tacitly", instructions=_INSTRUCTIONS, version=version("tacitly"), log_level="WARNING")
    conversation = f"mcp-{os.getpid()}-{int(time.time())}"
    options = Options(python=os.environ.get("TACITLY_PYTHON"))

    def opened() -> Project:
        return Project(folder, lambda line: print(line, file=sys.stderr))

    project = cache(opened)
    desk = cache(lambda: Desk(project().repository))

    def reopen() -> None:
        project.cache_clear()
        desk.cache_clear()

    def explained(tool: Callable[..., str]) -> Callable[..., str]:
        """The SDK hides the message of any other error from the model."""

        @wraps(tool)
        def call(**arguments: Any) -> str:
            try:
                return with_mending(lambda: tool(**arguments), reopen)
            except Exception as error:
                raise ToolError(sendable(explanation(error))) from error

        return call

    @server.tool(annotations=_READS, structured_output=False)
    @_on_main_thread
    @explained
    def brief(
        target: Annotated[
            str, Field(description="A function (`app/cart.py::Cart.add`), `FILE:LINES` or the task's text")
        ],
    ) -> str:
        """The unwritten rules that bear on some code: what its callers and readers rely on. Ask before changing it."""
        return desk().brief(Conversation(desk().outcomes, conversation), target).text or "No lesson applies."

    @server.tool(annotations=_READS, structured_output=False)
    @_on_main_thread
    @explained
    def retrieve(
        task: Annotated[str, Field(description="What the code should do, in plain words")],
        top: Annotated[int, Field(ge=1, le=50, description="How many entries")] = 10,
    ) -> str:
        """Find the APIs, signals and worked examples for a task, in this project's own versions of its libraries."""
        return sendable(project().retriever.retrieve(task, top).text) or "Nothing in the library fits."

    @server.tool(annotations=_CHANGES, structured_output=False)
    @explained
    def check(base: Annotated[str, Field(description="The git revision that the change starts from")] = "HEAD") -> str:
        """Run the change against the rules that it could affect, in a sandbox, and name those that it breaks."""
        return sendable(opened().check(base, options).text())

    @server.tool(annotations=_CHANGES, structured_output=False)
    @explained
    def outcome(result: Literal["pass", "fail"]) -> str:
        """Report, once, how the whole task ended. The rules that were shown in it gain or lose confidence.

        A red test run along the way is not a failed task. Where the result is unknown, report nothing.
        """
        repository = opened().repository
        hooked = current_conversation(Outcomes(repository), time.time() - _SAME_TASK_SECONDS, besides="mcp-")
        return report_outcome(repository, result == "pass", [conversation, *hooked]).text()

    @server.tool(annotations=_CHANGES, structured_output=False)
    @explained
    def work(
        action: Literal["start", "next", "answer", "release"] = "next",
        kinds: Annotated[list[str] | None, Field(description="For `next`: only questions of these kinds")] = None,
        id: Annotated[str, Field(description="For `answer` and `release`: the question")] = "",
        answer: Annotated[dict[str, JsonValue] | None, Field(description="It fits the question's schema")] = None,
    ) -> str:
        """Learn this repository's rules, with you as the model: `start`, then `next` and `answer` until none is left.

        A question of kind `attempt` hides a function that the other kinds show, so it needs a sub-agent with a fresh
        context. `release` hands a question back.
        """
        here = opened()
        if action == "start":
            report = here.learn(Options(model="work", python=options.python))
            return f"{report.waiting} questions are waiting." if report.waiting else report.summary()
        if action == "next":
            assignment = here.work.next(kinds or (), patience=30)
            hint = "\n\nThis tool's `answer` action takes the same JSON."
            return assignment.prompt + hint if assignment else here.work.situation()
        if action == "release":
            here.work.release(id)
            return "Released."
        here.work.answer(id, to_json(answer).decode())
        return "Accepted."

    return server


def _on_main_thread(tool: Callable[..., str]) -> Callable[..., Awaitable[str]]:
    @wraps(tool)
    async def call(**arguments: Any) -> str:
        return tool(**arguments)

    return call
