"""The answerer that is the user's own agent: questions wait in the queue for `tacitly work`."""

import asyncio
import json
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from tacitly.models.answers import ANSWER_TYPES
from tacitly.models.questions import AnswerT, Question, Tool, Usage, Waiting, estimated_tokens
from tacitly.models.queue import Posted, Queue
from tacitly.models.relay import Relay
from tacitly.models.replies import unfenced
from tacitly.project.errors import TacitlyError
from tacitly.project.scratch import is_in_use

_POLL_SECONDS = 0.25


class WorkAnswerer:
    isolated = False

    def __init__(self, queue: Queue, wait: bool) -> None:
        self._queue = queue
        self._wait = wait

    async def answer(self, question: Question[AnswerT], usage: Usage) -> AnswerT:
        if question.workspace and question.workspace.writable:
            await self._serve(question.id, question.workspace.tools)
        while (answer := self._queue.answer_to(question.id)) is None:
            if not self._wait:
                raise Waiting
            await asyncio.sleep(_POLL_SECONDS)
        return question.answer_type.model_validate_json(answer)

    async def _serve(self, question: str, tools: Sequence[Tool]) -> None:
        """The tools of `solve` tell lessons as the agent goes, which its own cannot."""
        relay = Relay(self._queue.repository)
        relay.offer(question, tools)
        try:
            while self._wait and self._queue.answer_to(question) is None:
                await relay.serve(question, tools)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            relay.withdraw(question)


def withdraw_orphans(queue: Queue) -> None:
    """A `solve` that was killed cannot resume, so its question is nobody's."""
    for question in queue.open():
        if question.kind == "solve" and not is_in_use(Path(question.workspace).parent):
            queue.withdraw(question.id)


def instructions(question: Posted, command: str, tools: str = "") -> str:
    """All that an agent needs to answer, with no other context. `command` starts Tacitly on this repository."""
    lines = [f"# Question {question.id} ({question.kind})", f"`{command} work show {question.id}` prints it again.", ""]
    if question.kind == "attempt":
        lines += [
            "This needs a fresh context. If you have seen this function's body, give the question to a new "
            "sub-agent. Do not look for the original: an attempt that copies it is discarded.",
            "",
        ]
    lines += [question.prompt, "", "## How to answer", ""]
    if tools:
        lines += [
            f"The workspace is {question.workspace}. Search, read, edit and run there, and nowhere else, with these "
            f"tools: `{command} work tool {question.id} NAME JSON`, or `-` for JSON on standard input.",
            tools,
            "",
        ]
    elif question.workspace:
        verb = "Read and edit" if question.writable else "Read"
        lines += [
            f"The workspace is {question.workspace}. {verb} files there and nowhere else.",
            f"To run something there, in the project's sandboxed Python: `{command} work run {question.id} "
            "'python -' < script.py`.",
        ]
    schema = json.dumps(ANSWER_TYPES[question.kind].model_json_schema(), separators=(",", ":"))
    lines += [
        f"Write JSON that fits this schema to a file, then run `{command} work answer {question.id} FILE`.",
        "",
        re.sub(r'"title":"[^"]*",', "", schema),
    ]
    return "\n".join(lines)


def submit(queue: Queue, question_id: str, text: str) -> None:
    """An answer that does not fit is refused with every cause, and the question stays open."""
    question = queue.get(question_id)
    try:
        answer = ANSWER_TYPES[question.kind].model_validate_json(unfenced(text))
    except ValidationError as error:
        causes = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'answer'}: {e['msg']}" for e in error.errors())
        raise TacitlyError(f"That is not an answer to question {question_id}. {causes}") from error
    if not queue.record(question_id, answer.model_dump_json()):
        raise TacitlyError(f"Question {question_id} already has an answer.")
    queue.charge(question_id, Usage(estimated_tokens(question.prompt), estimated_tokens(text), estimated=True))
