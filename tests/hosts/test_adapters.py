"""The payloads have the shapes that the real hosts sent. Cursor's follow its documentation."""

import json
import os
import random
import re
import subprocess
import sys
from importlib import import_module

import pytest

from tacitly.delivery.desk import Desk
from tacitly.delivery.events import Event

HOSTS = ["claude", "codex", "gemini", "copilot", "cursor", "opencode", "openhands"]
PATCH = "*** Begin Patch\n*** Update File: pkg/a.py\n@@\n-a\n+b\n*** End Patch"
COMMON = {
    "claude": {"session_id": "s", "cwd": "ROOT", "transcript_path": "ROOT/s.jsonl"},
    "codex": {"session_id": "s", "cwd": "ROOT", "transcript_path": None, "turn_id": "t"},
    "gemini": {"session_id": "s", "cwd": "ROOT", "transcript_path": "ROOT/chats/main.jsonl", "timestamp": "2027"},
    "copilot": {"sessionId": "s", "cwd": "ROOT", "timestamp": 1},
    "cursor": {"conversation_id": "s", "cwd": "", "workspace_roots": ["ROOT"], "cursor_version": "3"},
    "opencode": {"sessionID": "s", "rootID": "s", "directory": "ROOT"},
    "openhands": {"session_id": "s", "working_dir": "ROOT"},
}


def hook(name, **fields):
    return {"hook_event_name": name, **fields}


def claude(tool, given, result=None, **fields):
    return hook("PostToolUse", tool_name=tool, tool_input=given, tool_response=result, **fields)


def gemini(tool, given, text="", **result):
    return hook("AfterTool", tool_name=tool, tool_input=given, tool_response={"llmContent": text, **result})


def copilot(tool, given, text=""):
    return {"toolName": tool, "toolArgs": given, "toolResult": {"resultType": "success", "textResultForLlm": text}}


def cursor(tool, given, **result):
    return hook("postToolUse", tool_name=tool, tool_input=given, tool_output=json.dumps(result))


def opencode(tool, given, output="", **metadata):
    return {"event": "tool.execute.after", "tool": tool, "args": given, "output": output, "metadata": metadata}


def openhands(tool, given, **result):
    return {"event_type": "WrappedToolUse", "tool_name": tool, "tool_input": given, "tool_response": result}


def event(kind, folder="ROOT", **fields):
    return Event(kind, "s", folder, **fields)


