import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import shop
from loopback import Answer, Loopback, Reply, in_turn

from tacitly import Options, Project
from tacitly.agent.tools import Tools
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter


@pytest.fixture
def project(make_repository):
    project = Project(make_repository(shop.FILES).root)
    project.add_lesson("checkout", "Charging", "POSTAGE RULE")
    project.add_lesson(shop.TOTAL, "Summing", "CACHE RULE")
    return project


def call(tool, **arguments):
    return Reply(calls=[(tool, arguments)])


def test_lessons_come_at_the_start_and_with_tool_results_and_the_diff_applies(project):
    steps = in_turn(
        call("edit", path="shop/cart.py", old="class Cart:", new="import os\n" * 30 + "class Cart:"),
        call("search", pattern=r"return self\._sum"),
        call("read", path="shop/cart.py"),
        call("edit", path="shop/cart.py", old='"postage", 5', new='"postage", 7'),
        call("edit", path="shop/new.py", old="", new="x = 1\n"),
        call("run", command="python -c 'from shop.cart import *; print(checkout(Cart()))'"),
        Answer({"summary": "Raised it."}),
    )
    with Loopback(steps) as server:
        options = Options(model="openai:any", base_url=server.openai_url, python=sys.executable)
        solved = project.solve("Raise the postage in `checkout` to 7", options)

    results = server.requests[-1].tool_results
    assert "POSTAGE RULE" in server.requests[0].prompt
    assert ["CACHE RULE" in result for result in results] == [False, True, False, False, False, False]
    assert results[-1] == "7\n\nExit code 0."
    root = project.repository.root
    assert '"postage", 5' in (root / "shop/cart.py").read_text()
    subprocess.run(["git", "apply"], input=solved.diff, text=True, cwd=root, check=True, capture_output=True)
    assert '"postage", 7' in (root / "shop/cart.py").read_text()
    assert (root / "shop/new.py").read_text() == "x = 1\n"
    assert solved.diff.count("diff --git") == 2


def test_an_agent_with_its_own_tools_is_told_about_what_it_edited(project):
    def take():
        while not (question := project.work.next()):
            time.sleep(0.1)
        return question

    with ThreadPoolExecutor(1) as thread:
        solving = thread.submit(project.solve, "Tidy up", Options(model="work", python=sys.executable))
        first = take()
        cart = Path(first.workspace, "shop/cart.py")
        cart.write_text(cart.read_text().replace("return self._sum", "return +self._sum"))
        project.work.answer(first.id, '{"summary": "Done."}')
        second = take()
        project.work.answer(second.id, '{"summary": "Checked."}')
    assert ("CACHE RULE" in first.prompt, "CACHE RULE" in second.prompt) == (False, True)
    assert "+        return +self._sum" in solving.result().diff


def test_the_tools_stay_in_the_workspace_and_keep_line_ends(project, tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    (folder / "windows.py").write_bytes(b"a = 1\r\nb = '\xe9'\r\n")
    (folder / "link.py").symlink_to(project.repository.root / "shop/cart.py")
    tools = Tools(Environment(project.repository, find_interpreter(project.repository, sys.executable)), folder)

    async def use():
        await tools.edit("windows.py", "1\nb", "2\nc")
        return [
            await tools.read("link.py"),
            await tools.read("../repo/shop/cart.py"),
            await tools.edit("../escaped.py", "", "x"),
            await tools.edit("windows.py", "", "overwritten"),
        ]

    *outside, overwrite = asyncio.run(use())
    assert all("outside the workspace" in result for result in outside)
    assert "exactly once" in overwrite
    assert (folder / "windows.py").read_bytes() == b"a = 2\r\nc = '\xe9'\r\n"


def test_the_diff_applies_inside_a_monorepo_and_touches_only_what_was_edited(make_repository):
    files = {"svc/pyproject.toml": "", "svc/app.py": "x = 1\n", "svc/page_cache/__init__.py": "y = 1\n"}
    root = make_repository(files).root / "svc"
    steps = in_turn(
        call("edit", path="app.py", old="1", new="2"),
        call("run", command="python -m pytest; python -c 'import app'"),
        Answer({"summary": "Done."}),
    )
    with Loopback(steps) as server:
        options = Options(model="openai:any", base_url=server.openai_url, python=sys.executable)
        diff = Project(root).solve("Bump x", options).diff
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=root, check=True)
    assert ((root / "app.py").read_text(), diff.count("diff --git")) == ("x = 2\n", 1)


def test_a_killed_solve_leaves_no_question(project):
    command = [sys.executable, "-m", "tacitly", "-C", project.repository.root, "solve", "Tidy up", "--model", "work"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not project.work.open() and process.poll() is None:
            time.sleep(0.1)
        process.kill()
    assert (process.returncode, project.work.is_finished) == (-9, True)
