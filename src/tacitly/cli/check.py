"""`check` and `verify`: replaying witnesses."""

import sys
from uuid import uuid4

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, python_option, show
from tacitly.practice.options import Options

_sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run the project's code and the witnesses unconfined."
)


@click.command()
@click.option("--base", default="HEAD", metavar="REF", help="Check all that has changed since the merge base with REF.")
@click.option("--github", is_flag=True, envvar="GITHUB_ACTIONS", help="Add annotations. On in GitHub Actions.")
@python_option
@_sandbox_option
@json_option
def check(base: str, github: bool, python: str | None, no_sandbox: bool, as_json: bool) -> None:
    """Test a change against the lessons. By default, that is all that is not committed."""
    here = project()
    checked = here.check(base, Options(python=python, sandbox=not no_sandbox))

    def annotated() -> str:
        # The runner would obey a command that a lesson's words spell out.
        token, notes = uuid4().hex, checked.annotations(here.repository.git_prefix)
        return f"::stop-commands::{token}\n{checked.text()}\n::{token}::\n{notes}" if notes else checked.text()

    show(as_json, checked, annotated if github else checked.text)
    sys.exit(1 if checked.broken else 2 if checked.is_blocked else 0)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=completion.lesson_ids)
@click.option("--all", "everything", is_flag=True, help="Also those that are not stale.")
@python_option
@_sandbox_option
@json_option
def verify(ids: tuple[str, ...], everything: bool, python: str | None, no_sandbox: bool, as_json: bool) -> None:
    """Prove the stale lessons again, or those named. Those that no longer hold are retired."""
    from tacitly.api.checking import has_lessons

    here = project()
    lessons = here.lessons() if everything and has_lessons(here.repository) else []
    told = [lesson.id for lesson in lessons if lesson.status != "retired"]
    verified = here.verify([*ids, *told], Options(python=python, sandbox=not no_sandbox))
    show(as_json, verified, verified.text)
    sys.exit(2 if verified.is_blocked else 1 if verified.stale or verified.unchecked else 0)


COMMANDS: list[click.Command] = [check, verify]
