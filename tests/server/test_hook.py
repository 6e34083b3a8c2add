import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from agent_at_work import CART, taught
from learned import commit, edit, learned

from tacitly.project.consent import allow_checks


@pytest.fixture
def project(make_repository):
    return taught(make_repository)


def hook(folder, payload, *options, python=()):
    if isinstance(payload, dict):
        payload = json.dumps({"session_id": "one", "cwd": str(folder), **payload}).encode()
    command = [sys.executable, *python, "-m", "tacitly", "hook", "claude", *options]
    done = subprocess.run(command, input=payload, cwd=folder, capture_output=True)
    assert done.returncode == 0
    assert python or done.stderr == b""
    return (done.stderr if python else done.stdout).decode()


def reading(path=CART, **fields):
    return {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": path}, **fields}


def test_an_unchanged_file_needs_only_a_little_of_the_standard_library(project):
    (project.repository.root / ".tacitly/config.toml").write_text("threshold = 0.5")
    assert "add-rule" in hook(project.repository.root, reading())
    log = hook(project.repository.root, reading(session_id="two"), python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"click", "pydantic", "dataclasses", "subprocess", "ast", "tomllib", "asyncio"}


@pytest.mark.parametrize("payload", [b"", b"\xff{", b"[]", reading(tool_input=None), reading(cwd=3)])
def test_a_fault_is_silent_and_doctor_finds_it_once(project, payload):
    assert hook(project.repository.root, payload) == ""
    faults = [[check for check in project.doctor() if check.name == "hooks"] for _ in range(2 if payload == b"" else 1)]
    assert "claude: " in faults[0][0].detail
    assert not any(faults[1:])


def test_damaged_outcomes_are_a_fault(project):
    (project.repository.local_folder / "tasks.db").write_bytes(b"x" * 4096)
    assert hook(project.repository.root, reading()) == ""
    assert "tasks.db is damaged" in (project.repository.local_folder / "hook.log").read_text()


def test_it_answers_while_the_graph_and_the_lessons_are_being_written(project):
    writers = [sqlite3.connect(project.repository.local_folder / f"{name}.db") for name in ("graph", "lessons")]
    for writer in writers:
        writer.execute("BEGIN IMMEDIATE")
    assert "add-rule" in hook(project.repository.root, reading())


def test_calls_side_by_side_tell_a_lesson_once_and_lose_no_record(project):
    payloads = [reading(session_id=f"s{number % 4}") for number in range(16)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda payload: hook(project.repository.root, payload), payloads))
    assert sum("add-rule" in answer for answer in answers) == 4
    assert [len(project.outcome(True, f"s{number}").lessons) for number in range(4)] == [3] * 4


def test_a_folder_without_tacitly_is_left_alone_and_one_below_is_found(project, make_repository, tmp_path):
    other = make_repository({"a.py": "def f(): pass"}, name="other").root
    assert hook(other, reading("a.py")) == ""
    assert not (other / ".tacitly").exists()
    assert "add-rule" in hook(tmp_path, reading(f"repo/{CART}"))


def test_a_stop_is_checked_only_with_consent_and_blocked_once(make_repository):
    repository = learned(make_repository)
    edit(repository, CART, "self.prices[fold(name)] = price", "self.prices[name] = price")
    stop = {"hook_event_name": "Stop"}
    assert hook(repository.root, stop, "--check") == ""
    allow_checks(repository, True)
    assert hook(repository.root, stop) == hook(repository.root, {**stop, "stop_hook_active": True}, "--check") == ""
    answer = json.loads(hook(repository.root, stop, "--check"))
    assert answer["decision"] == "block"
    assert "Keys of `prices` go through `fold`" in answer["reason"]
    assert hook(repository.root, stop, "--check") == ""


def test_a_stop_answers_for_its_own_turn_even_if_that_was_committed(make_repository):
    repository = learned(make_repository)
    allow_checks(repository, True)
    prompt, stop = {"hook_event_name": "UserPromptSubmit", "prompt": "Go"}, {"hook_event_name": "Stop"}
    hook(repository.root, prompt)
    edit(repository, CART, "self.prices[fold(name)] = price", "self.prices[name] = price")
    hook(repository.root, {**prompt, "session_id": "later"})
    assert hook(repository.root, {**stop, "session_id": "later"}, "--check") == ""
    commit(repository)
    assert "breaks lesson fold" in hook(repository.root, stop, "--check")
