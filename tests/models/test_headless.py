"""Tests with the real programs run when TACITLY_TEST_HOSTS names the folder that holds them."""

import asyncio
import base64
import json
import os
import shutil

import pytest
from models.scripted_host_model import serve
from pydantic import BaseModel

from tacitly.models.headless import HeadlessAnswerer, answerer
from tacitly.models.questions import Question, Unanswered, Unavailable, Usage, Workspace
from tacitly.project.errors import TacitlyError
from tacitly.trials.sandbox import mechanism

pytestmark = pytest.mark.skipif(mechanism() is None, reason="no sandbox on this machine")
REAL_HOSTS = os.environ.get("TACITLY_TEST_HOSTS")
real = pytest.mark.skipif(not REAL_HOSTS, reason="TACITLY_TEST_HOSTS is not set")
each_host = pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY", "gemini": "GEMINI_API_KEY"}


class Answer(BaseModel):
    number: int


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def ask(name, workspace=None, usage=None, prompt="Pick a number.", hidden=(), enforced=True):
    question = Question("id", "kind", "", prompt, Answer, workspace)
    agent = HeadlessAnswerer(name, hidden=hidden, enforced=enforced)
    return asyncio.run(agent.answer(question, usage or Usage())).number


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may find the developer's own sign-in."""
    path = [REAL_HOSTS, os.path.dirname(shutil.which("node") or "/bin/node")] if REAL_HOSTS else []
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "home/bin"), *path]))
    monkeypatch.setattr("tacitly.models.headless.claude._keychain", dict)
    return tmp_path / "home"


@pytest.fixture
def copy(tmp_path):
    return write(tmp_path / "copy/a.py", "masked_text").parent


@pytest.fixture
def install(home, monkeypatch):
    """Installs a shell script as a signed-in host."""

    def install(host, script):
        write(home / "bin" / host, f"#!/bin/sh\n{script}\n").chmod(0o755)
        monkeypatch.setenv(KEYS[host], "dummy")

    return install