A = "pkg/a.py"
READ, WHOLE = event("read", path=A, first=4, last=6), event("read", path=A)
EDIT, WRITE = event("edit", path=A, replaced="a", text="b"), event("edit", path=A, text="b")
FAILED = event("shell", text="pytest", output="1 failed", failed=True)
PROMPT = event("prompt", text="Fix it")
CONTENT = {"pattern": "f", "output_mode": "content"}
# fmt: off
CASES = {
    "claude": [
        (hook("SessionStart", source="resume"), event("start")),
        (hook("SessionStart", source="compact"), event("compact")),
        (hook("SessionStart", source="clear"), event("compact")),
        (hook("UserPromptSubmit", prompt="Fix it"), PROMPT),
        (hook("Stop", stop_hook_active=True), event("stop", is_forced=True)),
        (hook("SubagentStop", agent_id="a"), None),
        (hook("Stop", background_tasks=[{"type": "subagent", "status": "running"}]), None),
        (hook("UserPromptSubmit", prompt="<task-notification>\n<task-id>a</task-id>"), None),
        (claude("Read", {"file_path": A, "offset": 4, "limit": 30}, {"file": {"startLine": 4, "numLines": 3}}), READ),
        (claude("Read", {"file_path": A, "offset": 4, "limit": 3}, {"type": "file_unchanged", "file": {}}), READ),
        (claude("Read", {"file_path": A, "offset": 400}, {"file": {"startLine": 400, "numLines": 0}}), None),
        (claude("Read", {"file_path": A, "offset": 0}, agent_id="a"), WHOLE._replace(agent="a")),
        (claude("Grep", {"pattern": "f"}, {"filenames": [A, "b.py"]}), event("search", text="f", output=f"{A}\nb.py")),
        (claude("Grep", {"pattern": "f", "output_mode": "count"}, {"content": f"{A}:1"}), event("search", text="f", output=A)),
        (claude("Grep", CONTENT, {"content": f"{A}:2:def f():"}), event("search", text="f", output=f"{A}:2:def f():")),
        (claude("Grep", CONTENT | {"path": A}, {"content": "1-\n2:def f():"}), event("search", text="f", path=A, output=f"{A}-1-\n{A}:2:def f():")),
        (claude("Grep", CONTENT | {"path": A, "-n": False}, {"content": "def f():"}), event("search", text="f", path=A, output=f"{A}:2:def f():")),
        (claude("Edit", {"file_path": A, "old_string": "a", "new_string": "b"}), EDIT),
        (claude("MultiEdit", {"file_path": A, "edits": [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": ""}]}), EDIT._replace(further=(("c", ""),))),
        (claude("Write", {"file_path": A, "content": "b"}), WRITE),
        (claude("Bash", {"command": "ls"}, {"stdout": "o", "stderr": "e"}), event("shell", text="ls", output="o\ne")),
        (claude("Bash", {"command": "cd ./pkg/ && ls"}, cwd="ROOT/pkg"), event("shell", "ROOT/pkg", text="ls")),
        (claude("Bash", {"command": "cd .. && ls"}), event("shell", text="ls")),
        (claude("Bash", {"command": "cd ../other && ls"}), event("shell", text="cd ../other && ls")),
        (claude("Bash", {"command": "cd pkg && ls"}), event("shell", text="cd pkg && ls")),
        (claude("Bash", {"command": "pytest"}, {"stdout": "", "backgroundTaskId": "b"}), None),
        (hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": "pytest"}, error="1 failed"), FAILED),
        (hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": "pytest"}, is_interrupt=True), None),
        (hook("PostToolUseFailure", tool_name="Read", tool_input={"file_path": A}, error="No file"), None),
        (hook("UserPromptSubmit", prompt="from Copilot", timestamp="2027", transcript_path=None), None),
        (hook("Stop", timestamp="2027", transcript_path="s/events.jsonl"), None),
        (hook("PostToolUse", tool_name="Read", tool_input={"path": A}, tool_result={}), None),
        (hook("UserPromptSubmit", prompt="from Cursor", cursor_version="3"), None),
    ],
    "codex": [
        (hook("UserPromptSubmit", prompt="Fix it"), PROMPT),
        (hook("PostCompact", agent_id="a"), event("compact", agent="a")),
        (claude("Bash", {"command": "ls"}, "o\n"), event("shell", text="ls", output="o\n")),
        (claude("apply_patch", {"command": PATCH}, "Exit code: 0"), event("patch", text=PATCH)),
        (claude("update_plan", {}), None),
    ],
    "gemini": [
        (hook("BeforeAgent", prompt="Fix it"), PROMPT),
        (hook("AfterAgent", prompt="Fix it", stop_hook_active=False), event("stop")),
        (hook("PreCompress", trigger="auto"), None),
        (hook("PreCompress", trigger="manual"), event("compact")),
        (hook("BeforeModel"), None),
        (gemini("read_file", {"file_path": A, "start_line": 4}, "\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines 4-6 of 25"), READ),
        (gemini("read_file", {"file_path": A}, "Status: Showing lines 4-6"), WHOLE),
        (gemini("read_file", {"file_path": A}, error={"type": "file_not_found"}), None),
        (gemini("grep_search", {"pattern": "f", "dir_path": "pkg"}, "Found 1 match:\n---\nFile: a.py\nL1- \nL2: def f():\n---"), event("search", text="f", path="pkg", output=f"ROOT/{A}:2:def f():")),
        (gemini("grep_search", {"pattern": "f", "dir_path": A}, "File: a.py\nL2: def f():"), event("search", text="f", path=A, output=f"ROOT/{A}:2:def f():")),
        (gemini("replace", {"file_path": A, "old_string": "a", "new_string": "b"}), EDIT),
        (gemini("write_file", {"file_path": A, "content": "b"}), WRITE),
        (gemini("run_shell_command", {"command": "pytest", "dir_path": "pkg"}, "<untrusted_context>\nOutput: 1 failed\nExit Code: 1\nProcess Group PGID: 6\n</untrusted_context>"), FAILED._replace(folder="ROOT/pkg")),
        (gemini("run_shell_command", {"command": "ls"}, "Output: a\nExit Code: 1\nb\nProcess Group PGID: 6"), event("shell", text="ls", output="a\nExit Code: 1\nb")),
    ],
    "copilot": [
        ({"source": "new", "initialPrompt": "Fix it"}, event("start")),
        ({"prompt": "Fix it"}, PROMPT),
        ({"prompt": "Fix it", "sessionId": "a", "parentAgentId": "s"}, PROMPT._replace(agent="a")),
        ({"trigger": "auto"}, event("compact")),
        ({"stopReason": "end_turn", "stop_hook_active": True}, event("stop", is_forced=True)),
        ({"stopReason": "end_turn", "sessionId": "a", "parentAgentId": "s"}, None),
        (copilot("view", {"path": A, "view_range": [4, 6]}), READ),
        (copilot("view", json.dumps({"path": A, "view_range": [1, -1]})), WHOLE),
        (copilot("grep", CONTENT | {"paths": ["pkg"]}, f"./{A}:def f():"), event("search", text="f", output=f"./{A}:2:def f():")),
        (copilot("edit", {"path": A, "old_str": "a", "new_str": "b"}), EDIT),
        (copilot("create", {"path": A, "file_text": "b"}), WRITE),
        (copilot("apply_patch", PATCH), event("patch", text=PATCH)),
        (copilot("bash", {"command": "pytest"}, "1 failed\n<shellId: 0 completed with exit code 1>"), FAILED),
        (copilot("bash", {"command": "true"}, "<shellId: 1 completed with exit code 0>"), event("shell", text="true")),
        (copilot("bash", {"command": "pytest"}, "<command started in background with shellId: 1>"), None),
        (copilot("task", {"prompt": "Look"}), None),
    ],
    "cursor": [
        (hook("beforeSubmitPrompt", prompt="Fix it"), None),
        (hook("preCompact"), event("compact")),
        (hook("stop", status="completed", loop_count=1), event("stop", is_forced=True)),
        (hook("stop", status="aborted", loop_count=0), None),
        (cursor("Read", {"file_path": A}, content_length=9), WHOLE),
        (cursor("Write", {"file_path": A, "content": "b"}, success=True), WRITE),
        (cursor("Shell", {"command": "pytest"}, exitCode=1, stdout="1 failed"), FAILED),
    ],
    "opencode": [
        ({"event": "chat.message", "text": "Fix it"}, PROMPT),
        ({"event": "session.compacted", "sessionID": "a"}, event("compact", agent="a")),
        ({"event": "session.idle", "isForced": True}, event("stop", is_forced=True)),
        ({"event": "session.idle", "sessionID": "a"}, None),
        (opencode("read", {"filePath": A, "offset": 4}, display={"lineStart": 4, "lineEnd": 6}), READ),
        (opencode("grep", {"pattern": "f"}, f"Found 1 matches\nROOT/{A}:\n  Line 2: def f():\n"), event("search", text="f", output=f"ROOT/{A}:2:def f():")),
        (opencode("edit", {"filePath": A, "oldString": "a", "newString": "b"}), EDIT),
        (opencode("write", {"filePath": A, "content": "b"}), WRITE),
        (opencode("bash", {"command": "pytest", "workdir": "pkg"}, "1 failed", exit=1), FAILED._replace(folder="ROOT/pkg")),
    ],
    "openhands": [
        ({"event_type": "UserPromptSubmit", "message": "Fix it"}, PROMPT),
        ({"event_type": "PostToolUse", "tool_name": "file_editor", "tool_input": {"command": "view", "path": A}}, None),
        (openhands("file_editor", {"command": "view", "path": A, "view_range": [4, 6]}), READ),
        (openhands("file_editor", {"command": "view", "path": A, "view_range": None}, is_error=True), None),
        (openhands("file_editor", {"command": "str_replace", "path": A, "old_str": "a", "new_str": "b"}), EDIT),
        (openhands("grep", {"pattern": "f"}, search_path="ROOT", matches=[A]), event("search", text="f", path="ROOT", output=A)),
        (openhands("terminal", {"command": "cd pkg; pytest"}, exit_code=1, content=[{"text": "1 failed"}], metadata={"working_dir": "ROOT/pkg"}), FAILED._replace(folder="ROOT/pkg")),
        (openhands("terminal", {"command": "pytest"}, exit_code=-1), None),
    ],
}
# fmt: on


def adapter(host):
    return import_module(f"tacitly.delivery.hosts.{host}")


@pytest.fixture
def convert(make_repository):
    """An event from a payload, with ROOT for the project's folder in both."""
    root = str(make_repository({A: b"\r\ndef f():\r\n"}, git=False).root)

    def convert(host, payload):
        found = adapter(host).event_from(json.loads(json.dumps(COMMON[host] | payload).replace("ROOT", root)))
        return found and Event(*(field.replace(root, "ROOT") if isinstance(field, str) else field for field in found))

    return convert


@pytest.mark.parametrize(("host", "payload", "expected"), [(host, *case) for host in CASES for case in CASES[host]])
def test_events_are_faithful(host, payload, expected, convert):
    found = convert(host, payload)
    assert (found and found._replace(transcript="")) == expected


ODD = ["\0", "\ud800", "\n", "\r", "'", '"', "{", "*", "~", ":", "../", "9" * 30, "\u0663", "/" * 5000, A, f"{A}:7:"]


@pytest.mark.parametrize("host", HOSTS)
def test_odd_text_in_a_tool_call_is_no_fault(host, make_repository):
    repository, chance = make_repository({A: "def f(): return 1"}), random.Random(0)
    desk = Desk(repository)

    def oddly(value, key=""):
        if isinstance(value, dict):
            return {name: oddly(inner, name) for name, inner in value.items()}
        if not isinstance(value, str) or not re.search(
            "(?i)path|command|text|prompt|str|content|out|pattern|message", key
        ):
            return value
        at = chance.randint(0, len(value))
        return value[:at] + "".join(chance.choices(ODD, k=chance.randrange(3))) + value[at:]

    for payload, _ in CASES[host] * int(os.environ.get("TACITLY_TEST_EXAMPLES", 5)):
        payload = json.loads(json.dumps(COMMON[host] | oddly(payload)).replace("ROOT", str(repository.root)))
        found = adapter(host).event_from(payload)
        assert not found or desk.respond(found) == ""


def test_names_the_transcript_of_the_agent_at_work(convert, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", "/home")
    assert convert("claude", hook("Stop")).transcript == "ROOT/s.jsonl"
    assert (
        convert("claude", claude("Read", {"file_path": A}, agent_id="a")).transcript == "ROOT/s/subagents/agent-a.jsonl"
    )
    assert convert("copilot", {"prompt": "Fix it"}).transcript == "/home/session-state/s/events.jsonl"


def test_codex_finds_the_exit_code_in_its_transcript(convert, tmp_path):
    items = [
        {"id": "red", "aggregated_output": "x" * 200_000, "exit_code": 1},
        {"id": "green", "aggregated_output": '"exit_code":1', "exit_code": 0},
    ]
    (tmp_path / "t").write_text("".join(json.dumps({"item": item}, separators=(",", ":")) + "\n" for item in items))
    payloads = [
        claude("Bash", {"command": "x"}, tool_use_id=id, transcript_path=str(tmp_path / "t"))
        for id in ("red", "green", "absent")
    ]
    assert [convert("codex", payload).failed for payload in payloads] == [True, False, False]


def test_gemini_finds_sub_agents_and_summaries_in_its_transcripts(convert, tmp_path):
    main, helper = tmp_path / "repo/chats/main.jsonl", tmp_path / "repo/chats/s/a.jsonl"
    helper.parent.mkdir(parents=True)
    turn, thanks = '{"tokens":{"input":1}}\n', '{"content":[{"text":"Got it. Thanks for the additional context!"}]}\n'
    main.write_text(turn + thanks + "kept history\n" * 20_000)
    helper.write_text(thanks + turn)
    os.utime(main, (1, 1))
    assert (convert("gemini", gemini("read_file", {"file_path": A})).agent, convert("gemini", hook("BeforeModel"))) == (
        "a",
        None,
    )
    os.utime(helper, (0, 0))
    assert convert("gemini", hook("BeforeModel")) == event("compact", transcript="ROOT/chats/main.jsonl")


@pytest.mark.parametrize(
    ("host", "key", "prompt"),
    [
        ("gemini", "reason", lambda text: hook("BeforeAgent", prompt=text)),
        ("copilot", "reason", lambda text: {"prompt": text}),
        ("opencode", "text", lambda text: {"event": "chat.message", "text": text}),
    ],
)
def test_a_forced_turn_is_no_new_task(host, key, prompt, convert):
    assert convert(host, prompt(adapter(host).reply(event("stop"), {}, "It broke.")[key])) is None


def test_cursor_is_answered_in_its_own_words():
    answers = [adapter("cursor").reply(event(kind), {}, "text") for kind in ("read", "stop")]
    assert answers == [{"additional_context": "text"}, {"followup_message": "text"}]


def test_adapters_import_next_to_nothing():
    imports = ", ".join(f"tacitly.delivery.hosts.{host}" for host in HOSTS)
    code = f"import json, os, re, sys, tacitly.delivery.events; old = set(sys.modules); import {imports}; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if not name.startswith("tacitly.delivery.hosts")] == []
