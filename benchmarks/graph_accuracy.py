"""Compares a repository's static call edges with the calls that really happen while its tests run.

Only calls between product functions count. Lambdas and comprehensions count as their enclosing function, and
recursion is left out. Precision counts the edges whose caller ran, so an untested branch counts against it.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tacitly.graph import Function, Graph
from tacitly.project.repository import Repository

Call = tuple[str, str]


def record(repository: Repository, python: str, output: Path, pytest_arguments: list[str]) -> None:
    recorder = Path(__file__).resolve().with_name("graph_recorder.py")
    command = [python, str(recorder), str(output.resolve()), *pytest_arguments]
    subprocess.run(command, cwd=repository.root, stdout=sys.stderr, check=True)


def real_calls(graph: Graph, recording: Path) -> tuple[set[Call], set[str]]:
    """The calls that happened, and the functions that ran."""
    if recording.suffix == ".tsv":
        rows = [line.split("\t") for line in recording.read_text().splitlines()[1:]]
        return {(row[0], row[1]) for row in rows}, {function for row in rows for function in row[:2]}
    by_path: dict[str, list[Function]] = {}
    for function in graph.functions():
        if not function.is_test:
            by_path.setdefault(function.path, []).append(function)

    def around(path: str, line: int, _name: str) -> str | None:
        enclosing = [f.id for f in by_path.get(path, []) if f.first_line <= line <= f.end_line]
        return enclosing[-1] if enclosing else None

    calls, ran = set(), set()
    for caller, callee in json.loads(recording.read_text()):
        source, target = caller and around(*caller), around(*callee)
        if target:
            ran.add(target)
            if source and source != target:
                calls.add((source, target))
    return calls, ran


def compare(graph: Graph, recording: Path) -> tuple[set[Call], set[Call]]:
    """The real calls, and the static edges whose caller ran."""
    real, ran = real_calls(graph, recording)
    static = [edge for edge in graph.edges() if edge.kind == "call" and edge.origin == "static"]
    return real, {(edge.source, edge.target) for edge in static if edge.source in ran}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("recording", type=Path, help="made if missing; or a .tsv of caller and callee ids")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that runs the tests")
    parser.add_argument("--list", action="store_true", help="print the missed and the unconfirmed calls")
    options, pytest_arguments = parser.parse_known_args()
    repository = Repository(options.repository)
    if not options.recording.exists():
        record(repository, options.python, options.recording, pytest_arguments)
    real, found = compare(Graph.load(repository), options.recording)
    if not (real and found):
        sys.exit("No calls to compare. Did the tests run the code in this folder?")
    if options.list:
        for label, calls in (("missed", real - found), ("unconfirmed", found - real)):
            for source, target in sorted(calls):
                print(label, source, target)
    both = len(real & found)
    print(f"{len(real)} real calls, recall {both / len(real):.1%}, precision {both / len(found):.1%}")


if __name__ == "__main__":
    main()
