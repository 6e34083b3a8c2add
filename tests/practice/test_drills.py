import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import shop

import tacitly
from tacitly import Options, Project
from tacitly.practice.drills.omissions import omissions
from tacitly.trials.runtime.rewrite import parse_definition

EXAMPLE = Path(__file__).parents[2] / "examples/helpdesk"


@pytest.fixture(params=["pytest", "unittest"])
def python(request, tmp_path):
    if request.param == "pytest":
        return sys.executable
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    return str(tmp_path / "bare")


def test_the_example_s_contracts_are_proved_and_reach_the_stub_and_the_readers(tmp_path, python):
    project = Project(shutil.copytree(EXAMPLE, tmp_path / "help desk é", ignore=shutil.ignore_patterns(".*")))
    report = project.learn(Options(python=python))

    assert all(lesson.witness.expected != lesson.witness.actual for lesson in report.lessons)
    brief = project.brief("Implement ingest_faq").text
    assert all(rule in brief for rule in ("augment(", "desk.results.clear()", "audience=article.audience"))
    assert "desk.router.register(" in project.brief("Router.publish").text
    assert "'actor'" in project.brief("Notifier.notify").text
    assert "normalise(address)" in project.brief("set_plan").text

    project.retire(report.lessons[0].id)
    before = project.lessons()
    shutil.rmtree(project.repository.root / ".tacitly/local")
    Project(project.repository.root).learn(Options(python=python))
    assert Project(project.repository.root).lessons() == before


def test_with_no_tests_and_no_model_it_says_what_would_help(make_repository, cli):
    done = cli(make_repository(shop.FILES), "learn", code=1)
    assert "Drills need passing tests" in done.stderr
    assert done.stderr.count("With --model") == 1


def one_rule_in(make_repository, wrapped, usual, odd, header=""):
    """Two functions wrap their argument, which matters for one test in four."""
    source = f"{header}KNOWN = {{{usual!r}}}\ndef tidy(x):\n    return {wrapped}\n"
    source += "".join(f"def {name}(x):\n    return tidy(x) in KNOWN\n" for name in ("first", "second"))
    tests = "from a import *\n" + "".join(
        f"def test_{n}():\n    assert first({usual if n else odd!r}) == second({usual!r})\n" for n in range(4)
    )
    project = Project(make_repository({"a.py": source, "b.py": "def f(): ...", "test_a.py": tests}, name=str(odd)).root)
    return project.learn(Options(python=sys.executable)).lessons


def test_a_wrapper_of_text_teaches_and_one_of_whole_numbers_does_not(make_repository):
    assert one_rule_in(make_repository, "x & 7", 1, 9) == []
    assert len(one_rule_in(make_repository, "x.lower()", "a", "A")) == 1


def test_generated_code_teaches_nothing(make_repository):
    header = "# Copyright\n\n# AUTO-GENERATED from a.proto\n# DO NOT EDIT MANUALLY\n"
    assert one_rule_in(make_repository, "x.lower()", "a", "A", header) == []


def test_a_docstring_that_speaks_of_generating_does_not_make_code_generated(make_repository):
    header = '"""Ids are generated on save. Do not modify them afterwards."""\n'
    assert len(one_rule_in(make_repository, "x.lower()", "a", "A", header)) == 1


def test_a_failing_test_with_undecodable_words_stops_nothing(make_repository):
    files = {"a.py": "def f(): ...", "test_a.py": "def test_a(): raise ValueError('\\udcff')\ndef test_b(): ..."}
    said = []
    Project(make_repository(files).root, said.append).learn(Options(python=sys.executable))
    assert "ValueError: \\udcff" in "\n".join(said)


def test_when_the_drills_are_done_it_goes_on_to_the_tests_that_it_had_no_time_for(make_repository, monkeypatch):
    monkeypatch.setattr("tacitly.practice.learn._SURVEY_SHARE", 1e-9)
    assert len(one_rule_in(make_repository, "x.lower()", "a", "A")) == 1


def test_each_kind_of_omission():
    source = "def f(self, é):\n    self.x = 'é'; bus.send(wrap(é), retry=self.retry)\n    return {'a': 1, 'b': 2}"
    found = {(one.kind, one.subject): one.applied_to(source) for one in omissions(parse_definition(source))}
    assert found["write", "x"] == source.replace("self.x = 'é'", "pass")
    assert found["call", "send"] == source.replace("bus.send(wrap(é), retry=self.retry)", "pass")
    assert found["wrapper", "wrap"] == source.replace("wrap(é)", "é")
    assert found["keyword", "send(retry=)"] == source.replace(", retry=self.retry", "")
    assert found["key", "a"] == source.replace("'a': 1, ", "")


def test_every_omission_from_real_code_parses():
    count = 0
    for path in sorted(Path(tacitly.__file__).parent.glob("[lp]*/*.py")):
        text = path.read_text()
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                source = "\n".join(text.split("\n")[node.lineno - 1 : node.end_lineno])
                for omission in omissions(parse_definition(source)):
                    count += parse_definition(omission.applied_to(source)).name == node.name
    assert count > 500


def test_an_invalidation_behind_a_helper_is_proved_and_the_function_s_job_is_not(make_repository):
    source = """
        class Memo:
            def __init__(self): self.known = {}
            def drop(self): self.known = {}

        class Table:
            def __init__(self):
                self._rows = []
                self._memo = Memo()

            def forget(self):
                self._memo.drop()

            def insert(self, row):
                if row is None:
                    raise ValueError
                self._rows.append(row)
                self.forget()

            def count(self):
                return self._memo.known.setdefault("count", len(self._rows))
    """
    tests = "from table import Table\n" + "".join(
        f"def test_{n}():\n    t = Table()\n    {'t.count(); ' * (n == 0)}t.insert(1)\n    assert t.count() == 1\n"
        for n in range(4)
    )
    project = Project(make_repository({"table.py": source, "test_table.py": tests}).root)
    [lesson] = project.learn(Options(python=sys.executable)).lessons
    assert lesson.content.startswith("`Table.insert` must also do `self.forget()`. `Table.count` reads `_memo`")
    assert (lesson.witness.watched, lesson.witness.expected, lesson.witness.actual) == (
        "table.py::Table.count",
        "1",
        "0",
    )
