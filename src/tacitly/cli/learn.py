"""`learn`, `solve` and `doctor`: the commands that run the project's code."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, python_option, say, show
from tacitly.practice.options import DEFAULT_FUNCTIONS, DEFAULT_JOBS, DEFAULT_TOKENS, Options

if TYPE_CHECKING:
    from tacitly.practice.report import Report

F = TypeVar("F", bound=Callable[..., Any])
_WHAT_A_MODEL_ADDS = "With --model, Tacitly also learns from untested code and real mistakes, and says why rules hold."
_MODELS = "openai:NAME, anthropic:NAME, openrouter:NAME, ollama:NAME, agent:claude|codex|gemini, or work."
_SHOWN_LESSONS = 10
_VERDICTS = {True: "The tests pass.", False: "The tests fail.", None: "No test tells whether it works."}
_tokens_option = click.option("--max-tokens", default=DEFAULT_TOKENS, help="Ask nothing more once this many are spent.")
ray_option = click.option("--ray", metavar="ADDRESS", help="Run the trials on this Ray cluster.")


def machine_options(command: F) -> F:
    for option in (
        json_option,
        click.option("--no-sandbox", is_flag=True, help="Run the project's and the model's code unconfined."),
        python_option,
        click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible server."),
        click.option("--model", metavar="SPEC", envvar="TACITLY_MODEL", shell_complete=completion.models, help=_MODELS),
    ):
        command = option(command)
    return command


def options_from(no_sandbox: bool, **choices: Any) -> Options:
    return Options(sandbox=not no_sandbox, **choices)


@click.command()
@machine_options
@click.option(
    "--only",
    multiple=True,
    metavar="ID...",
    shell_complete=completion.function_ids,
    help="Practise these functions, not a selection.",
)
@click.argument("more", nargs=-1, metavar="", shell_complete=completion.function_ids)
@click.option("--functions", default=DEFAULT_FUNCTIONS, help="How many functions a model practises in a run.")
@click.option("--minutes", type=float, help="Stop after this long. Default: 2 for drills, no limit with a model.")
@_tokens_option
@click.option("--jobs", default=DEFAULT_JOBS, help="Questions in flight at once.")
@ray_option
@click.option("--wait", is_flag=True, help="With --model work, keep running until all is answered.")
def learn(as_json: bool, only: tuple[str, ...], more: tuple[str, ...], **choices: Any) -> None:
    """Learn the repository's rules by practice. Run it again to resume or go further."""
    if more and not only:
        raise click.UsageError(f"Unexpected argument {more[0]}. Use -C for a folder, or --only for functions.")
    options = options_from(only=only + more, **choices)
    try:
        report = project().learn(options)
    except KeyboardInterrupt:
        say("\nStopped. Nothing is lost: run the same command to resume.")
        sys.exit(130)
    show(as_json, report, lambda: _described(report))
    if not options.model:
        say(_WHAT_A_MODEL_ADDS)
    sys.exit(1 if report.failed else 0)


def _described(report: "Report") -> str:
    if report.waiting:
        return f"{report.waiting} questions are waiting. Have your agent run `tacitly work next` until none is left."
    best = sorted(report.lessons, key=lambda lesson: -lesson.confidence)[:_SHOWN_LESSONS]
    lines = [f"{lesson.anchor}\n  {lesson.content}\n" for lesson in best]
    lines.append(report.summary())
    if report.stopped:
        lines.append(f"Stopped because {report.stopped.rstrip('.')}. Run it again to go on.")
    if report.lessons:
        lines.append("Review them with `tacitly lessons`, and commit .tacitly/ to share them.")
    return "\n".join(lines)


@click.command()
@click.argument("task")
@machine_options
@_tokens_option
@click.option("--refiner", metavar="SPEC", help="The model that chooses from the library: --model's, another, or none.")
@click.option("--refiner-url", metavar="URL", help="The address of the refiner's server.")
@click.option("--test", metavar="COMMAND", help="Judge the result by this command, not by the project's tests.")
@click.option("--store-case", is_flag=True, help="Keep the finished task as a case.")
def solve(task: str, as_json: bool, **choices: Any) -> None:
    """Have the built-in agent do TASK in a copy. It prints the diff, for `git apply`."""
    if "work" in (choices["model"], choices["refiner"]):
        say("Waiting for your agent to run `tacitly work next`.")
    solved = project().solve(task, options_from(**choices))
    if as_json:
        show(True, solved, str)
    else:
        click.echo(solved.diff.encode("utf-8", "surrogateescape"), nl=False)
        say(
            f"{solved.summary}\n{_VERDICTS[solved.passed]} Lessons told: {len(solved.lessons)}."
            + f" Entries given: {len(solved.entries)}." * bool(solved.entries)
            + f" Stored as case {solved.stored_case}." * bool(solved.stored_case)
            + f" Used {solved.usage}." * bool(solved.usage.tokens)
        )
    sys.exit(0 if solved.finished and solved.diff and solved.passed is not False else 1)


@click.command()
@machine_options
def doctor(as_json: bool, **choices: Any) -> None:
    """Check the interpreter, imports, tests, sandbox and model."""
    checks = project().doctor(options_from(**choices))
    rows = (f"{'ok' if c.ok else 'FAIL':4}  {c.name:13} " + c.detail.replace("\n", "\n" + " " * 22) for c in checks)
    show(as_json, {"checks": checks}, lambda: "\n".join(rows))
    sys.exit(0 if all(check.ok for check in checks) else 1)


COMMANDS = [learn, solve, doctor]
