import subprocess
import sys

import pytest
import shop

import tacitly


@pytest.fixture
def repository(make_repository):
    return make_repository(shop.FILES)


def test_graph(repository, cli):
    whole, one = cli(repository, "graph", "--json").data, cli(repository, "graph", "total", "--json").data
    assert len(whole["functions"]) == 4
    assert one["functions"][0]["id"] == shop.TOTAL
    assert {
        "from": shop.TOTAL,
        "to": shop.ADD,
        "kind": "data",
        "origin": "static",
        "via": "Cart._sum",
    } in one["edges"]
    assert "called by   shop/cart.py::checkout" in cli(repository, "graph", shop.TOTAL).stdout


def test_a_lesson_is_added_shown_told_and_retired(repository, cli):
    cli(
        repository,
        "lessons",
        "add",
        "--anchor",
        shop.ADD,
        "--trigger",
        "Adding",
        "--content",
        "Mind [the] gap.",
    )
    [lesson] = cli(repository, "lessons", "--json").data["lessons"]
    assert {"id", "anchor", "trigger", "content", "evidence", "confidence", "status"} <= lesson.keys()
    assert "Mind [the] gap." in cli(repository, "lessons", "show", lesson["id"][:5]).stdout
    assert "- Adding: Mind [the] gap." in cli(repository, "brief", "shop/cart.py:7").stdout
    untracked = repository.git_files("--others", "--exclude-standard", ".tacitly")
    assert untracked == [f".tacitly/lessons/{lesson['id']}.toml"]
    cli(repository, "lessons", "retire", lesson["id"])
    assert cli(repository, "brief", shop.ADD).stdout == ""


def test_doctor_names_the_failing_import(make_repository, cli):
    repository = make_repository({**shop.FILES, "shop/pay.py": "import stripe_x\ndef pay(): return 1"})
    checks = {check["name"]: check for check in cli(repository, "doctor", "--json", code=1).data["checks"]}
    assert [name for name, check in checks.items() if not check["ok"]] == ["imports"]
    assert "shop/pay.py: ModuleNotFoundError: No module named 'stripe_x'" in checks["imports"]["detail"]
    assert {"interpreter", "tests", "sandbox", "model"} <= checks.keys()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["learn", "--only", "nothing"], "No function is called nothing"),
        (["learn", "--minutes", "0"], "--minutes must be above 0"),
        (["learn", "--python", "/no/such/python"], "/no/such/python"),
        (["learn", "--model", "openai:gpt"], "OPENAI_API_KEY"),
        (["solve", "Fix it"], "needs a model"),
        (["lessons", "show", "abc"], "No lessons"),
        (["work", "next", "--kind", "essay"], "no kind essay"),
    ],
)
def test_bad_input_names_its_cause(repository, cli, arguments, cause):
    assert cause in cli(repository, *arguments, code=2).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('python = "./evil"', "chosen on the command line"),
        ("threshold = 70", "from 0 to 1"),
        ("rounds = 1.5", "whole number"),
        ("depth = ", "line 1"),
    ],
)
def test_the_committed_configuration_is_checked(make_repository, cli, text, cause):
    repository = make_repository({**shop.FILES, ".tacitly/config.toml": f"{text}\n"})
    assert cause in cli(repository, "brief", shop.ADD, code=2).stderr


def test_committed_local_state_is_refused(make_repository, cli):
    repository = make_repository({**shop.FILES, ".tacitly/local/journal.db": ""})
    subprocess.run(["git", "add", "-f", "."], cwd=repository.root, check=True)
    assert "someone else's" in cli(repository, "work", "next", code=2).stderr


def test_the_public_names_load_and_a_brief_imports_nothing_heavy(repository):
    assert [getattr(tacitly, name).__name__ for name in tacitly.__all__] == tacitly.__all__
    tacitly.Project(repository.root).add_lesson(shop.ADD, "Adding", "Mind the gap.")
    script = (
        "import sys, tacitly; assert tacitly.Project().brief('add').lessons\n"
        "print([name for name in ('pydantic', 'asyncio', 'jinja2', 'detect_secrets') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=repository.root, capture_output=True, text=True)
    assert done.stdout == "[]\n"


@pytest.mark.parametrize(
    ("files", "framework"),
    [
        ({"test.py": "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass"}, "unittest"),
        ({"check_it.py": "def test_it(): pass", "pytest.ini": "[pytest]\npython_files = check_*.py"}, "pytest"),
    ],
)
def test_tests_are_found_as_their_own_runner_finds_them(make_repository, cli, files, framework):
    assert f"`python -m {framework}` has 1; 1 of 1" in cli(make_repository({**shop.FILES, **files}), "doctor").stdout
