import asyncio
import json
import sys

import pytest

from tacitly.graph import Graph
from tacitly.practice.attempts import extract_function
from tacitly.practice.masking import make_masked_copy
from tacitly.practice.studio import Studio
from tacitly.project.journal import Journal
from tacitly.project.settings import Settings
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.runtime.rewrite import parse_definition

TELLING = 'weight = table.lookup("zebra", rate) * 977'


@pytest.fixture
def masked(make_repository, tmp_path):
    def mask(files):
        repository = make_repository(files)
        graph = Graph.load(repository)

        async def run():
            async with Lab(Environment(repository, find_interpreter(repository, sys.executable))) as lab:
                studio = Studio(graph, Settings(), lab, Journal(repository), print, 1)
                probes = [Probe("tests/test_app.py::test_f")]
                make_masked_copy(studio, graph.function("app.py::f"), probes, tmp_path / "masked")

        asyncio.run(run())
        paths = (path for path in (tmp_path / "masked").rglob("*") if path.is_file())
        return {path.relative_to(tmp_path / "masked").as_posix(): path.read_text() for path in paths}

    return mask


def test_the_answer_leaks_nowhere(masked):
    files = masked(
        {
            "app.py": f'''
                # multiply by 977
                def f(table, rate):
                    # 977 comes first
                    """Weigh it."""
                    # 977 again
                    rate += 0
                    # 977 is the number of stripes
                    {TELLING}
                    return weight + table.offset
                    # 977 at last

                def unrelated(): return 1
            ''',
            "twin.py": 'async def g(t, r):\n    w = t.lookup("zebra", r) * 977\n    return w + t.offset\n',
            "notes.py": f"# {TELLING}\n# 977 is the number of stripes\n",
            "docs/guide.md": f"It computes `{TELLING}`.",
            "docs/tour.ipynb": json.dumps({"source": [TELLING]}),
            "tests/test_app.py": "def test_f(): assert 977",
            "__pycache__/app.cpython-311.pyc": "977",
            ".tacitly/lessons/a.toml": "977",
            ".gitignore": "private.txt",
            "private.txt": "977",
        }
    )
    assert sorted(files) == [
        ".gitignore",
        "app.py",
        "docs/guide.md",
        "docs/tour.ipynb",
        "notes.py",
        "twin.py",
    ]
    assert [path for path, text in files.items() if "977" in text] == []
    assert 'def f(table, rate):\n    """Weigh it."""\n    raise NotImplementedError\n' in files["app.py"]
    assert files["notes.py"] == "# [...]\n# [...]\n"
    assert "def unrelated(): return 1" in files["app.py"]


def test_short_lines_and_unparsed_copies_do_not_leak(masked):
    source = "def f(c):\n    c.a(977)\n    c.b = 977\n    return c.d(977)\n"
    quoting = {"notes.md": f"```\n{source}```\nreturn c", "old.py": f"{source}print 'x'", "app.py.orig": "977"}
    files = masked({"app.py": source, "fix.patch": source.replace("\n", "\n+"), **quoting})
    assert [path for path, text in files.items() if "977" in text] == []
    assert files["notes.md"].endswith("    [...]\n```\nreturn c")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b"def f(x): return 977", "def f(x): \n    raise NotImplementedError"),
        (b"def f(\r\n\tx,\r\n):\r\n\treturn 977\r\n", "def f(\n\tx,\n):\n\traise NotImplementedError\n"),
        (b"# coding: latin-1\ndef f():\n  '\xe9'\n  return 977", "# coding: utf-8\ndef f():\n  '\xe9'\n  raise NotImplementedError"),
        (b"def f():\n    @a(977)\n    def g(): pass\n    return g", "def f():\n    raise NotImplementedError"),
    ],
)  # fmt: skip
def test_any_layout_is_masked(masked, source, expected):
    assert masked({"app.py": source})["app.py"] == expected


@pytest.mark.parametrize(
    "code",
    [
        "```python\nimport math\ndef f(self): return math.e\n```",
        "    @property\n    def f(self):\n        import math\n        return math.e",
        "import math\nclass C:\n    def f(self): return math.e",
    ],
)
def test_an_attempt_is_taken_as_models_write_it(code):
    body = extract_function(code, parse_definition("def f(self): pass")).body
    assert [type(statement).__name__ for statement in body] == ["Import", "Return"]


@pytest.mark.parametrize("code", ["def g(self): pass", "def f(other): pass", "async def f(self): pass"])
def test_an_attempt_keeps_the_signature(code):
    with pytest.raises(ValueError, match=r"define|signature"):
        extract_function(code, parse_definition("def f(self): pass"))
