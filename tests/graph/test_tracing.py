import sys

from tacitly import Options, Project

APP = """
    import threading

    def dispatch(name):
        return globals()[name]()

    def hidden():
        return [leaf() for _ in "a"]

    def leaf():
        return 1

    def in_thread(name):
        thread = threading.Thread(target=lambda: dispatch(name))
        thread.start()
        thread.join()

    def threaded():
        return 2
"""
TESTS = """
    import os, pytest, app

    @pytest.mark.parametrize("number", range(3))
    def test_crashes(number):
        os._exit(1)

    def test_fails():
        assert app.dispatch("hidden") == []

    class Shared:
        def test_thread(self):
            app.in_thread("threaded")

    class TestInherited(Shared): ...
"""


def traced_calls(graph):
    return {(edge.source, edge.target) for edge in graph.edges() if edge.origin == "traced"}


def test_a_trace_adds_dynamic_calls_and_reach_until_the_code_changes(make_repository):
    project = Project(make_repository({"app.py": APP, "test_app.py": TESTS}).root)
    trace = project.trace(Options(python=sys.executable))
    assert (trace.collected, trace.passed) == (5, 1)
    graph = project.graph()
    assert traced_calls(graph) == {("app.py::dispatch", "app.py::hidden"), ("app.py::dispatch", "app.py::threaded")}
    assert graph.tests_reaching("app.py::leaf") == ["test_app.py::test_fails"]
    assert graph.tests_reaching("app.py::dispatch") == ["test_app.py::Shared.test_thread", "test_app.py::test_fails"]
    assert [edge.source for edge in graph.incoming("app.py::leaf") if edge.kind == "call"] == ["app.py::hidden"]

    make_repository({"app.py": APP.replace("return 2", "return 3"), "test_app.py": TESTS.replace("[]", "[1]")})
    graph = project.graph()
    assert traced_calls(graph) == {("app.py::dispatch", "app.py::hidden")}
    assert graph.tests_reaching("app.py::threaded") == []
    assert graph.tests_reaching("app.py::dispatch") == ["test_app.py::Shared.test_thread"]


def test_the_command_traces_and_many_tests_take_a_few_lines(make_repository, cli):
    tests = "import app\n" + "".join(f"def test_{n:02}(): vars(app)['f']()\n" for n in range(20))
    repository = make_repository({"app.py": "def f(): return 1", "test_app.py": tests})
    assert cli(repository, "index", "--trace", "--json").data["trace"] == {"tests": 20, "passed": 20, "calls": 20}
    assert cli(repository, "graph", "f").stdout.splitlines() == [
        "app.py::f",
        *(f"  called by   test_app.py::test_0{n}" for n in range(3)),
        "  and 17 more edges from tests, which --json lists",
        "  reached by  20 of the tests, such as test_app.py::test_00",
    ]
    data = cli(repository, "graph", "f", "--json").data
    assert [edge["origin"] for edge in data["edges"]] == ["traced"] * 20
    assert len(data["tests"]) == 20


def test_a_trace_that_sees_nothing_is_a_negative_result(make_repository, cli):
    repository = make_repository({"app.py": "def f(): return 1", "test_app.py": "import absent"})
    assert "No module named 'absent'" in cli(repository, "index", "--trace", code=1).stderr
