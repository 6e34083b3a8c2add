"""Compares a repository's static call edges with the calls that really happen while its tests run.

Only calls between product functions count. Lambdas and comprehensions count as their enclosing function, and
recursion is left out. Precision counts the edges whose caller ran, so an untested branch counts against it.
"""

import argparse
import sys
from pathlib import Path

from tacitly import Options, Project
from tacitly.graph.units import is_in_test

Call = tuple[str, str]


def record(project: Project, options: Options, recording: Path) -> None:
    """A row with no caller shows that a function ran."""
    trace = project.trace(options)
    calls = {call for call in trace.calls if not any(map(is_in_test, call))}
    entries = {("", function) for functions in trace.reached.values() for function in functions}
    recording.write_text("".join(f"{a}\t{b}\n" for a, b in [("caller", "callee"), *sorted(calls | entries)]))


def real_calls(recording: Path) -> tuple[set[Call], set[str]]:
    """The calls that happened, and the functions that ran."""
    rows = [line.split("\t") for line in recording.read_text().splitlines()[1:]]
    return {(row[0], row[1]) for row in rows if row[0]}, {function for row in rows for function in row[:2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("recording", type=Path, help="a .tsv of caller and callee ids; made if missing")
    parser.add_argument("--python", help="the interpreter that runs the tests")
    parser.add_argument("--trace", action="store_true", help="also trace now, and give the recall with those edges")
    parser.add_argument("--list", action="store_true", help="print the missed and the unconfirmed calls")
    arguments = parser.parse_args()
    project, options = Project(arguments.repository), Options(python=arguments.python)
    if not arguments.recording.exists():
        record(project, options, arguments.recording)
    elif arguments.trace:
        project.trace(options)
    real, ran = real_calls(arguments.recording)
    origins = {(edge.source, edge.target): edge.origin for edge in project.graph().edges() if edge.kind == "call"}
    found = {call for call, origin in origins.items() if origin == "static" and call[0] in ran}
    if not (real and found):
        sys.exit("No calls to compare. Did the tests run the code in this folder?")
    if arguments.list:
        missed = real - origins.keys() if arguments.trace else real - found
        for label, calls in (("missed", missed), ("unconfirmed", found - real)):
            for source, target in sorted(calls):
                print(label, source, target)
    both = len(real & found)
    print(f"{len(real)} real calls, recall {both / len(real):.1%}, precision {both / len(found):.1%}")
    if arguments.trace:
        print(f"with traced edges, recall {len(real & origins.keys()) / len(real):.1%}")


if __name__ == "__main__":
    main()