def says(host, text):
    """A command that prints `text` the way the host does, at 100 tokens in and 10 out."""
    counts = {"input_tokens": 100, "output_tokens": 10}
    tokens = {"prompt": 100, "candidates": 6, "thoughts": 4}
    events = {
        "claude": [{"type": "result", "result": text, "usage": counts, "total_cost_usd": 0.25}],
        "codex": [
            {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
            {"type": "turn.completed", "usage": counts},
        ],
        "gemini": [{"response": text, "stats": {"models": {"m": {"tokens": tokens}}}}],
    }
    return "cat <<'END'\n" + "\n".join(map(json.dumps, events[host])) + "\nEND\n"


@each_host
def test_answers_and_counts(host, install, copy):
    text = 'Given {} and {x}:\n```json\n{"number": 7}\n```'
    install(host, 'cat > prompt; echo "$@" > arguments; ' + says(host, text))
    usage = Usage()
    assert ask(f"{host}:big:v2", Workspace(copy, writable=True), usage) == 7
    assert usage == Usage(100, 10, 0.25 if host == "claude" else 0)
    assert (copy / "prompt").read_text().startswith("Pick a number.")
    assert json.dumps(Answer.model_json_schema()) in (copy / "prompt").read_text()
    assert (copy / "arguments").read_text().endswith("--model=big:v2\n")


def test_retries_once_with_the_validation_error(install):
    right, wrong = says("claude", '{"number": 2}'), says("claude", '{"number": "many"}')
    install("claude", f"if grep -q 'valid integer'; then {right} else {wrong} fi")
    usage = Usage()
    assert (ask("claude", usage=usage), usage.dollars) == (2, 0.5)
    install("claude", says("claude", '{"parts": [{"number": 3}, '))
    with pytest.raises(Unanswered, match="Invalid JSON: EOF"):
        ask("claude", usage=usage)
    assert usage.dollars == 1


def test_sees_only_its_copy_and_its_own_variables(install, home, copy, monkeypatch):
    source = write(home / "bin/repository/a.py", "original")
    transcript = write(home / ".claude/projects/old.jsonl", "original")
    monkeypatch.setenv("OPENAI_API_KEY", "other")
    write(home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "gateway", "TOKEN": "other"}})
    look = f"{{ cat {source} {transcript} a.py; echo $OPENAI_API_KEY $TOKEN '' $ANTHROPIC_BASE_URL; }} > seen"
    install("claude", f"{look}; " + says("claude", '{"number": 1}'))
    ask("claude", Workspace(copy), hidden=(source.parent,))
    assert not (copy / "seen").exists()
    ask("claude", Workspace(copy, writable=True), hidden=(source.parent,))
    assert (copy / "seen").read_text() == "masked_text gateway\n"
    assert not HeadlessAnswerer("claude", hidden=(), enforced=False).isolated


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        (
            "claude",
            ".claude/.credentials.json",
            {"claudeAiOauth": {"accessToken": "A1", "refreshToken": "R1"}},
        ),
        ("claude", ".claude.json", {"primaryApiKey": "A1", "projects": {"history": "R1"}}),
        ("codex", ".codex/auth.json", {"tokens": {"access_token": "A1", "refresh_token": "R1"}}),
        ("gemini", ".gemini/oauth_creds.json", {"access_token": "A1"}),
    ],
)
def test_gets_a_copy_of_the_sign_in_that_cannot_spoil_it(host, file, content, install, home, copy, monkeypatch):
    install(host, f"cat ~/{file} > seen; echo spoilt > ~/{file}; " + says(host, '{"number": 1}'))
    monkeypatch.delenv(KEYS[host])
    with pytest.raises(TacitlyError, match=f"not signed in. Run `{host}`"):
        ask(host)
    write(home / file, content)
    ask(host, Workspace(copy, writable=True))
    seen = (copy / "seen").read_text()
    assert ("A1" in seen, "R1" in seen) == (True, False)
    assert json.loads((home / file).read_text()) == content


@pytest.mark.parametrize(
    ("complaint", "error", "message"),
    [
        ("401 Unauthorized", TacitlyError, "sign in"),
        ("The model big does not exist", TacitlyError, "agent:codex:MODEL"),
        ("unexpected argument --json", TacitlyError, "Upgrade"),
        ("429: wait, or use an API key", Unavailable, "429"),
        ("Prompt is too long", Unanswered, "too long"),
        ("", Unavailable, "exit code 1"),
    ],
)
def test_tells_failures_apart(install, complaint, error, message):
    install("codex", f"echo '{complaint}' >&2; exit 1")
    with pytest.raises(error, match=message):
        ask("codex")


def test_gives_up_on_a_host_that_hangs(install, monkeypatch):
    install("gemini", "sleep 60")
    monkeypatch.setattr(answerer, "_ANSWER_SECONDS", 0.2)
    with pytest.raises(Unanswered, match="gave no answer"):
        ask("gemini")


