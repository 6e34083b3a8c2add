import asyncio
import json
import os
import subprocess
import sys
import threading
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import pytest
from loopback import Answer, Broken, Failure, Loopback, Reply, clear_provider_variables, in_turn
from pydantic import BaseModel

from tacitly.models import api
from tacitly.models.api import ApiAnswerer
from tacitly.models.questions import Question, Unanswered, Unavailable, Usage, Workspace
from tacitly.project.errors import TacitlyError

KEY = "not-a-real" + "-key"
SPECS = {
    "compatible": "openai:local",
    "openai": "openai:gpt-4.1",
    "anthropic": "anthropic:claude-haiku-4-5",
    "openrouter": "openrouter:anthropic/claude-haiku-4.5",
    "ollama": "ollama:qwen3:8b",
}
every_provider = pytest.mark.parametrize("provider", SPECS)
every_protocol = pytest.mark.parametrize("provider", ["compatible", "openai", "anthropic"])


class Total(BaseModel):
    total: int


THREE = Answer({"total": 3})
READ = Reply(calls=[("read", {"path": "a.py"})])


async def read(path: str) -> str:
    """Read a file."""
    return f"text of {path}"


def question(*tools, prompt="Add 1 and 2."):
    return Question("1", "sum", "", prompt, Total, Workspace(Path(), tools) if tools else None)


