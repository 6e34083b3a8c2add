import sys

import pytest
from loopback import Answer, Loopback, Reply, in_turn

from tacitly import Options, Project
from tacitly.agent.working_copy import excerpt

FILES = {
    "sums.py": "def double(x):\n    return (\n        x * 2\n    )\n\ndef untested():\n    return 1\n\ndef wrong():\n    return 'no'\n",
    "tests/test_sums.py": """
        import pytest
        from sums import double, wrong
        def test_double(): assert double(2) == 4
        def test_wrong(): assert wrong() == 'yes'
        def test_skipped(): pytest.skip()
    """,
}


@pytest.mark.parametrize(
    ("old", "new", "test", "passed"),
    [
        ("x * 2", "x + x", None, True),
        ("x * 2", "x * 3", None, False),
        ("'no'", "'yes'", None, True),
        ("'no'", "'maybe'", None, None),
        ("return 1", "return 2", None, None),
        ("return 1", "return (", None, False),
        ("return 1", "return 2", "python -c 'import sums; assert sums.untested() == 3'", False),
        ("return 1", "return 2", "no-such-program", None),
    ],
)
def test_passed_comes_from_the_tests_that_run_the_change(make_repository, old, new, test, passed):
    steps = in_turn(Reply(calls=[("edit", {"path": "sums.py", "old": old, "new": new})]), Answer({"summary": "Done."}))
    with Loopback(steps) as server:
        options = Options(model="openai:any", base_url=server.openai_url, python=sys.executable, test=test)
        solved = Project(make_repository(FILES).root).solve("Change it", options)
    assert (solved.finished, solved.passed) == (True, passed)


@pytest.mark.parametrize(("new", "test", "passed"), [("x * 3", None, False), ("x + x", 'test "$MODE" = on', True)])
def test_the_settings_variables_reach_the_tests_and_commands(make_repository, new, test, passed):
    needy = {"conftest.py": "import os\nos.environ['MODE']\n", ".tacitly/config.toml": '[variables]\nMODE = "on"\n'}
    edit = Reply(calls=[("edit", {"path": "sums.py", "old": "x * 2", "new": new})])
    with Loopback(in_turn(edit, Answer({"summary": "Done."}))) as server:
        options = Options(model="openai:any", base_url=server.openai_url, python=sys.executable, test=test)
        assert Project(make_repository({**FILES, **needy}).root).solve("Change it", options).passed is passed


def test_a_cases_code_is_the_change_with_what_it_needs():
    source = b"import os\nimport re\nA = re; A = A.I\nB = 2\n@id\ndef f():\n    return A\ndef g(): pass\n"
    assert excerpt(source, {7}) == "import re\nA = re; A = A.I\n@id\ndef f():\n    return A"
