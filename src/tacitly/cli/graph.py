"""`graph` and `index`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from tacitly.cli.shared import json_option, project, say, show

if TYPE_CHECKING:
    from tacitly.graph import Edge, Graph

_VERBS = {
    ("call", True): "calls",
    ("call", False): "called by",
    ("data", True): "reads from",
    ("data", False): "read by",
}


@click.command()
@click.argument("name", metavar="[ID]", required=False)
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
    data = _data(list(map(loaded.function, names)), edges)
    show(as_json, data, lambda: "\n".join([centre, *sorted(_line(edge, centre) for edge in edges)]))


@click.command()
@json_option
def index(as_json: bool) -> None:
    """Build or refresh the graph. Other commands do this by themselves."""
    loaded = _load()
    count = len(loaded.functions())
    problems = [{"path": path, "problem": problem} for path, problem in loaded.problems]
    show(as_json, {"functions": count, "problems": problems}, lambda: f"Indexed {count} functions.")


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


def _line(edge: "Edge", centre: str) -> str:
    leaves = edge.source == centre
    other = edge.target if leaves else edge.source
    return f"  {_VERBS.get((edge.kind, leaves), edge.kind):10}  {other}" + f"  ({edge.via})" * bool(edge.via)
