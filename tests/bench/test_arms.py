import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import benched
import shop
from loopback import Answer, Failure, Loopback, Reply

from tacitly import Options, Project
from tacitly.bench.arms import ARMS
from tacitly.bench.commits import Commits
from tacitly.bench.koco import Koco
from tacitly.bench.plan import Plan
from tacitly.bench.run import run_bench
from tacitly.lessons.store import LessonStore
from tacitly.project.repository import Repository

RULE = "resets `_sum`"


def test_each_arm_gives_the_agent_what_it_says(make_repository, tmp_path):
    home = make_repository(benched.KOCO)
    (docs := tmp_path / "guide.md").write_text("# Removing an item\n\nTake the item out of the cart: ENTRY.\n")
    (cases := tmp_path / "cases.jsonl").write_text(
        json.dumps({"task": Koco(home.root).tasks[0].text, "code": "CASE = 1"})
    )

    def script(request):
        if "Do this task" in request.prompt:
            given = [word for word in (RULE, "ENTRY", "CASE") if word in request.prompt]
            return Answer(
                {"summary": " ".join([*given, *(tool for tool in request.tools if "lessons" in tool)]) or "-"}
            )
        return Answer({} if "search_kg" in request.prompt else shop.answer_for(request.prompt))

    with Loopback(script) as server:
        plan = {"only": ("*remove",), "library": (str(docs),), "cases": (str(cases),)}
        report = benched.run(home, Koco(home.root), server, arms=tuple(ARMS), **plan)

    # The scripted refiner keeps nothing.
    assert {result.arm: result.summary for result in report.results} == {
        **dict.fromkeys(["block", "flat", "no-practice", "no-propagation", "full", "full-check"], RULE),
        "plain": "-",
        "no-injection": "lessons_for",
        "entries": "ENTRY",
        "cases": "CASE",
        "unrefined": "ENTRY CASE",
        "refined": "-",
    }
    readings = [request.prompt for request in server.requests if "From reading" in request.prompt]
    assert readings and not any("## Attempt" in prompt for prompt in readings)


def test_check_sends_back_a_change_that_breaks_a_lesson(make_repository):
    home = benched.history(make_repository)

    def script(request):
        if "Do this task" not in request.prompt or request.tool_results or "So far" in request.prompt:
            return Answer({"summary": "Done."}) if "Do this task" in request.prompt else benched.script(request)
        edit = {"path": "shop/cart.py", "old": "= price\n        self._sum = None", "new": "= price"}
        return Reply(calls=[("edit", edit)])

    with Loopback(script) as server:
        benched.run(home, Commits(home, 1), server, arms=("full", "full-check"))
    assert sum("breaks lesson" in request.prompt for request in server.requests) == 1


def test_in_sequence_a_failure_lowers_the_lessons_that_were_told(make_repository):
    home = make_repository(benched.KOCO)

    def script(request):
        return Answer({"summary": "Gave up."}) if "Do this task" in request.prompt else benched.script(request)

    with Loopback(script) as server:
        report = benched.run(home, Koco(home.root), server, arms=("full",), sequence=True)
    [later] = (home.local_folder / "bench/sequence").iterdir()
    before, after = (LessonStore(Repository(folder)) for folder in (report.learning[0].folder, later))
    [told] = report.results[0].lessons
    assert (report.total, before.get(told).confidence, after.get(told).confidence) == (2, 0.9, 0.72)


def test_a_lesson_whose_code_changed_before_the_task_is_proved_again_and_told(make_repository):
    home = make_repository({"shop/__init__.py": "", "shop/cart.py": benched.CART})
    benched.commit(home, "Start", {"tests/test_old.py": benched.OLD_TEST})
    benched.commit(home, "Reword", {"shop/cart.py": benched.CART.replace("negative price", "below zero")})
    changes = {"shop/cart.py": benched.FINISHED.replace("negative price", "below zero")}
    benched.commit(home, "Add removal beside `Cart.add`", {**changes, "tests/test_new.py": benched.NEW_TEST})

    with Loopback(benched.script) as server:
        report = benched.run(home, Commits(home, 10, "HEAD~2"), server)

    assert {result.arm: result.passed for result in report.results} == {"plain": False, "full": True}


def test_an_unavailable_model_fails_no_task_and_the_run_resumes(make_repository, monkeypatch):
    home = make_repository(benched.KOCO)
    plan = {"arms": ("plain",), "only": ("*remove",)}
    with Loopback(lambda request: Failure(503, headers={"retry-after": "0"})) as server:
        stopped = benched.run(home, Koco(home.root), server, **plan)
    with Loopback(benched.script) as server:
        resumed = benched.run(home, Koco(home.root), server, **plan)
    assert (stopped.total, bool(stopped.stopped), resumed.total, resumed.stopped) == (0, True, 1, "")


def test_the_users_own_agent_solves_with_the_built_in_tools(make_repository, cli):
    home = make_repository(benched.KOCO)
    work, options = Project(home.root).work, Options(model="work", python=os.environ["TACITLY_PYTHON"])
    with ThreadPoolExecutor(1) as thread:
        plan = Plan(arms=("plain",), only=("*remove",))
        running = thread.submit(lambda: run_bench(Repository(home.root), Koco(home.root), plan, options, print))
        while not (question := work.next(["solve"])) and not running.done():
            time.sleep(0.1)
        try:
            old = f"{benched.HEAD}        raise NotImplementedError\n"
            edit = json.dumps({"path": "shop/cart.py", "old": old, "new": benched.HEAD + benched.MINDFUL})
            edited = cli(home, "work", "tool", question.id, "edit", "-", stdin=edit).stdout
            refused = work.tool(question.id, "read", '{"file": 1}')
            prompt, hidden = work.show(question.id).prompt, list(Path(question.workspace).rglob("test*"))
        finally:
            work.answer(question.id, '{"summary": "Done."}')
    assert (edited, hidden, running.result().passed) == ("Edited shop/cart.py.\n", [], 1)
    assert "JSON object of path" in refused
    assert "`search(pattern, glob='*.py')`" in prompt
