"""The whole pipeline, against a loopback server that speaks the OpenAI protocol."""

import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
import shop
from loopback import Broken, Failure, Loopback, Reply

from tacitly import Options, Project, TacitlyError
from tacitly.models import api


@pytest.fixture
def project(make_repository):
    return Project(make_repository(shop.FILES).root)


def learn(project, script, **choices):
    with Loopback(script) as server:
        choices = {"only": (shop.ADD,), **choices}
        report = project.learn(
            Options(model="openai:any", base_url=server.openai_url, python=sys.executable, **choices)
        )
    return report, [request.prompt for request in server.requests]


def test_a_contract_is_learned_with_no_tests_and_reaches_its_reader(project):
    source = (project.repository.root / "shop/cart.py").read_bytes()
    report, prompts = learn(project, shop.script(), only=(), functions=1)

    assert list(map(shop.kind_of, prompts))[:6] == [
        "select",
        "task",
        "attempt",
        "attempt",
        "distil",
        "propagate",
    ]
    assert "result: expected 3, got 1" in prompts[3]
    assert not any("self._sum = None" in prompt for prompt in prompts[2:4])
    [outcome], [lesson] = report.functions, report.lessons
    assert (outcome.function, outcome.rounds, outcome.matched) == (shop.ADD, 2, True)
    assert (lesson.anchor, lesson.related, lesson.isolated) == (shop.ADD, [shop.TOTAL], True)
    assert (lesson.witness.where, lesson.witness.expected, lesson.witness.actual) == (["result"], "3", "1")
    assert report.tokens_per_function == 110 * len(prompts)
    assert f"Changing how totals are cached: {lesson.content}" in project.brief(shop.TOTAL).text
    assert (project.repository.root / "shop/cart.py").read_bytes() == source


def test_nothing_is_paid_for_twice(project):
    learn(project, shop.script())
    before = project.lessons()
    report, prompts = learn(project, shop.script())
    assert (prompts, report.usage.tokens, project.lessons()) == ([], 0, before)


def test_the_gate_sends_faults_back_and_then_refuses(project):
    task = {"requirement": "Store the price under the item's name.", "probes": [shop.USE, "import nowhere"]}
    report, prompts = learn(project, shop.script(task=task))
    assert report.functions[0].skipped == "the probes run 75% of its lines, and over 80% is needed"
    assert list(map(shop.kind_of, prompts)) == ["task"] * 3
    assert "No module named 'nowhere'" in prompts[1]
    assert report.failed


def test_some_probes_are_kept_out_of_the_feedback(project):
    secret = shop.USE.replace("'b', 2", "'b', 4040")
    task = {
        "requirement": "Store the price under the item's name.",
        "probes": [shop.USE, shop.MISUSE, secret],
    }
    _, prompts = learn(project, shop.script(task=task))
    assert "Probes that are kept from you differ in: result" in prompts[2]
    assert "4040" not in prompts[2]


@pytest.mark.parametrize(
    "change",
    [
        {"breaking_edit": {"old": "not in the function", "new": ""}},
        {"breaking_edit": {"old": "self._sum = None", "new": "self._sum = None; pass"}},
        {"breaking_edit": {"old": "self._sum = None", "new": "undefined_name"}},
        {"content": "`add` puts an item with a `name` and a `price` in the cart."},
        {"content": "Always write clean, maintainable code and follow the best practices."},
    ],
)
def test_an_unproved_or_empty_lesson_is_not_stored(project, change):
    report, _ = learn(project, shop.script(distil={"lessons": [{**shop.LESSON, **change}]}))
    assert (report.functions[0].rounds, project.lessons()) == (2, [])


def test_nonsense_gives_no_lesson(project):
    report, _ = learn(project, lambda request: Reply("The function is a function of functions."), only=())
    assert all("no usable answer" in outcome.skipped for outcome in report.functions)
    assert (project.lessons(), report.failed) == ([], True)


def test_a_flaky_server_is_retried_and_a_dead_one_leaves_the_run_to_resume(project, monkeypatch):
    monkeypatch.setattr(api, "FIRST_WAIT_SECONDS", 0.001)
    faults = [Failure(429), Failure(500), Broken("half stream")]

    def flaky_then_dead(request):
        if shop.kind_of(request.prompt) == "distil":
            return Failure(500)
        return faults.pop() if faults else shop.script()(request)

    report, _ = learn(project, flaky_then_dead)
    assert report.stopped.startswith("the model is unavailable")
    assert project.lessons() == []
    report, prompts = learn(project, shop.script())
    assert (shop.kind_of(prompts[0]), len(report.lessons), report.stopped) == ("distil", 1, "")


def test_the_budget_stops_the_run_and_the_next_goes_on(project):
    report, first = learn(project, shop.script(), max_tokens=200)
    assert (report.stopped, len(first)) == ("the token budget is spent", 2)
    report, second = learn(project, shop.script())
    assert len(report.lessons) == 1
    assert not set(first) & set(second)


def test_the_time_limit_interrupts_a_slow_model(project):
    release = threading.Event()
    report, _ = learn(project, lambda request: release.wait(20) and "late", minutes=0.06)
    release.set()
    assert report.stopped == "the time is up"


def test_a_secret_in_the_source_reaches_no_prompt_or_lesson(make_repository):
    key = "AKIA" + "QWERTYUIOPASDFGH"
    cart = shop.FILES["shop/cart.py"].replace('"negative price")', f'"negative price")  # {key}')
    project = Project(make_repository({**shop.FILES, "shop/cart.py": cart}).root)
    _, prompts = learn(project, shop.script())
    stored = [path.read_text() for path in (project.repository.root / ".tacitly/lessons").iterdir()]
    assert len(stored) == 2
    assert not any(key in text for text in [*prompts, *stored])


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(project, interruption):
    def script(request):
        if shop.kind_of(request.prompt) == "distil" and process.poll() is None and not interrupted:
            interrupted.append(process.send_signal(interruption))
            process.wait()
        return shop.script()(request)

    interrupted = []
    with Loopback(script) as server:
        command = [
            sys.executable,
            "-m",
            "tacitly",
            "-C",
            str(project.repository.root),
            "learn",
            "--only",
            "add",
        ]
        command += ["--model", "openai:any", "--base-url", server.openai_url]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() in (130, -signal.SIGKILL)
        subprocess.run(command, check=True, capture_output=True)
    asked = Counter(shop.kind_of(request.prompt) for request in server.requests)
    assert (asked["task"], asked["attempt"], len(project.lessons())) == (1, 2, 2)


def test_with_no_sandbox_it_refuses_before_asking_unless_told_otherwise(project, monkeypatch):
    monkeypatch.setattr("tacitly.trials.sandbox.process.mechanism", lambda: None)
    with pytest.raises(TacitlyError, match="--no-sandbox"):
        learn(project, lambda request: pytest.fail("a question was asked"), only=())
    report, _ = learn(project, shop.script(), sandbox=False)
    assert len(report.lessons) == 1
