"""`bench`: measuring the lift."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tacitly.bench.arms import ARMS
from tacitly.cli import completion
from tacitly.cli.learn import machine_options, options_from, ray_option
from tacitly.cli.shared import project, say, show
from tacitly.practice.options import DEFAULT_FUNCTIONS, DEFAULT_JOBS, DEFAULT_TOKENS

if TYPE_CHECKING:
    from tacitly.bench.suite import Suite

F = TypeVar("F", bound=Callable[..., Any])
_USUAL_TASKS = 24


@click.group()
def bench() -> None:
    """Measure whether an agent writes better code with Tacitly."""


def bench_options(command: F) -> F:
    options = (
        click.option("--arms", default="plain,full", metavar="A,B...", help=f"Of {', '.join(ARMS)}."),
        click.option("--only", multiple=True, metavar="ID", help="A task's id, or a pattern of ids. Repeatable."),
        click.option("--tasks", type=int, metavar="N", help="Take the first N tasks that can run."),
        click.option(
            "--answers",
            metavar="FILE",
            shell_complete=completion.files,
            help="Score these JSON Lines of `id` and `code`.",
        ),
        click.option("--reference", is_flag=True, help="Score the originals."),
        click.option("--sequence", is_flag=True, help="Solve in order, and learn from each task."),
        click.option("--library", multiple=True, metavar="SOURCE", help="As for `library add`. Repeatable."),
        click.option(
            "--cases",
            multiple=True,
            metavar="FILE",
            shell_complete=completion.files,
            help="As for `cases add`. Repeatable.",
        ),
        click.option("--run", "folder", metavar="DIR", help="Keep the run here, not in .tacitly/local/bench."),
        click.option("--functions", default=DEFAULT_FUNCTIONS, help="How many functions of a project to practise."),
        click.option("--minutes", type=float, help="For drills, and again for practice, in each project."),
        click.option("--refiner", metavar="SPEC", help="The model that chooses from the library."),
        click.option("--refiner-url", metavar="URL", help="The address of the refiner's server."),
        click.option("--max-tokens", default=DEFAULT_TOKENS, help="For learning a project, and again for solving."),
        click.option("--jobs", default=DEFAULT_JOBS, help="Tasks in flight at once."),
        ray_option,
        machine_options,
    )
    for option in reversed(options):
        command = option(command)
    return command


def measure(load: Callable[[], "Suite[Any]"], as_json: bool, arms: str, **choices: Any) -> None:
    """`choices` are those of `bench_options`. Exits 1 if no task was scored, a given answer failed or work is left."""
    from tacitly.bench.plan import Plan
    from tacitly.bench.run import run_bench

    planned = {field.name: choices.pop(field.name) for field in fields(Plan) if field.name in choices}
    plan, options = Plan(arms=tuple(arms.replace(",", " ").split()), **planned), options_from(**choices)
    try:
        report = run_bench(project().repository, load(), plan, options, say)
    except KeyboardInterrupt:
        say("\nStopped. Finished tasks are kept: run the same command to resume.")
        sys.exit(130)
    show(as_json, report, report.text)
    has_failed = bool(plan.answers) and report.passed < report.total
    sys.exit(1 if has_failed or report.stopped or not report.total else 0)


@bench.command()
@click.argument("path", shell_complete=completion.files)
@bench_options
def koco(path: str, **choices: Any) -> None:
    """KoCo-Bench, from PATH: a checkout of it, or a folder in that."""
    from tacitly.bench.koco import Koco

    measure(lambda: Koco(path), **choices)


@bench.command()
@click.option("--held-out", is_flag=True, help="Make tasks of functions, not of commits.")
@click.option("--seed", default=0, help="With --held-out, for the draw of functions.")
@click.option("--commits", default=500, type=click.IntRange(1), help="How far back to look.")
@click.option("--learn-at", metavar="REV", help="Learn from this commit, not from the one before the oldest task.")
@bench_options
def repo(held_out: bool, seed: int, commits: int, learn_at: str | None, **choices: Any) -> None:
    """This repository: its latest 24 commits whose tests fail before them and pass after."""
    from tacitly.bench.commits import Commits
    from tacitly.bench.held_out import HeldOut

    here = project().repository
    measure(lambda: HeldOut(here, seed) if held_out else Commits(here, commits, learn_at), **_limited(choices))


@bench.command()
@click.argument("file", shell_complete=completion.files)
@bench_options
def ds1000(file: str, **choices: Any) -> None:
    """DS-1000, from FILE: its JSON Lines, plain or gzipped."""
    from tacitly.bench.ds1000 import Ds1000

    measure(lambda: Ds1000(file), **choices)


@bench.command()
@click.argument("files", metavar="[DBC]...", nargs=-1, shell_complete=completion.files)
@click.option("--seed", default=0, help="For the draw of signals.")
@bench_options
def signals(files: tuple[str, ...], seed: int, **choices: Any) -> None:
    """Read and write 24 signals of these CAN databases, or of the repository's."""
    from tacitly.bench.signals import Signals

    here = project().repository
    found = files or [here.root / path for path in here.files() if path.lower().endswith(".dbc")]
    measure(lambda: Signals(found, seed), **_limited(choices))


def _limited(choices: dict[str, Any]) -> dict[str, Any]:
    is_unchosen = choices["tasks"] is None and not (choices["only"] or choices["answers"])
    return choices | {"tasks": _USUAL_TASKS} if is_unchosen else choices


COMMANDS = [bench]
