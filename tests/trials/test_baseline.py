"""Real trials: each case runs an original and an attempt in the sandbox and compares them."""

import asyncio
import os
import sys
import textwrap

import pytest

from tacitly.graph import Graph
from tacitly.trials.baseline import Baseline
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe

PYTHONS = [sys.executable, *filter(None, os.environ.get("TACITLY_TEST_PYTHONS", "").split(os.pathsep))]
HEADER = """
import datetime, os, random, time, traceback, uuid, warnings
REGISTRY = {}
class Box:
    made = []
    def __init__(self): self.items = []
    def name(self): return "box"
"""
# name: original, attempt, probe, and where they first differ (None for nowhere)
CASES = {
    "value": ("def f(): return [1, 2]", "def f(): return [1, 3]", "f()", "call 1 returns[1]"),
    "truth": ("def f(): return True", "def f(): return 1", "f()", "call 1 returns"),
    "close": ("def f(): return 0.3", "def f(): return 0.1 + 0.2", "f()", None),
    "far": ("def f(): return 0.3", "def f(): return 0.3001", "f()", "call 1 returns"),
    "nan": ("def f(): return float('nan')", "def f(): return -float('nan')", "f()", None),
    "error": ("def f(): raise KeyError", "def f(): raise IndexError", "try: f()\nexcept LookupError: pass", "call 1 raises"),
    "argument": ("def f(x): x.append(1)", "def f(x): x + [1]", "f([])", "call 1 leaves x[0]"),
    "own keywords": ("def f(**given): given['a'] = 1", "def f(**given): pass", "f()", None),
    "keyword": ("def f(**given): given['a'].append(1)", "def f(**given): pass", "f(a=[])", "call 1 leaves given['a'][0]"),
    "global": ("def f(): REGISTRY['a'] = 1", "def f(): pass", "f()", "shared app.REGISTRY['a']"),
    "class": ("def f(): Box.made.append(1)", "def f(): pass", "f()", "shared app.Box.made"),
    "environment": ("def f(): os.environ['A'] = '1'", "def f(): pass", "f()", "shared os.environ['A']"),
    "collaborator": (
        "def f(bus): bus.send(1, retry=True)",
        "def f(bus): bus.send(1)",
        "from unittest.mock import Mock\nf(Mock())",
        "call 1 leaves bus received call 1['retry']",
    ),
    "output": ("def f(): print('a')", "def f(): print('b')", "f()", "stdout"),
    "traceback": (
        "def f():\n    try: int('secret')\n    except ValueError: traceback.print_exc(); warnings.warn('w')",
        "def f():\n    text = 'secret'\n    try: int(text)\n    except ValueError: traceback.print_exc(); warnings.warn('w')",
        "f()",
        None,
    ),
    "file": ("def f(): os.mkdir('out')", "def f(): pass", "f()", "call 1 writes <home>/tmp/probe/out"),
    "yields": ("def f(): yield 1; yield 2", "def f(): yield 1; yield 3", "f()", "call 1 yields[1]"),
    "delegates": ("def f(): yield 1; yield 2", "def f(): yield from (1, 2)", "f()", None),
    "async": ("async def f(): return 1", "async def f(): return 2", "await f()", "call 1 returns"),
    "async yields": ("async def f(): yield 1", "async def f(): yield 2", "f()", "call 1 yields[0]"),
    "recursion": ("def f(n): return n and n + f(n - 1)", "def f(n): return sum(range(n + 1))", "f(4)", None),
    "clock": (
        "def f(): return time.time(), datetime.datetime.now(), uuid.uuid4(), random.random(), object()",
        "def f(): time.time(); return time.time(), datetime.datetime.now(), uuid.uuid4(), random.random(), object()",
        "f()",
        None,
    ),
    "cycle": ("def f(): b = Box(); b.all = {b}; return b", "def f(): b = Box(); b.all = {b}; return b", "f()", None),
    "reload": ("def f(): return 1", "def f(): return 2", "import app, importlib\nimportlib.reload(app).f()", "call 1 returns"),
    "self": ("class B(Box):\n    def f(self): self.items.append(1)", "def f(self): pass", "B().f()", "call 1 leaves self.items[0]"),
    "gains super": ("class B(Box):\n    def f(self): return 'box'", "def f(self): return super().name()", "B().f()", None),
    "loses super": ("class B(Box):\n    def f(self): return super().name()", "def f(self): return 'box'", "B().f()", None),
    "closure": ("def make(n):\n    def f(): return n\n    return f\ng = make(1)", "def f(): return 2", "g()", "call 1 returns"),
    "decorated": ("import functools\n@functools.lru_cache\ndef f(): return 1", "def f(): return 2", "f()", "call 1 returns"),
}  # fmt: skip
NUMERIC = {
    "array": ("def f(): return np.ones((2, 2))", "def f(): return np.ones((2, 2)) + 1e-9", None),
    "shape": ("def f(): return np.ones((2, 2))", "def f(): return np.ones(4)", "call 1 returns.shape"),
    "tail": ("def f(): return np.ones(30000)", "def f(): a = np.ones(30000); a[-1] = 2; return a", "call 1 returns later sums[199]"),
    "frame": ("def f(): return pd.DataFrame({'a': [1.0]})", "def f(): return pd.DataFrame({'a': [1.0 + 1e-9]})", None),
    "cell": ("def f(): return pd.DataFrame({'a': [1.0]})", "def f(): return pd.DataFrame({'a': [2.0]})", "call 1 returns['a'] values[0]"),
}  # fmt: skip


