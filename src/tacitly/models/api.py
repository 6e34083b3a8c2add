"""Answers questions with a model behind an HTTP API. Importing this takes seconds, so do it lazily."""

import os
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import pydantic_ai
from pydantic_ai import Agent, ModelResponse, PromptedOutput, RunContext, Tool, UsageLimits, exceptions
from pydantic_ai.capabilities import AbstractCapability, RetryOnModelErrors
from pydantic_ai.models import Model, ModelRequestContext

from tacitly.models.questions import AnswerT, Question, Unanswered, Unavailable, Usage, estimated_tokens, sendable
from tacitly.models.replies import without_prose
from tacitly.models.watched import WatchedModel, text_of
from tacitly.project.errors import TacitlyError
from tacitly.project.secrets import REDACTED, redact

MAX_REQUESTS = 30
LAST_REQUESTS = 3
"""How many of those remain when the model is told to answer."""
CORRECTIONS = 2
ATTEMPTS = 6
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0
TIMEOUT_SECONDS = 600.0
HOSTED_OUTPUT_TOKENS = 16_000
SELF_HOSTED_OUTPUT_TOKENS = 4096
"""Lower, because vLLM refuses a cap that would not fit in the context beside the prompt."""

ANSWER_NOW = "You are out of steps. Explore no further: give your final answer now, from what you have."
_OPENAI_URL = "https://api.openai.com/v1"
_OLLAMA_URL = "http://localhost:11434/v1"
_KEY_VARIABLES = {name: f"{name.upper()}_API_KEY" for name in ("openai", "anthropic", "openrouter", "ollama")}
# What pydantic-ai does not classify: plain 400s, and the SDKs' stumbling over JSON of the wrong shape.
_NO_SUCH_MODEL = re.compile(r"status_code: 404|not a valid model")
_NO_TOOL_CALLING = re.compile(r"support tool|--enable-auto-tool-choice|requires --jinja")
_WRONG_SHAPE = (TypeError, AttributeError)


class ApiAnswerer:
    """`model` is `PROVIDER:NAME` or a pydantic-ai model; `base_url` replaces the provider's address."""

    isolated = True

    def __init__(self, model: str | Model, *, base_url: str | None = None) -> None:
        # Without the banner there is no check for new versions either.
        pydantic_ai.BANNER_ENABLED = False
        warnings.filterwarnings("ignore", module=r"(pydantic_ai|genai_prices|openai|anthropic)\b")
        for category in vars(exceptions).values():
            if isinstance(category, type) and issubclass(category, Warning):
                warnings.filterwarnings("ignore", category=category)
        self.model = _build_model(model, base_url) if isinstance(model, str) else model

    async def answer(self, question: Question[AnswerT], usage: Usage) -> AnswerT:
        tools = question.workspace.tools if question.workspace else ()
        agent = Agent(
            self.model,
            # Asking for the answer as text needs no tool calling from the server.
            output_type=question.answer_type if tools else PromptedOutput(question.answer_type),
            # An edit and the run that follows it must not overtake each other.
            tools=[Tool(tool, sequential=True) for tool in tools],
            retries={"output": CORRECTIONS, "tools": MAX_REQUESTS},
            model_settings={
                "max_tokens": (self.model.settings or {}).get("max_tokens", HOSTED_OUTPUT_TOKENS),
                "timeout": TIMEOUT_SECONDS,
                "request_timeout": 3 * TIMEOUT_SECONDS,  # For all of a request's attempts together.
                # Writing to the cache costs extra, and only a tool loop reads it back.
                "cache": bool(tools),
            },
            capabilities=[
                _Supervisor(usage),
                RetryOnModelErrors(
                    retry_on=_is_transient,
                    max_attempts=ATTEMPTS,
                    initial_delay=FIRST_WAIT_SECONDS,
                    max_delay=LONGEST_WAIT_SECONDS,
                ),
            ],
        )
        try:
            result = await agent.run(sendable(question.prompt), usage_limits=UsageLimits(request_limit=MAX_REQUESTS))
        except (exceptions.AgentRunError, exceptions.UserError) as error:
            raise self._explain(error) from None  # The original may quote a key.
        return result.output

    def _explain(self, error: Exception) -> Exception:
        name, provider, detail = self.model.model_name, self.model.system, _without_keys(str(error))
        refusal = detail if isinstance(error, exceptions.ModelHTTPError) else ""
        if isinstance(error, exceptions.ModelAuthenticationError):
            variable = _KEY_VARIABLES.get(provider, _KEY_VARIABLES["openai"])
            return TacitlyError(f"The key was refused for {name}. Set {variable} to a key that may use it.")
        if isinstance(error, exceptions.ModelQuotaExceededError):
            return TacitlyError(f"No quota is left for {name}. Add credit, or name another model.")
        if isinstance(error, exceptions.UserError) or _NO_TOOL_CALLING.search(refusal):
            return TacitlyError(f"{name} cannot do this work as it is served. Name another model. ({detail})")
        if isinstance(error, exceptions.ModelNotFoundError) or _NO_SUCH_MODEL.search(refusal):
            fix = f"Run `ollama pull {name}`" if provider == "ollama" else "Check the name and the address"
            return TacitlyError(_without_keys(f"There is no model {name} at {self.model.base_url}. {fix}."))
        if _is_transient(error):
            return Unavailable(_without_keys(f"{name} at {self.model.base_url} is not answering: {error}"))
        return Unanswered(detail)


