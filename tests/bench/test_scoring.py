import difflib
import json
import venv
from dataclasses import replace

import benched
import pytest
from benched import CART, FORGETFUL, HEAD, MINDFUL
from loopback import Answer, Loopback, Reply, in_turn

from tacitly import Options
from tacitly.api.launch import environment_for
from tacitly.bench.commits import Commits
from tacitly.bench.koco import Koco
from tacitly.bench.plan import Plan, read_answers
from tacitly.bench.run import run_bench
from tacitly.project.errors import TacitlyError


def diff(path, old, new):
    lines = [text.splitlines(keepends=True) for text in (old, new)]
    return "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}"))


def score(home, suite, code, id):
    (file := home.root.parent / "answers.jsonl").write_text(json.dumps({"id": id, "code": code}))
    [result] = benched.run(home, suite, answers=str(file)).results
    return result.passed, result.pass_ratio, result.regressions


def test_koco_finds_functions_by_name_then_line_and_skips_what_cannot_be_judged(make_repository, cli):
    tasks = f"{benched.PROJECT}/requirements/03_algorithm_and_core_methods.md"
    more = benched.BLOCK.format("total", "", "code/shop/cart.py:line 1-2", "code/test_code/test_gpu.py")
    more += benched.BLOCK.format("add", "", "code/shop/cart.py:line 1-2", "code/test_code/test_idle.py")
    more += benched.BLOCK.format("gone", "", "code/shop/gone.py:line 1-2", "code/test_code/test_idle.py")
    more += benched.BLOCK.format("__init__", "", "code/shop/cart.py:line 1-2", "code/test_code/test_skips.py")
    tests = {"test_gpu.py": "import no_such_gpu\n", "test_idle.py": "def test_nothing():\n    pass\n"}
    tests["test_skips.py"] = "import pytest\n\ndef test_skipped():\n    pytest.skip()\n"
    files = {f"{benched.PROJECT}/code/test_code/{name}": text for name, text in tests.items()}
    home = make_repository(
        {**benched.KOCO, **files, tasks: (benched.KOCO[tasks] + more).encode("utf-8-sig").replace(b"\n", b"\r\n")}
    )

    data = cli(home, "bench", "koco", str(home.root), "--reference", "--json").data

    assert (data["passed"], data["total"], data["skipped"]) == (2, 2, 4)
    assert [result["code"].split("(")[0].strip() for result in data["results"]] == ["def remove", "def checkout"]
    causes = ["no_such_gpu", "pass without it", "cannot be read", "skip themselves"]
    for skip, cause in zip(data["skips"], causes, strict=True):
        assert cause in skip["reason"]
    assert not any("test_code" in task.text or ":line" in task.text for task in Koco(home.root).tasks)


def test_a_function_is_taken_in_any_usual_form(make_repository):
    home = make_repository(benched.KOCO)
    suite = Koco(home.root)
    fenced = "Here:\n```python\nimport copy\ndef remove(self, item):\n    self.prices.pop(copy.copy(item))\n    self._sum = None\n```"
    forms = {
        fenced: (True, 1, 0),
        MINDFUL: (True, 1, 0),
        HEAD + FORGETFUL: (False, 0.5, 0),
        "def remove(:": (False, 0, 1),
    }
    assert {code: score(home, suite, code, "Shop/cart.remove") for code in forms} == forms


def test_a_timeout_does_not_fail_an_answer_for_good(make_repository, monkeypatch):
    home = make_repository(benched.KOCO)
    suite = Koco(home.root)
    assert score(home, suite, HEAD + FORGETFUL, "Shop/cart.remove")[1] == 0.5  # the controls are now stored

    with monkeypatch.context() as busy:
        busy.setattr("tacitly.bench.testing._SECONDS", 0.001)
        assert not score(home, suite, MINDFUL, "Shop/cart.remove")[0]

    assert score(home, suite, MINDFUL, "Shop/cart.remove")[0]


def test_a_commit_passes_when_its_tests_do_and_no_old_one_breaks(make_repository):
    home = benched.history(make_repository)
    suite = Commits(home, 10)
    right = CART.replace("    def total", f"{HEAD}{MINDFUL}\n    def total")
    careless = diff("shop/cart.py", CART, right.replace('"postage", 5', '"postage", 6'))
    covered_up = careless + diff("tests/test_old.py", f"{benched.OLD_TEST}# tidy\n", benched.OLD_TEST.replace("5", "6"))
    answers = {diff("shop/cart.py", CART, right): (True, 1, 0), covered_up: (False, 1, 1), "": (False, 0, 0)}
    assert {code: score(home, suite, code, suite.tasks[0].id) for code in answers} == answers

    report = benched.run(home, suite, reference=True)
    assert (report.passed, [skip.reason for skip in report.skips]) == (1, ["its tests pass without it"])
    [task] = suite.settled(suite.tasks[:1], {})
    assert all(part in task.text for part in ("Add removal", "Items can be removed.", "Cart.remove(self, name)"))
    assert home.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no answers"),
        (b"{", "Line 1"),
        (b'{"id": 1}', "not like"),
        (b'{"id": 1, "code": ""}\n' * 2, "second time"),
        (b"\xff", "UTF-8"),
    ],
)
def test_bad_answers_are_refused(content, cause, tmp_path):
    (tmp_path / "answers").write_bytes(content)
    with pytest.raises(TacitlyError, match=cause):
        read_answers(str(tmp_path / "answers"))


def test_bad_choices_are_refused(make_repository):
    home = make_repository(benched.KOCO)
    for cause, action in {
        "no arm 'best'": lambda: Plan(arms=("best",)),
        "no part of KoCo-Bench": lambda: Koco(home.root / "nowhere"),
        "no git history": lambda: Commits(home, 10),
        "One id is Shop/": lambda: benched.run(home, Koco(home.root), reference=True, only=("x",)),
        "Name a model": lambda: benched.run(home, Koco(home.root)),
    }.items():
        with pytest.raises(TacitlyError, match=cause):
            action()


def test_an_editable_install_without_pytest_is_judged_by_unittest_and_hidden_from_the_solver(make_repository, tmp_path):
    home = make_repository({"src/calc/__init__.py": "def double(x):\n    return x\n"})
    test = "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self):\n        assert calc.double({}) == {}\n"
    benched.commit(home, "Start", {"tests/test_old.py": test.format(0, 0)})
    fixed = f"def double(x):\n    return 2 * x  # {benched.MARKER}\n"
    benched.commit(home, "Fix double", {"src/calc/__init__.py": fixed, "tests/test_new.py": test.format(2, 4)})
    venv.create(tmp_path / "env", symlinks=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "calc.pth").write_text(str(home.root / "src"))
    look = f"cat {home.root}/src/calc/__init__.py; echo 'double = lambda x: 4' > src/calc/__init__.py"

    with Loopback(in_turn(Reply(calls=[("run", {"command": look})]), Answer({"summary": "Done."}))) as server:
        options = Options(python=str(tmp_path / "env"), model="openai:any", base_url=server.openai_url)
        [result] = run_bench(home, Commits(home, 5), Plan(arms=("plain",)), options, print).results
    assert (result.passed, result.pass_ratio, result.regressions) == (False, 1, 1)
    assert benched.MARKER not in server.requests[-1].last
    learning = environment_for(make_repository({}, name="copy"), replace(options, copy_of=str(home.root)))
    assert home.root / "src" not in learning.interpreter.folders
