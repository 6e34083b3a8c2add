"""A question is one typed piece of work for a model; an answerer is whoever does it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

_CHARACTERS_PER_TOKEN = 4

AnswerT = TypeVar("AnswerT", bound=BaseModel)
Tool = Callable[..., Awaitable[str]]
"""An async function whose name, annotations and docstring describe it to the model."""


@dataclass(frozen=True)
class Workspace:
    """A throwaway copy of the repository that a question is about."""

    folder: Path
    tools: Sequence[Tool] = ()
    """For an answerer that has no tools of its own."""
    writable: bool = False
    """Whether the work is to edit the copy."""


@dataclass(frozen=True)
class Question(Generic[AnswerT]):
    id: str
    kind: str
    subject: str
    """The function that it is about, or empty."""
    prompt: str
    answer_type: type[AnswerT]
    workspace: Workspace | None = None


@dataclass
class Usage:
    """What answering has cost. Answerers add to it as they go, so failed tries count too."""

    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    estimated: bool = False
    """Whether tokens were guessed from the text's length, because the answerer reports none."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __str__(self) -> str:
        return f"{'about ' * self.estimated}{self.tokens:,} tokens{f', ${self.dollars:.2f}' * bool(self.dollars)}"

    def add(self, other: "Usage") -> None:
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.dollars += other.dollars
        self.estimated |= other.estimated

    def since(self, earlier: "Usage") -> "Usage":
        tokens = self.input_tokens - earlier.input_tokens, self.output_tokens - earlier.output_tokens
        return Usage(*tokens, self.dollars - earlier.dollars, self.estimated)


def estimated_tokens(text: str) -> int:
    return len(text) // _CHARACTERS_PER_TOKEN


def sendable(text: str) -> str:
    """Undecodable file names and output hold lone surrogates, which UTF-8 cannot carry."""
    return text.encode(errors="backslashreplace").decode()


class Unanswered(Exception):
    """The model gave no valid answer to this question. Other questions may still succeed."""


class Unavailable(Exception):
    """The answerer cannot be reached, even after retries. Asking more is pointless for now."""


class Postponed(Exception):
    """The step cannot go on now, and a later run will take it up."""


class Waiting(Postponed):
    """Its question is in the queue, for `tacitly work`."""


class OverBudget(Postponed):
    pass


class Answerer(Protocol):
    isolated: bool
    """Whether it is unable to read anything but the question and its workspace."""

    async def answer(self, question: Question[AnswerT], usage: Usage) -> AnswerT:
        """Raises `Unanswered`, `Unavailable`, or `TacitlyError` for a wrong key or model name."""
        ...
