from tacitly.graph import Graph
from tacitly.practice.selection import Candidates


def function(name, statements, calls=()):
    body = [f"{callee}()" for callee in calls] + ["x = 1"] * (statements - len(calls))
    return f"def {name}():\n" + "".join(f"    {line}\n" for line in body)


def test_each_strategy_gets_its_turn_and_unpracticable_functions_get_none(make_repository):
    source = [
        function("hub", 3),
        function("left", 3, ["hub"]),
        function("right", 3, ["hub"]),
        function("driver", 3, ["left", "right"]),
        function("lengthy", 40),
        function("endless", 200),
        function("done", 50),
        function("caller", 3, ["stub"]),
        "def stub():\n    raise NotImplementedError\n",
    ]
    graph = Graph.load(make_repository({"app.py": "\n".join(source)}))
    candidates = Candidates(graph, list(graph.functions()), {"app.py::done"})
    chosen = [one for one in candidates.connected if one.name == "left"]

    assert [(one.name, reason) for one, reason in candidates.in_turn(chosen)] == [
        ("left", "business logic"),
        ("lengthy", "long"),
        ("caller", "beside a stub"),
        ("hub", "high in-degree"),
        ("driver", "high out-degree"),
    ]