def in_lab(repository, job, python=sys.executable, seconds=30, **limits):
    async def run():
        async with Lab(Environment(repository, find_interpreter(repository, python), **limits), seconds) as lab:

            async def record(path, *probes):
                [function] = [f for f in graph.in_file(path) if f.name == "f"]
                return await Baseline.record(lab, path, function.line, probes)

            return await job(record)

    graph = Graph.load(repository)
    return asyncio.run(run())


def first_differences(make_repository, cases, header, python):
    files = {f"case{n}/app{n}.py": header + case[0] for n, case in enumerate(cases.values())}
    repository = make_repository({path.partition("/")[2]: text for path, text in files.items()})

    async def job(record):
        found = {}
        for n, (name, (_, attempt, probe, _)) in enumerate(cases.items()):
            code = f"from app import *\n{probe}".replace("app", f"app{n}").replace(f"app{n}end", "append")
            baseline = await record(f"app{n}.py", Probe(name, code))
            assert baseline.fault(0) is None, name
            discrepancies = await baseline.trial(attempt)
            found[name] = discrepancies[0].differences[0].place.replace(f"app{n}", "app") if discrepancies else None
        return found

    return in_lab(repository, job, python)


@pytest.mark.parametrize("python", PYTHONS)
def test_every_kind_of_behaviour_is_compared(make_repository, python):
    assert first_differences(make_repository, CASES, HEADER, python) == {n: case[3] for n, case in CASES.items()}


def test_arrays_and_frames_compare_with_tolerance(make_repository):
    cases = {name: (original, attempt, "f()", place) for name, (original, attempt, place) in NUMERIC.items()}
    found = first_differences(make_repository, cases, "import numpy as np, pandas as pd\n", sys.executable)
    assert found == {name: case[2] for name, case in NUMERIC.items()}


def test_a_runaway_attempt_is_a_discrepancy_and_the_next_trial_works(make_repository):
    repository = make_repository({"app.py": "def f(): return 1", "data.txt": "kept"})
    attempts = [
        "def f():\n    while True: pass",
        "def f():\n    hoard = []\n    while True: hoard.append(bytearray(50_000_000))",
        "def f(): import os; os._exit(3)",
        "def f(): import os, signal; os.kill(os.getppid(), signal.SIGKILL)",
        "def f(): import os; os.remove(__file__); os.remove(__file__[:-6] + 'data.txt'); return 2",
        "def f(): nonlocal missing",
        "def f(): return len(open(__file__[:-6] + 'data.txt').read()) - 3",
    ]

    async def job(record):
        baseline = await record("app.py", Probe("p", "import app\napp.f()"))
        return [[found.ending.partition(":")[0] for found in await baseline.trial(one)] for one in attempts]

    endings = in_lab(repository, job, seconds=1.5, memory_mb=400)
    assert endings[1] in (["fails with MemoryError"], ["crashes"])
    assert endings[:1] + endings[2:] == [
        ["hangs"],
        ["crashes"],
        ["crashes"],
        ["passes"],
        ["cannot be loaded"],
        [],
    ]
    assert (repository.root / "data.txt").read_text() == "kept"


def test_probes_that_cannot_judge_are_named(make_repository):
    repository = make_repository({"app.py": "import os\ndef f(varies=False): return varies and os.getpid()"})
    codes = ["app.f()", "app.f(broken_fixture)", "app", "app.f(True)"]

    async def job(record):
        baseline = await record("app.py", *(Probe(code, f"import app\n{code}") for code in codes))
        return [baseline.fault(index) for index in range(len(codes))]

    assert in_lab(repository, job) == [
        None,
        "it fails with NameError: name 'broken_fixture' is not defined",
        "it never runs the function",
        "it does not repeat: call 1 returns varies",
    ]


def test_unchanged_code_is_not_different_for_time_paths_or_ids(make_repository):
    source = textwrap.dedent("""\
        def f(folder):
            (folder / "log").write_text("x")
            return {"at": time.time(), "second": int(time.time()), "pid": os.getpid(), "in": str(folder), "n": 1}""")
    repository = make_repository(
        {
            "src/pkg/__init__.py": f"import os, time\n{source}",
            "tests/test_it.py": "def test_it(tmp_path):\n    import pkg\n    assert pkg.f(tmp_path)",
            "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--plugin-that-is-missing"',
        }
    )

    async def job(record):
        baseline = await record("src/pkg/__init__.py", Probe("tests/test_it.py::test_it"))
        await asyncio.sleep(1.1)
        same = [await baseline.trial(source) for _ in range(3)]
        return same, await baseline.trial(source.replace('"n": 1', '"n": 2'))

    same, [changed] = in_lab(repository, job)
    assert same == [[], [], []]
    assert [str(difference) for difference in changed.differences] == ["call 1 returns['n']: expected 1, got 2"]
