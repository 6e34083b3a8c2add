"""`retrieve`: the retriever alone."""

import sys
from typing import Any, BinaryIO

import click

from tacitly.cli.shared import json_option, project, say, show
from tacitly.practice.options import DEFAULT_JOBS, DEFAULT_TOKENS, Options


@click.command()
@click.argument("text", required=False)
@click.option("--batch", type=click.File("rb"), help='JSON Lines of {"task": …}; prints one JSON result a line.')
@click.option("--top", default=10, help="How many entries.")
@click.option("--cases", default=1, help="How many cases.")
@click.option("--recipe", type=click.Choice(["default", "paper"]), default="default", help="`paper` is DomAgent's.")
@click.option("--model", metavar="SPEC", help="Have this model refine the result; as for `learn`.")
@click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible server.")
@click.option("--max-tokens", default=DEFAULT_TOKENS, help="Ask nothing more once this many are spent.")
@click.option("--jobs", default=DEFAULT_JOBS, help="Questions in flight at once.")
@click.option("--no-sandbox", is_flag=True, help="Run a headless agent unconfined.")
@json_option
def retrieve(
    text: str | None, batch: BinaryIO | None, top: int, cases: int, recipe: Any, as_json: bool, **choices: Any
) -> None:
    """Find the library's entries and cases for the task in TEXT. Exits 1 where there are none."""
    from tacitly.api.retrieval import read_tasks

    if (text is None) == (batch is None):
        raise click.UsageError("Give either a task's text or --batch FILE.")
    options = Options(sandbox=not choices.pop("no_sandbox"), **choices)
    tasks = read_tasks(batch.read(), batch.name) if batch else [text or ""]
    if options.model == "work":
        say("Waiting for your agent to run `tacitly work next`.")
    is_any_found, retriever = False, project().retriever
    for result in retriever.retrieve_all(tasks, top, cases, recipe, options):
        show(as_json or bool(batch), result, result.text.strip)
        is_any_found |= bool(result.text)
    if text and not (is_any_found or retriever.is_empty):
        say("Nothing fits that. `tacitly library list` shows what was searched.")
    sys.exit(0 if is_any_found or not tasks else 1)


COMMANDS = [retrieve]
