"""`library` and `cases`: bringing in knowledge from outside."""

import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, python_option, say, show
from tacitly.practice.options import Options

if TYPE_CHECKING:
    from tacitly.api.cases import Admitted
    from tacitly.api.library import Shown
    from tacitly.library.cases.case import Case
    from tacitly.library.entries import Source

F = TypeVar("F", bound=Callable[..., Any])
_SHOWN = 10
_SHOWN_PROBLEMS = 3
_INCOMING = {
    "contains": "in",
    "inherits": "inherited by",
    "returns": "returned by",
    "example-uses": "in examples of",
    "multiplexes": "multiplexed by",
    "alias": "also called",
}
_keep_option = click.option("--keep", type=float, metavar="SHARE", help="Store only the best share, such as 0.3.")


def _running_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--no-sandbox", is_flag=True, help="Import packages and run cases unconfined."),
        python_option,
    ):
        command = option(command)
    return command


@click.group()
def library() -> None:
    """Bring in packages, docs and signal catalogues."""


@library.command("add")
@click.argument("names", nargs=-1, metavar="[SOURCE]...", shell_complete=completion.files)
@click.option("--no-embed", is_flag=True, help="Stop once the sources can be searched by their words.")
@_running_options
def add_sources(names: tuple[str, ...], no_embed: bool, python: str | None, no_sandbox: bool, as_json: bool) -> None:
    """Read installed packages, source folders, docs (.md, .rst) and catalogues (.dbc, VSS .json, .csv).

    With no SOURCE, read the project's direct dependencies.
    """
    added = project().library.add(names, Options(python=python, sandbox=not no_sandbox), embed=not no_embed)
    for reason in added.skipped:
        say(f"Skipped: {reason}")
    show(as_json, added, lambda: "\n".join(map(_source, added.sources)))


@library.command("list")
@json_option
def list_sources(as_json: bool) -> None:
    """List the sources, after reading again those that have changed."""
    held = project().library
    held.refresh()
    sources = held.sources()
    empty = "The library is empty. Fill it with `tacitly library add`."
    show(as_json, {"sources": sources}, lambda: "\n".join(map(_source, sources)) or empty)


@library.command("show")
@click.argument("name", metavar="ID")
@json_option
def show_entry(name: str, as_json: bool) -> None:
    """Show an entry, its relations and the functions that use it."""
    shown = project().library.show(name)
    show(as_json, shown, lambda: _entry(shown))


@library.command("remove")
@click.argument("names", nargs=-1, required=True, metavar="SOURCE...")
@json_option
def remove_sources(names: tuple[str, ...], as_json: bool) -> None:
    """Forget sources. Cases stay."""
    sources = project().library.remove(names)
    show(as_json, {"sources": sources}, lambda: f"Removed {', '.join(source.name for source in sources)}.")


@click.group()
def cases() -> None:
    """Keep worked examples that were seen to run."""


@cases.command("add")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", shell_complete=completion.files)
@click.option("--select", is_flag=True, help="Store only enough to cover the packages and clusters.")
@_keep_option
@_running_options
def add_cases(files: tuple[str, ...], python: str | None, no_sandbox: bool, as_json: bool, **choices: Any) -> None:
    """Run the cases in JSON Lines, scripts, notebooks or folders of them, and store those that pass."""
    _report(as_json, project().library.cases.add(files, Options(python=python, sandbox=not no_sandbox), **choices))


@cases.command()
@click.argument("names", nargs=-1, metavar="[SOURCE]...")
@click.option("--all", "everything", is_flag=True, help="Store all that run, not a selection.")
@_keep_option
@_running_options
def harvest(
    names: tuple[str, ...], everything: bool, keep: float | None, python: str | None, no_sandbox: bool, as_json: bool
) -> None:
    """Run the examples in the library's docstrings and docs, and store a selection."""
    options = Options(python=python, sandbox=not no_sandbox)
    _report(as_json, project().library.cases.harvest(names, options, not everything, keep))


@cases.command("list")
@json_option
def list_cases(as_json: bool) -> None:
    """List the cases, and the clusters of entries that none covers."""
    held = project().library
    held.refresh()
    if not (stored := held.cases.all()):
        show(as_json, {"cases": [], "uncovered": []}, lambda: "There are no cases. Add some with `tacitly cases add`.")
        return
    covered = held.cases.coverage()
    summary = f"{len(covered.cases)} cases cover {covered.package_coverage:.0%} of the packages"
    summary += f" and {covered.cluster_coverage:.0%} of the clusters." + " None covers:" * bool(covered.uncovered)
    lines = [*map(_case, stored), summary, *(f"  {line}" for line in _first(covered.uncovered))]
    show(as_json, replace(covered, cases=stored), lambda: "\n".join(lines))


@cases.command("remove")
@click.argument("names", nargs=-1, required=True, metavar="ID|FILE|PACKAGE...")
@json_option
def remove_cases(names: tuple[str, ...], as_json: bool) -> None:
    """Remove cases by id, or all that came from a file or were harvested from a package."""
    removed = project().library.cases.remove(names)
    show(as_json, {"cases": removed}, lambda: f"Removed {len(removed)} cases.")


def _report(as_json: bool, admitted: "Admitted") -> None:
    counts = {"stored already": admitted.known, "failed": len(admitted.rejected), "not selected": admitted.passed_over}
    summary = "; ".join([f"Stored {len(admitted.cases)} cases", *(f"{n} {what}" for what, n in counts.items() if n)])
    failures = _first([f"{rejected.where}: {rejected.problem}" for rejected in admitted.rejected])
    show(as_json, admitted, lambda: "\n".join([*failures, f"{summary}."]))
    sys.exit(0 if admitted.cases or admitted.known or admitted.passed_over else 1)


def _source(source: "Source") -> str:
    head = " ".join(filter(None, (source.name, source.version, f"({source.kind}): {source.entries} entries")))
    return "\n  ".join([head, *_first(list(source.problems), _SHOWN_PROBLEMS)])


def _case(case: "Case") -> str:
    line = f"{case.id}  {textwrap.shorten(case.task[:400], 80, placeholder='…')}  [{', '.join(case.packages)}]"
    return line + f"  not served: {', '.join(case.missing)} is gone" * bool(case.missing)


def _entry(shown: "Shown") -> str:
    entry, doc = shown.entry, shown.entry.doc
    related = defaultdict(list, {"also named": shown.aliases, "used by": shown.used_by})
    for relation in shown.relations:
        if relation.origin == entry.id:
            related[relation.kind.replace("-", " ")].append(relation.target.removeprefix(f"{entry.id}."))
        elif relation.kind in _INCOMING:
            related[_INCOMING[relation.kind]].append(relation.origin)
    rows = {"deprecated": doc.deprecated, "returns": doc.returns, "inherited from": entry.inherited_from}
    parts = [
        f"{entry.prefix}{entry.kind} {entry.id}{entry.signature}",
        entry.gist,
        "\n".join(f"{name}: {value}" for name, value in (rows | entry.shown_facts).items() if value != ""),
        "\n".join("  " + ": ".join(filter(None, (p.name, p.type, p.description))) for p in doc.parameters),
        doc.description,
        doc.examples * (entry.kind != "section"),
        "\n".join(f"{name}: {', '.join(_first(ids))}" for name, ids in related.items() if ids),
    ]
    return "\n\n".join(filter(None, parts))


def _first(lines: list[str], count: int = _SHOWN) -> list[str]:
    return lines[:count] + [f"and {len(lines) - count} more, which --json lists"] * (len(lines) > count)


COMMANDS: list[click.Command] = [library, cases]
