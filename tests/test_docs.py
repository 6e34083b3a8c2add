"""The manual's commands and Python blocks run, page by page, on a copy of examples/helpdesk.

A command must exit with 0, unless its comment says `exits N`. Models are scripted.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import shop
from command_lines import parse
from learned import commit, git
from loopback import Answer, Loopback, Reply

from tacitly import Options, Project
from tacitly.project.repository import Repository
from tacitly.project.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUN = re.compile(r"tacitly |git (add \.tacitly|checkout)|perl |python examples/")
# These need a benchmark's files, a trained model or OpenHands. Their own tests run them.
ONLY_PARSED = re.compile(r"tacitly (bench|train) |local:|--refiner-url|from openhands")
STAND_INS = {
    r"learn --model agent:\w+": "learn --model openai:any --only retire_article",
    r"learn --model work": "learn --model work --only retire_article",
    r"(?<=--model )(SPEC|agent:\w+)": "openai:any",
    r"src/shop/\w+\.py:40": "helpdesk/tickets.py:40",
    r"src/shop/router\.py::Router\.dispatch": "helpdesk/tickets.py::assign",
    r"\[--python EXE\] \[--no-sandbox\]": "",
    r"add pandas": "add tomli_w",
    r"Series\.str\.split": "tomli_w.dumps",
    r'retrieve "(…|TASK|fill the gaps[^"]*)"': 'retrieve "dumps"',
    r"python examples/": f"python {ROOT}/examples/",
    r'Project\("examples/helpdesk"\)': 'Project(".")',
    # Each of these needs what an agent would have done by then.
    r"work answer ID FILE": "work answer $(grep -om1 'work answer [0-9a-f]*' ../last | cut -c13-) ../task.json",
    r"tacitly work next --kind select.*": r"\g<0>\ntest $? = 1",
    r"tacitly outcome": "tacitly hook claude < ../event.json; tacitly outcome",
    r"tacitly hook claude 2": "tacitly hook claude < ../event.json 2",
}
TASK = {"requirement": "Withdraw an article.", "probes": []}
CASE = {"task": "Write TOML", "code": "import tomli_w\nassert tomli_w.dumps({'a': 1})"}
FILES = {
    "helpdesk/requirements.txt": "tomli-w",
    "helpdesk/examples/write.py": f'"""Write a table as TOML."""\n{CASE["code"]} == "a = 1\\n"',
    "helpdesk/solved.jsonl": json.dumps(CASE),
    "helpdesk/tasks.jsonl": json.dumps({"task": "dumps"}),
    "helpdesk/car.dbc": (ROOT / "examples/signals/van.dbc").read_text(),
    "sdk/pay.py": 'def charge(pence):\n    """Take a payment."""',
    "task.json": json.dumps(TASK),
}


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())


def steps(page):
    """Each with its language: lines of shell, and other blocks whole."""
    for language, text in blocks(page):
        if language in ("sh", ""):
            lines = text.replace("\\\n", "").splitlines()
            yield from (("sh", line) for line in lines if RUN.match(line) or "-m tacitly" in line)
        elif language == "python" or (page.stem == "getting-started" and language in ("text", "toml")):
            yield language, text


def model(request):
    if "edit" in request.tools and "raise NotImplementedError" not in request.prompt and "ingest_faq" in request.prompt:
        edit = {"path": "helpdesk/ingest.py", "old": "raise NotImplementedError", "new": "return 0"}
        return Answer({"summary": "Done."}) if request.tool_results else Reply(calls=[("edit", edit)])
    if "search_kg" in json.dumps(request.body):
        return Answer({"reasoning": "It fits.", "entries": ["tomli_w.dumps"], "case": None})
    attempt = {"code": "def retire_article(desk, article_id):\n    return False"}
    return Answer(shop.answer_for(request.prompt, task=TASK, attempt=attempt, distil={"lessons": []}))


@pytest.fixture
def helpdesk(tmp_path, tmp_path_factory, page):
    root = shutil.copytree(ROOT / "examples/helpdesk", tmp_path / "helpdesk", ignore=shutil.ignore_patterns(".*"))
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "1", "cwd": str(root), "prompt": "Fix `assign`"}
    for path, text in {**FILES, "event.json": json.dumps(event)}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    repository, project = Repository(root), Project(root)
    git(repository, "init", "-q")
    commands = "\n".join(text for _, text in steps(page))
    if "tacitly learn\n" not in re.sub(r" +#.*", "", commands):
        project.add_lesson("assign", "Assigning", "Count it in `workload`.")
    if "tacitly retrieve" in commands:
        project.library.add(["tomli_w"], Options(python=sys.executable))
    commit(repository)
    git(repository, "update-ref", "refs/remotes/origin/main", "HEAD")
    return repository


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, helpdesk, tmp_path):
    with Loopback(model) as server:
        variables = {
            **os.environ,
            **{f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "scripted"),
            **dict.fromkeys(("OPENAI_BASE_URL", "OLLAMA_BASE_URL"), server.openai_url),
            "ANTHROPIC_BASE_URL": server.anthropic_url,
            "HOME": str(tmp_path),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        printed = ""
        for language, text in steps(page):
            if language == "text":
                for line in text.splitlines():
                    assert re.search(".*".join(map(re.escape, line.split("…"))), printed), printed
            elif language == "toml":
                helpdesk.state_path("config.toml").write_text(text)
                assert Settings.load(helpdesk) != Settings()
            elif ONLY_PARSED.search(text):
                assert parse(text) if language == "sh" else compile(text, page.name, "exec")
            else:
                printed += run(language, text, helpdesk.root, variables)


def run(language, text, root, variables):
    code = re.search(r"#.*exits (\d)", text)
    for written, stand_in in STAND_INS.items():
        text = re.sub(written, stand_in, text)
    command = [{"sh": "bash", "python": "python"}[language], "-c", text]
    done = subprocess.run(command, cwd=root, env=variables, input="", capture_output=True, text=True)
    assert done.returncode == int(code[1] if code else 0), f"{text}\n{done.stdout}{done.stderr}"
    (root.parent / "last").write_text(done.stdout)
    return done.stdout + done.stderr