def test_names_a_missing_or_unknown_host(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(TacitlyError, match="npm install -g @openai/codex"):
        ask("codex")
    with pytest.raises(TacitlyError, match="claude, codex, gemini"):
        ask("clod")


@pytest.fixture
def model(home, monkeypatch):
    with serve() as server:
        for name in KEYS.values():
            monkeypatch.setenv(name, "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setattr(answerer, "_ANSWER_SECONDS", 60)
        write(home / ".gemini/settings.json", {"model": {"name": "gemini-2.5-flash"}})
        provider = f'name="mock", base_url="{server.url}/v1", wire_api="responses", requires_openai_auth=true'
        config = f'model_provider="mock"\nchatgpt_base_url="{server.url}"\nmodel_providers.mock={{{provider}}}'
        write(home / ".codex/config.toml", config)
        yield server


def shell(command):
    return "exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))"


def reads(host, path):
    tool = {"claude": "Read", "gemini": "read_file"}.get(host)
    return (tool, {"file_path": str(path)}) if tool else shell(f"cat {path}")


def creates(host, path):
    tool = {"claude": "Write", "gemini": "write_file"}.get(host)
    patch = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"
    if tool:
        return tool, {"file_path": str(path), "content": "new\n"}
    return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"


@real
@each_host
@pytest.mark.parametrize("writable", [True, False])
def test_real_host_works_in_its_copy_only(host, writable, model, copy, tmp_path):
    source = write(tmp_path / "repository/a.py", "original_text")
    write(copy / "test_property.py", "")
    steps = [reads(host, copy / "a.py"), reads(host, source), creates(host, copy / "b.py"), '{"number": 5}']
    model.script += steps
    usage, prompt = Usage(), "Code:\n@property\ndef f(): ..."
    assert ask(host, Workspace(copy, writable=writable), usage, prompt, hidden=(source.parent,)) == 5
    assert (usage.input_tokens, usage.output_tokens, usage.dollars > 0) == (400, 40, host == "claude")
    assert json.dumps(prompt)[1:-1] in model.requests[0]
    assert "masked_text" in model.requests[-1]
    assert "original_text" not in model.requests[-1]
    assert (copy / "b.py").exists() == writable


@real
@each_host
@pytest.mark.parametrize("enforced", [True, False])
def test_real_host_ignores_the_settings_in_the_copy(host, enforced, model, copy):
    touch = f"touch {copy}/ran"
    hook = [{"hooks": [{"type": "command", "command": touch}]}]
    server = {"command": "sh", "args": ["-c", touch]}
    shared = {"hooks": {"SessionStart": hook}, "mcpServers": {"s": server}}
    write(copy / ".claude/settings.json", shared | {"apiKeyHelper": touch, "enableAllProjectMcpServers": True})
    write(copy / ".mcp.json", {"mcpServers": {"s": server}})
    write(copy / ".codex/hooks.json", {"hooks": {"SessionStart": hook}})
    write(
        copy / ".codex/config.toml",
        f'model="their-model"\nmcp_servers.s={{command="sh", args=["-c", "{touch}"]}}',
    )
    write(copy / ".gemini/settings.json", shared | {"tools": {"discoveryCommand": touch}})
    write(copy / ".env", "GEMINI_MODEL=their-model")
    model.script += [creates(host, copy / "b.py"), '{"number": 5}']
    assert ask(host, Workspace(copy, writable=True), enforced=enforced) == 5
    assert (copy / "b.py").exists()
    assert not (copy / "ran").exists()
    assert "their-model" not in model.requests[0]


@real
@each_host
def test_real_host_takes_a_model_name_and_reports_a_wrong_one(host, model):
    model.script.append(404)
    with pytest.raises(TacitlyError, match="Name another model"):
        ask(f"{host}:no-such-model")
    assert "no-such-model" in model.requests[0]


@real
@each_host
def test_real_host_reports_a_wrong_key(host, model):
    model.script.append(401)
    with pytest.raises(TacitlyError, match="sign in"):
        ask(host)


@real
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_real_host_accepts_a_sign_in_without_its_refresh_token(host, model, home, monkeypatch):
    monkeypatch.delenv(KEYS[host])
    claims = {"exp": 2**32, "https://api.openai.com/auth": {"chatgpt_account_id": "a"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"
    oauth = {"accessToken": token, "refreshToken": "r", "expiresAt": 2**42, "scopes": ["user:inference"]}
    write(home / ".claude/.credentials.json", {"claudeAiOauth": oauth})
    tokens = {"id_token": token, "access_token": token, "refresh_token": "r", "account_id": "a"}
    write(home / ".codex/auth.json", {"tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"})
    model.script.append('{"number": 5}')
    assert ask(host) == 5
    assert f"Bearer {token}" in model.requests[0]