def ask(answerer, *tools, usage=None):
    return asyncio.run(answerer.answer(question(*tools), usage or Usage())).total


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    clear_provider_variables(monkeypatch)
    monkeypatch.setattr(api, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with a script, or with steps to give in turn. Returns its answerer and requests."""

    def start(*steps, provider="compatible"):
        server = stack.enter_context(Loopback(steps[0] if callable(steps[0]) else in_turn(*steps)))
        if provider not in ("compatible", "ollama"):
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        if provider == "openai":
            monkeypatch.setattr(api, "_OPENAI_URL", server.openai_url)
        url = server.anthropic_url if provider == "anthropic" else server.openai_url
        return ApiAnswerer(SPECS[provider], base_url=url), server.requests

    with ExitStack() as stack:
        yield start


@every_provider
def test_a_plain_question_needs_no_tool_calling(serve, provider):
    answerer, requests = serve(THREE, provider=provider)
    usage = Usage()
    assert ask(answerer, usage=usage) == 3
    [request] = requests
    assert request.protocol == {"openai": "responses", "anthropic": "messages"}.get(provider, "completions")
    assert (request.tools, request.prompt) == ([], "Add 1 and 2.")
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (100, 10, False)
    dollars = {"openai": 0.00028, "anthropic": 0.00015, "openrouter": 0.00015}.get(provider, 0)
    assert usage.dollars == pytest.approx(dollars)
    caps = [value for name, value in request.body.items() if name.startswith("max_")]
    assert caps == [16_000 if dollars else 4096]


@every_provider
def test_tool_loop(serve, provider):
    answerer, requests = serve(READ, THREE, provider=provider)
    assert ask(answerer, read) == 3
    assert requests[1].tool_results == ["text of a.py"]
    assert ("cache_control" in json.dumps(requests[1].body)) == (provider in ("anthropic", "openrouter"))


def test_address_from_the_environment(monkeypatch):
    with Loopback(in_turn(THREE)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.openai_url)
        answerer = ApiAnswerer("openai:gpt-4.1")
        assert [ask(answerer), ask(answerer)] == [3, 3]
    assert server.requests[0].protocol == "completions"


def test_ollama_is_local_by_default():
    assert ApiAnswerer("ollama:qwen3").model.base_url == "http://localhost:11434/v1/"


@pytest.mark.parametrize("tools", [(), (read,)])
@pytest.mark.parametrize("text", ['{"total": 3}', '```json\n{"total": 3}\n```', 'It is {"total": 3}. Done!'])
def test_json_as_plain_text(serve, text, tools):
    answerer, requests = serve(text)
    assert (ask(answerer, *tools), len(requests)) == (3, 1)


@pytest.mark.parametrize("tools", [(), (read,)])
def test_validation_errors_go_back(serve, tools):
    answerer, requests = serve(Answer({"total": "many"}), Answer({}), THREE)
    assert ask(answerer, *tools) == 3
    assert "valid integer" in requests[1].last
    assert "Field required" in requests[2].last


def test_undecodable_text_is_escaped(serve):
    async def listing() -> str:
        """List the files."""
        return "caf\udce9.py"

    answerer, requests = serve(Reply(calls=[("listing", {})]), THREE)
    asyncio.run(answerer.answer(question(listing, prompt="\udcff"), Usage()))
    assert (requests[1].prompt, requests[1].tool_results) == (r"\udcff", [r"caf\udce9.py"])


def test_bad_tool_calls_go_back(serve):
    answerer, _ = serve(Reply(calls=[("fly", {})]), Reply(calls=[("read", {"file": 1})]), THREE)
    assert ask(answerer, read) == 3


@every_protocol
@pytest.mark.parametrize(("reply", "tries"), [("Bananas.", 3), (Reply("and " * 99, cut_off=True), 1)])
def test_nonsense_is_unanswered_but_counted(serve, provider, reply, tries):
    answerer, _ = serve(reply, provider=provider)
    usage = Usage()
    with pytest.raises(Unanswered):
        ask(answerer, usage=usage)
    assert usage.tokens == 110 * tries


@pytest.mark.parametrize("reply", [Reply(), Failure(400, "Too long.", "context_length_exceeded")])
def test_silence_and_overflow_are_unanswered(serve, reply):
    with pytest.raises(Unanswered):
        ask(serve(reply)[0])


def test_a_self_hosted_model_is_stopped_when_it_repeats_itself(serve):
    answerer, requests = serve("Read the file, then read it again. " * 999)
    usage = Usage()
    with pytest.raises(Unanswered, match="repeated itself"):
        ask(answerer, usage=usage)
    assert (len(requests), usage.output_tokens, usage.estimated) == (1, 400, True)


def test_similar_passages_are_no_loop(serve):
    probes = [f"{'desk = Desk(); ' * 20}search(desk, {number})" for number in range(12)]
    assert ask(serve(Answer({"probes": probes, "total": 3}))[0]) == 3


def test_a_server_that_cannot_stream():
    with Loopback(in_turn(THREE), streams=False) as server:
        answerer = ApiAnswerer("openai:local", base_url=server.openai_url)
        assert [ask(answerer), ask(answerer)] == [3, 3]
    assert [request.body["stream"] for request in server.requests] == [True, False, False]


def test_near_the_cap_the_model_is_told_to_answer(serve):
    answerer, requests = serve(lambda request: THREE if api.ANSWER_NOW in request.last else READ)
    assert (ask(answerer, read), len(requests)) == (3, 28)


def test_an_endless_loop_is_unanswered(serve):
    answerer, requests = serve(READ)
    with pytest.raises(Unanswered):
        ask(answerer, read)
    assert len(requests) == 30


@every_protocol
@pytest.mark.parametrize(
    "faults",
    [
        [Failure(429), Failure(500), Failure(503), Failure(529), Broken("dropped")],
        [Broken(how) for how in ("half body", "half stream", "malformed", "wrong shape", "html")],
    ],
)
def test_only_the_failed_request_is_repeated(serve, provider, faults):
    answerer, requests = serve(READ, *faults, THREE, provider=provider)
    usage = Usage()
    assert ask(answerer, read, usage=usage) == 3
    assert [len(request.tool_results) for request in requests] == [0] + [1] * 6
    assert usage.tokens == 220


def test_a_timeout_is_retried(serve, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.5)
    answerer, requests = serve(lambda request: THREE if len(requests) > 1 else time.sleep(1) or "late")
    assert ask(answerer) == 3
    assert requests[1].body == requests[0].body


def test_retry_after_is_honoured(serve):
    times = []
    steps = in_turn(Failure(429, headers={"Retry-After": "1"}), THREE)
    assert ask(serve(lambda request: times.append(time.monotonic()) or steps(request))[0]) == 3
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("fault", "tries"),
    [(Failure(500), 6), (Broken("dropped"), 6), (Failure(429, headers={"Retry-After": "3600"}), 1)],
)
def test_unavailable_when_retries_run_out(serve, fault, tries):
    answerer, requests = serve(fault)
    with pytest.raises(Unavailable, match="is not answering"):
        ask(answerer)
    assert len(requests) == tries


@pytest.mark.parametrize(
    ("provider", "failure", "advice"),
    [
        ("openai", Failure(401, f"Incorrect API key: {KEY}", "invalid_api_key"), "Set OPENAI_API_KEY"),
        ("anthropic", Failure(401, KEY, "authentication_error"), "Set ANTHROPIC_API_KEY"),
        ("compatible", Failure(403), "Set OPENAI_API_KEY"),
        ("openai", Failure(429, code="insufficient_quota"), "Add credit"),
        ("anthropic", Failure(400, "Your credit balance is too low", "invalid_request_error"), "Add credit"),
        ("openrouter", Failure(402, "Insufficient credits"), "Add credit"),
        ("openrouter", Failure(400, "anthropic/claude-haiku-4.5 is not a valid model ID"), "Check the name"),
        ("openai", Failure(404, code="model_not_found"), "Check the name"),
        ("compatible", Failure(404), "Check the name"),
        ("ollama", Failure(404), "ollama pull qwen3:8b"),
        ("ollama", Failure(400, "qwen3:8b does not support tools"), "another model"),
        (
            "compatible",
            Failure(400, '"auto" tool choice requires --enable-auto-tool-choice'),
            "another model",
        ),
    ],
)
def test_what_only_the_user_can_mend(serve, provider, failure, advice):
    answerer, requests = serve(failure, provider=provider)
    with pytest.raises(TacitlyError, match=advice) as caught:
        ask(answerer, read)
    assert len(requests) == 1
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_speaks_another_protocol(serve):
    with pytest.raises(Unavailable, match="not in the provider's format"):
        ask(serve(Broken("wrong shape"), provider="anthropic")[0])


def test_a_key_that_the_server_echoes_is_hidden(serve):
    with pytest.raises(Unavailable, match=r"no route for \[REDACTED\]"):
        ask(serve(Failure(500, f"no route for {KEY}"), provider="openai")[0])


@pytest.mark.parametrize(
    ("spec", "base_url", "advice"),
    [
        ("openai:gpt-4.1", None, "Set OPENAI_API_KEY"),
        ("anthropic:claude-haiku-4-5", None, "Set ANTHROPIC_API_KEY"),
        ("openrouter:a/b", None, "Set OPENROUTER_API_KEY"),
        ("gpt-4.1", None, "PROVIDER:NAME"),
        ("acme:large", None, "PROVIDER:NAME"),
        ("openai:", None, "PROVIDER:NAME"),
        ("openai:local", "localhost:8000", "not a server's address"),
        ("openai:local", "http://localhost:port", "not a server's address"),
    ],
)
def test_bad_settings_fail_before_any_request(spec, base_url, advice):
    with pytest.raises(TacitlyError, match=advice):
        ApiAnswerer(spec, base_url=base_url)


def test_tokens_are_estimated_when_the_server_reports_none(serve):
    usage = Usage()
    ask(serve(Reply('{"total": 3}', tokens=None))[0], usage=usage)
    assert usage == Usage(3, 3, estimated=True)


def test_usage_survives_cancellation(serve):
    async def hang() -> str:
        """Wait."""
        running.cancel()
        return await asyncio.Future()

    async def main():
        nonlocal running
        running = asyncio.create_task(answerer.answer(question(hang), usage))
        await running

    answerer, _ = serve(Reply(calls=[("hang", {})]))
    usage, running = Usage(), None
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert usage.tokens == 110


def test_questions_run_concurrently(serve):
    all_arrived = threading.Barrier(20, timeout=20)

    def script(request):
        all_arrived.wait()
        return Answer({"total": int(request.prompt)})

    async def main():
        return await asyncio.gather(*(answerer.answer(question(prompt=str(n)), usage) for n in range(20)))

    answerer, _ = serve(script)
    usage = Usage()
    assert [answer.total for answer in asyncio.run(main())] == list(range(20))
    assert usage.tokens == 20 * 110


def test_nothing_is_printed():
    code = """if True:
        import asyncio, pydantic, sys
        from tacitly.models.api import ApiAnswerer, Question, Usage
        question = Question("1", "sum", "", "Add.", pydantic.create_model("Total", total=int))
        answerer = ApiAnswerer("anthropic:claude-3-opus-20240229", base_url=sys.argv[1])
        print(asyncio.run(answerer.answer(question, Usage())))
    """
    # The library stays quiet by itself under pytest and CI, and speaks up for a coding agent.
    environment = {"PATH": os.environ["PATH"], "ANTHROPIC_API_KEY": KEY, "CLAUDECODE": "1"}
    with Loopback(in_turn(THREE)) as server:
        command = [sys.executable, "-c", code, server.anthropic_url]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("total=3\n", "")
