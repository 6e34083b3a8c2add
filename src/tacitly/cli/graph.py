"""`graph` and `index`."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, python_option, say, show
from tacitly.practice.options import Options

if TYPE_CHECKING:
    from tacitly.graph import Edge, Function, Graph

_SHOWN_TESTS = 3
_VERBS = {
    ("call", True): "calls",
    ("call", False): "called by",
    ("data", True): "reads from",
    ("data", False): "read by",
}


@click.command()
@click.argument("name", metavar="[ID]", required=False, shell_complete=completion.function_ids)
@json_option
def graph(name: str | None, as_json: bool) -> None:
    """Show the dependency graph, or one function's neighbours."""
    from tacitly.delivery.targets import find_function

    loaded = _load()
    if name is None:
        functions, edges = loaded.functions(), loaded.edges()
        show(
            as_json,
            _data(functions, edges),
            lambda: "\n".join([*(f.id for f in functions), _counts(loaded, edges)]),
        )
        return
    centre = find_function(loaded, name).id
    edges = [*loaded.outgoing(centre), *loaded.incoming(centre)]
    names = dict.fromkeys([centre, *(end for edge in edges for end in (edge.source, edge.target))])
    functions = [function for name in names if (function := loaded.function(name))]
    tests = loaded.tests_reaching(centre)
    show(as_json, _data(functions, edges) | {"tests": tests}, lambda: _neighbours(functions, edges, tests))


@click.command()
@click.option("--trace", is_flag=True, help="Also run the tests, and add the calls that really happen.")
@python_option
@click.option("--no-sandbox", is_flag=True, help="Run the tests unconfined.")
@json_option
def index(trace: bool, python: str | None, no_sandbox: bool, as_json: bool) -> None:
    """Build or refresh the graph. Other commands do this by themselves, but never trace."""
    loaded = _load()
    count = loaded.count()
    data = {"functions": count, "problems": [{"path": path, "problem": problem} for path, problem in loaded.problems]}
    if not trace:
        show(as_json, data, lambda: f"Indexed {count} functions.")
        return
    say("Running the tests.")
    traced = project().trace(Options(python=python, sandbox=not no_sandbox))
    for path, problem in traced.problems.items():
        say(f"Not collected: {path}: {problem}")
    data["trace"] = {"tests": traced.collected, "passed": traced.passed, "calls": len(traced.calls)}
    outcome = f"Traced {len(traced.calls)} calls in {traced.collected} tests, of which {traced.passed} passed."
    show(as_json, data, lambda: f"Indexed {count} functions. {outcome}")
    if not traced.calls:
        say("No call was seen. `tacitly doctor` checks the interpreter and the tests.")
        sys.exit(1)


def _load() -> "Graph":
    loaded = project().graph()
    for path, problem in loaded.problems:
        say(f"Not indexed: {path}: {problem}")
    return loaded


def _data(functions: list[Any], edges: list["Edge"]) -> dict[str, Any]:
    rows = [{"from": e.source, "to": e.target, "kind": e.kind, "origin": e.origin, "via": e.via} for e in edges]
    return {"functions": functions, "edges": rows}


def _counts(loaded: "Graph", edges: list["Edge"]) -> str:
    kinds = sorted(Counter(edge.kind for edge in edges).items())
    return f"{len(loaded.functions())} functions; edges: {', '.join(f'{n} {kind}' for kind, n in kinds) or 'none'}."


def _neighbours(functions: list["Function"], edges: list["Edge"], tests: list[str]) -> str:
    """The first function is the centre. Hundreds of tests may use it, so only a few are named."""
    centre, test_ids = functions[0].id, {function.id for function in functions[1:] if function.is_test}
    from_tests = [_line(edge, centre) for edge in edges if edge.source in test_ids]
    lines = sorted([_line(edge, centre) for edge in edges if edge.source not in test_ids] + from_tests[:_SHOWN_TESTS])
    if len(from_tests) > _SHOWN_TESTS:
        lines.append(f"  and {len(from_tests) - _SHOWN_TESTS} more edges from tests, which --json lists")
    if tests:
        lines.append(f"  {'reached by':10}  {len(tests)} of the tests, such as {tests[0]}")
    return "\n".join([centre, *lines])


def _line(edge: "Edge", centre: str) -> str:
    leaves = edge.source == centre
    other = edge.target if leaves else edge.source
    return f"  {_VERBS.get((edge.kind, leaves), edge.kind):10}  {other}" + f"  ({edge.via})" * bool(edge.via)


COMMANDS = [graph, index]
