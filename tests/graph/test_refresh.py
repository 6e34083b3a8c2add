import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tacitly.graph import Edge, Graph
from tacitly.project.repository import Repository

MODULES = ["a", "b", "c", "d"]
STATEMENTS = [
    "return {F}(x)",
    "return {C}()",
    "return x",
    "x = {F}({C}())",
    "x = {C}(x)",
    "x.{m}({F})",
    "x = x.{m}(x)",
    "x()",
    "x.held = {C}()",
    "x = x.held",
    "{module}.SHARED.append(x)",
    "for x in {module}.SHARED: x.{m}(x)",
    "x['key'] = x.get('key')",
]


def random_definition(rng):
    def name(options):
        return f"{rng.choice(MODULES)}.{rng.choice(options)}"

    def body(indent):
        parts = [rng.choice(STATEMENTS) for _ in range(rng.randint(1, 4))]
        return "".join(
            indent + part.format(F=name("fg"), C=name("KL"), m=rng.choice("mn"), module=rng.choice(MODULES)) + "\n"
            for part in parts
        )

    kind = rng.random()
    if kind < 0.1:
        return f"from {rng.choice(MODULES)} import {rng.choice('fgKL*')}\n"
    if kind < 0.55:
        return f"def {rng.choice('ffggK')}(x):\n{body('    ')}"
    methods = [
        f"    def {m}(self, x):\n        self.held = x\n{body(' ' * 8)}" for m in rng.sample(["m", "n", "__init__"], 2)
    ]
    return f"class {rng.choice('KKLLf')}({rng.choice(['', name('KL')])}):\n{''.join(methods)}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("TACITLY_GRAPH_SEEDS", 6))))
def test_a_refreshed_graph_equals_a_cold_one(make_repository, tmp_path, seed):
    rng = random.Random(seed)
    modules = {module: [random_definition(rng) for _ in range(6)] for module in MODULES}
    repository = make_repository({"keep.txt": ""})
    for step in range(8):
        for module in rng.sample(MODULES, rng.randint(1, 2)) if step else MODULES:
            definitions, path = modules[module], repository.root / f"{module}.py"
            place = rng.randrange(len(definitions))
            definitions[place : place + rng.randint(0, 1)] = [random_definition(rng)]
            ending = "def broken(:" if rng.random() < 0.05 else ""
            path.write_text("import a, b, c, d\nSHARED = []\n" + "".join(definitions) + ending)
            if rng.random() < 0.1:
                path.unlink()
        copy = shutil.copytree(repository.root, tmp_path / str(step), ignore=shutil.ignore_patterns(".*"))
        refreshed, cold = Graph.load(repository), Graph.load(Repository(copy))
        assert (refreshed.functions(), refreshed.problems) == (cold.functions(), cold.problems)
        assert refreshed.edges() == cold.edges()
    edges = refreshed.edges()
    for function in refreshed.functions():
        assert refreshed.outgoing(function.id) == [edge for edge in edges if edge.source == function.id]
        assert refreshed.incoming(function.id) == [edge for edge in edges if edge.target == function.id]


def test_an_edit_that_keeps_size_and_time_is_seen(make_repository):
    repository = make_repository({"app.py": "def f(): ..."})
    path = repository.root / "app.py"
    os.utime(path, (1, 1))
    Graph.load(repository)
    path.write_text("def g(): ...")
    os.utime(path, (1, 1))
    assert [f.name for f in Graph.load(repository).functions()] == ["g"]


def test_a_traced_call_lasts_until_either_end_changes(load):
    code = "def f(x): g(); x()\ndef g(): return 1\ndef h(): return 2\n"
    load(code).record_trace([("app.py::f", "app.py::g"), ("app.py::f", "app.py::h"), ("app.py::f", "gone")])
    static, traced = (edge for edge in load(f"# moved\n{code}").edges() if edge.kind == "call")
    assert static == Edge("app.py::f", "app.py::g", "call", "static", "", (2,), ())
    assert traced == Edge("app.py::f", "app.py::h", "call", "traced", "", (), ())
    assert [edge.origin for edge in load(code.replace("2", "3")).edges() if edge.kind == "call"] == ["static"]


def test_processes_build_at_once_and_a_ready_graph_loads_no_analyser(make_repository):
    files = {f"m{number}.py": "import m0\ndef f(): m0.f()" for number in range(130)}
    root = make_repository(files).root
    script = (
        "import sys; from tacitly.graph import Graph; from tacitly.project.repository import Repository\n"
        "print(len(Graph.load(Repository('.')).edges()), 'tacitly.graph.indexer' in sys.modules)"
    )

    def run(_):
        return subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip()

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(run, range(3))) == ["129 False", "129 False", "129 True"]


def test_a_graph_can_be_used_from_another_thread(load):
    graph = load("def f(): return 1")
    with ThreadPoolExecutor() as pool:
        assert pool.submit(graph.functions).result() == graph.functions()


def test_a_graph_built_on_several_cores_equals_one_built_on_one_and_can_be_repaired(make_repository, monkeypatch):
    rng = random.Random(0)
    header = "import a, b, c, d\nSHARED = []\n"
    names = [*MODULES, *(f"m{number}" for number in range(180))]
    files = {f"{name}.py": header + "".join(random_definition(rng) for _ in range(3)) for name in names}
    for edit in ({}, {"a.py": header + "".join(random_definition(rng) for _ in range(6))}):
        graphs = []
        for cores in (1, 3):
            monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: range(cores), raising=False)
            graphs.append(Graph.load(make_repository(edit or files, name=f"on{cores}")))
        assert len(graphs[0].edges()) > 500
        assert graphs[0].edges() == graphs[1].edges()
