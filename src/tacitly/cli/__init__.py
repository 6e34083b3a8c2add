"""The command line: arguments and presentation, no logic."""

import click

from tacitly.cli import (
    bench,
    check,
    completion,
    graph,
    hosts,
    learn,
    lessons,
    library,
    report,
    retrieve,
    serving,
    train,
    work,
)
from tacitly.cli.examples import add_examples


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option(
    "-C",
    "folder",
    default=".",
    metavar="DIR",
    shell_complete=completion.files,
    help="Work on the repository at or above DIR.",
)
@click.version_option(package_name="tacitly")
@click.pass_context
def tacitly(context: click.Context, folder: str) -> None:
    """Teach coding agents the unwritten rules of a codebase."""
    context.obj = folder


_MODULES = learn, lessons, check, report, graph, work, hosts, serving, library, retrieve, bench, train, completion
for _module in _MODULES:
    for _command in _module.COMMANDS:
        tacitly.add_command(_command)
add_examples(tacitly)
