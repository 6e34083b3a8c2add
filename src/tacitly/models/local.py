"""Answers questions with a Hugging Face model or an adapter folder, in this process."""

import asyncio
import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from tacitly.models.questions import AnswerT, Question, Unanswered, Usage
from tacitly.models.replies import unfenced
from tacitly.project.digest import digest
from tacitly.project.errors import TacitlyError

if TYPE_CHECKING:
    from tacitly.models.causal import CausalModel, Chat, Completion

LOCAL = "local:"
_INSTRUCTIONS = (
    "\nAlways respond with a JSON object that's compatible with this schema:\n\n{}\n\n"
    "Don't include any text or Markdown fencing before or after.\n"
)
"""What the API answerer sends, so that a trained model meets the same words when it is served."""


class LocalAnswerer:
    """Questions that are asked together are decoded as one batch."""

    isolated = True

    def __init__(self, name: str) -> None:
        if not name:
            raise TacitlyError(f"Write {LOCAL}FOLDER or {LOCAL}NAME, with the name of a Hugging Face model.")
        self._name = name
        self._model: CausalModel | None = None
        self._waiting: list[Chat] = []
        self._done: dict[str, Completion] = {}

    @property
    def version(self) -> str:
        return version_of(self._name)

    async def answer(self, question: Question[AnswerT], usage: Usage) -> AnswerT:
        if question.workspace:
            raise TacitlyError(f"A {LOCAL} model has no tools for this work. Use it as --refiner, or serve it.")
        from tacitly.models.causal import CausalModel

        self._model = self._model or CausalModel.load(self._name)
        self._waiting.append(chat := chat_for(question.prompt, question.answer_type))
        await asyncio.sleep(0)  # Lets the other questions join.
        if chats := self._waiting:
            self._waiting = []
            self._done |= zip(map(digest, chats), self._model.complete(chats), strict=True)
        completion = self._done[digest(chat)]
        usage.add(completion.usage)
        if (answer := parsed(completion.text, question.answer_type)) is None:
            is_read = completion.usage.tokens
            raise Unanswered("Its reply is not the JSON that was asked for." if is_read else "The prompt is too long.")
        return answer


def version_of(name: str) -> str:
    """Changes with a folder's weights. Empty for a model on the hub."""
    files = [(file.name, file.stat().st_mtime_ns) for file in sorted(Path(name).expanduser().glob("*.safetensors"))]
    return f"@{digest(files)}" if files else ""


def chat_for(prompt: str, answer_type: type[BaseModel]) -> "Chat":
    return [{"role": "system", "content": _instructions(answer_type)}, {"role": "user", "content": prompt}]


def parsed(reply: str, answer_type: type[AnswerT]) -> AnswerT | None:
    try:
        return answer_type.model_validate_json(unfenced(reply))
    except ValidationError:
        return None


@cache
def _instructions(answer_type: type[BaseModel]) -> str:
    schema = answer_type.model_json_schema(schema_generator=_PlainSchema)
    last = {key: schema.pop(key) for key in ("$defs", "title") if key in schema}
    for part in last.get("$defs", {}).values():
        del part["title"]
    return _INSTRUCTIONS.format(json.dumps(schema | last))


class _PlainSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False
