"""`work`: the user's own agent answers the questions."""

import sys
from collections import Counter
from typing import TextIO

import click

from tacitly.cli.shared import json_option, project, show
from tacitly.project.errors import TacitlyError

_MAX_ANSWER_CHARACTERS = 1_000_000


@click.group()
def work() -> None:
    """Answer the questions of `learn --model work`. Any number of agents can, at once."""


@work.command("next")
@click.option("--kind", "kinds", multiple=True, help="Such as select, task, attempt, distil, propagate or merge.")
@click.option("--function", default="", metavar="ID", help="Only questions about this function.")
@click.option("--patience", default=90.0, help="Seconds to wait while another process prepares questions.")
@json_option
def next_question(kinds: tuple[str, ...], function: str, patience: float, as_json: bool) -> None:
    """Take a question. Exits 1 where there is none for you."""
    here = project()
    queue = here.work
    assignment = queue.next(kinds, function and here.function(function).id, patience)
    if assignment:
        show(as_json, assignment, lambda: assignment.prompt)
        return
    done, others = queue.is_finished, Counter(question.kind for question in queue.open())
    show(as_json, {"id": None, "done": done, "open": others}, queue.situation)
    sys.exit(1)


@work.command()
@click.argument("question", metavar="ID")
@click.argument("file", type=click.File(encoding="utf-8-sig"))
@json_option
def answer(question: str, file: TextIO, as_json: bool) -> None:
    """Give the JSON answer in FILE (- for standard input)."""
    try:
        text = file.read(_MAX_ANSWER_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise TacitlyError(f"{file.name} must be UTF-8: {error}") from error
    if len(text) > _MAX_ANSWER_CHARACTERS:
        raise TacitlyError(f"An answer has at most {_MAX_ANSWER_CHARACTERS:,} characters.")
    project().work.answer(question, text)
    show(
        as_json,
        {"id": question, "accepted": True},
        lambda: "Accepted. If running it shows a fault, a follow-up comes from `work next`.",
    )


@work.command("list")
@json_option
def list_open(as_json: bool) -> None:
    """List the open questions without showing or taking any."""
    rows = [{"id": q.id, "kind": q.kind, "function": q.subject, "taken": q.is_claimed} for q in project().work.open()]
    lines = (
        f"{row['id']}  {row['kind']:9}  {'taken' if row['taken'] else 'free':5}  {row['function']}" for row in rows
    )
    show(as_json, {"questions": rows}, lambda: "\n".join(lines) or "No question is open.")


@work.command("show")
@click.argument("question", metavar="ID")
@json_option
def show_again(question: str, as_json: bool) -> None:
    """Print a question again."""
    assignment = project().work.show(question)
    show(as_json, assignment, lambda: assignment.prompt)


@work.command()
@click.argument("question", metavar="ID")
@json_option
def release(question: str, as_json: bool) -> None:
    """Hand a question back for another agent to take."""
    project().work.release(question)
    show(as_json, {"id": question, "released": True}, lambda: "Released.")


@work.command()
@click.argument("question", metavar="ID")
@click.argument("command")
def run(question: str, command: str) -> None:
    """Run a shell COMMAND in the question's workspace, in the sandbox. One that ends in - gets standard input."""
    stdin = sys.stdin.read() if command.endswith(" -") else ""
    finished = project().work.run(question, command, stdin)
    click.echo(finished.stdout, nl=False)
    click.echo(finished.stderr + "Stopped: it ran too long.\n" * (finished.code is None), nl=False, err=True)
    sys.exit(0 if finished.code == 0 else 1)


@work.command()
@click.argument("question", metavar="ID")
@click.argument("name")
@click.argument("arguments", metavar="JSON")
def tool(question: str, name: str, arguments: str) -> None:
    """Call a tool that a `solve` question lists, with a JSON object (- for standard input)."""
    result = project().work.tool(question, name, sys.stdin.read() if arguments == "-" else arguments)
    show(False, None, lambda: result)


COMMANDS = [work]
