"""Watches a self-hosted model as it writes. A small one may repeat itself, slowly, up to the output cap."""

from dataclasses import replace
from typing import Any

from pydantic_ai import ModelResponse
from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior
from pydantic_ai.models.wrapper import WrapperModel

_LOOP_CHARACTERS = 1500
_LONGEST_PERIOD = 500


class WatchedModel(WrapperModel):
    """Streams each reply but returns it whole, so that half a stream is retried like any failed request."""

    _streams: bool | None = None
    """Whether the server can stream; unknown until it has replied."""

    async def request(self, *arguments: Any, **options: Any) -> ModelResponse:
        if self._streams is not False:
            try:
                return await self._watch(*arguments, **options)
            except UnexpectedModelBehavior as error:  # The reply held no stream.
                if self._streams:
                    raise ModelAPIError(self.model_name, str(error)) from error
        response = await self.wrapped.request(*arguments, **options)
        self._streams = bool(self._streams)
        return response

    async def _watch(self, *arguments: Any, **options: Any) -> ModelResponse:
        async with self.wrapped.request_stream(*arguments, **options) as stream:
            self._streams = True
            async for _ in stream:
                if _is_looping(text_of(stream.get().parts[-1:])):
                    return replace(stream.get(), finish_reason="length", state="complete")
            return stream.get()


def text_of(parts: Any) -> str:
    return "".join(str(getattr(part, "content", None) or getattr(part, "args", "")) for part in parts)


def _is_looping(text: str) -> bool:
    """Only exact, back-to-back repeats count: probes that share their setup are no loop."""
    tail = text[-_LOOP_CHARACTERS:]
    period = tail.find(tail[:-_LONGEST_PERIOD], 1)
    return len(tail) == _LOOP_CHARACTERS and period > 0 and tail.startswith(tail[period:])
