"""What the commands have in common."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tacitly.cli import completion

if TYPE_CHECKING:
    from tacitly.api.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
python_option = click.option(
    "--python",
    metavar="EXE",
    envvar="TACITLY_PYTHON",
    shell_complete=completion.files,
    help="The project's Python, if not found.",
)


def say(line: str) -> None:
    click.echo(line, err=True)


def project() -> "Project":
    from tacitly.api.project import Project

    return Project(click.get_current_context().obj, say)


def show(as_json: bool, data: Any, text: Callable[[], str]) -> None:
    output = json.dumps(data, default=_fields) if as_json else _printable(text())
    if output:
        click.echo(output)


def _fields(record: Any) -> dict[str, Any]:
    """Of a dataclass. `asdict` would copy every value, which takes longer than all the rest."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _printable(text: str) -> str:
    """A cloned lesson or a model's words must not drive the terminal."""
    return text.encode(errors="backslashreplace").decode().translate({27: "\\x1b", 13: "", 0x9B: "\\x9b"})
