"""`report`: a page to look at."""

import os
from pathlib import Path

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, show


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    shell_complete=completion.files,
    help="Write it here, and not to .tacitly/local/report.html.",
)
@click.option("--open", "in_browser", is_flag=True, help="Then open it in your browser.")
@json_option
def report(output: str | None, in_browser: bool, as_json: bool) -> None:
    """Write a page of the lessons and their proofs. It is one HTML file, and works offline."""
    page = project().report(output)
    show(as_json, page, lambda: f"Wrote {page.path}")
    if in_browser:
        os.dup2(2, 1)  # what a browser prints must not follow the JSON
        click.launch(Path(page.path).as_uri())


COMMANDS: list[click.Command] = [report]