@dataclass
class _Supervisor(AbstractCapability[Any]):
    """Counts what each request costs as it happens, and gets an answer out of a wayward model."""

    usage: Usage

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        spent = response.usage
        if spent.total_tokens:
            self.usage.add(Usage(spent.input_tokens, spent.output_tokens, float(spent.cost or 0)))
        else:
            sent = sum(estimated_tokens(text_of(message.parts)) for message in request_context.messages)
            self.usage.add(Usage(sent, estimated_tokens(text_of(response.parts)), estimated=True))
        if response.finish_reason == "length":
            # Asking again would buy the same endless output.
            raise Unanswered("The reply was cut off: it repeated itself, or reached the limit on output.")
        return response

    async def on_model_request_error(self, ctx: RunContext[Any], *, error: Exception, **_: Any) -> ModelResponse:
        if isinstance(error, _WRONG_SHAPE):
            raise exceptions.ModelAPIError("", f"its reply is not in the provider's format ({error})")
        raise error

    async def after_tool_execute(self, ctx: RunContext[Any], *, result: Any, **_: Any) -> Any:
        notice = f"\n\n{ANSWER_NOW}" if ctx.run_step >= MAX_REQUESTS - LAST_REQUESTS else ""
        return sendable(f"{result}{notice}")

    async def before_output_validate(self, ctx: RunContext[Any], *, output: Any, **_: Any) -> Any:
        return without_prose(output) if isinstance(output, str) else output


def _is_transient(error: Exception) -> bool:
    """Broken bodies have no category of their own, so this names what waiting cannot mend."""
    lasting = (exceptions.ModelRequestRejectedError, exceptions.ModelQuotaExceededError)
    return isinstance(error, (exceptions.ModelAPIError, *_WRONG_SHAPE)) and not isinstance(error, lasting)


def _without_keys(message: str) -> str:
    for variable in _KEY_VARIABLES.values():
        if len(key := os.environ.get(variable, "").strip()) >= 8:  # Shorter ones are stand-ins, like "none".
            message = message.replace(key, REDACTED)
    return redact(message)[:500]


def _build_model(spec: str, base_url: str | None) -> Model:
    """Each branch imports its own SDK, as each takes about a second."""
    provider, _, name = spec.partition(":")
    if provider not in _KEY_VARIABLES or not name:
        raise TacitlyError(
            f"{spec!r} names no model. Write PROVIDER:NAME, with one of {', '.join(_KEY_VARIABLES)}. "
            "For another OpenAI-compatible server, write openai:NAME and set OPENAI_BASE_URL."
        )
    url = _address(provider, base_url)
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=_key(provider), base_url=url))
    if provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(api_key=_key(provider), base_url=url))

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    url = url or (_OLLAMA_URL if provider == "ollama" else _OPENAI_URL)
    if url == _OPENAI_URL:
        return OpenAIResponsesModel(name, provider=OpenAIProvider(url, _key(provider)))
    key = _key(provider, required=False)
    model = OpenAIChatModel(
        name,
        provider=OllamaProvider(url, key)
        if provider == "ollama"
        else OpenAICompatibleProvider("openai-compatible", base_url=url, api_key=key),
        # Only what every server understands.
        profile=OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=False,
            openai_supports_strict_tool_definition=False,
            supports_forced_tool_choice=False,
            openai_chat_streaming_requires_finish_reason=True,  # Or half a stream passes for a whole one.
        ),
        settings={"max_tokens": SELF_HOSTED_OUTPUT_TOKENS},
    )
    return WatchedModel(model)


def _address(provider: str, base_url: str | None) -> str | None:
    url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL")
    if not url:
        return None
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    raise TacitlyError(_without_keys(f"{url!r} is not a server's address. Write it like {_OLLAMA_URL}."))


def _key(provider: str, *, required: bool = True) -> str | None:
    variable = _KEY_VARIABLES[provider]
    key = os.environ.get(variable, "").strip()
    if (required and not key) or not (key.isascii() and key.isprintable()):
        raise TacitlyError(f"Set {variable} to your {provider} key.")
    return key or None
