"""`hook`, `mcp` and `outcome`: the commands that a host agent runs."""

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, show


@click.command()
@click.argument("host", shell_complete=completion.hosts)
@click.option("--check", is_flag=True, help="At the end of a turn, check the change, if `install --check` allowed it.")
@click.pass_obj
def hook(folder: str, host: str, check: bool) -> None:
    """Answer a hook event of HOST. It comes on standard input, and `install` sets this up."""
    from tacitly.server.hook import run_hook

    run_hook(host, check, folder)


@click.command()
@click.pass_obj
def mcp(folder: str) -> None:
    """Run the MCP server. It serves brief, retrieve, check, outcome and work over standard input and output."""
    from tacitly.server.mcp import build_server

    build_server(folder).run()


@click.command()
@click.argument("result", type=click.Choice(["pass", "fail"]))
@click.option("--conversation", metavar="ID", help="The host's session id. Default: the one under way.")
@json_option
def outcome(result: str, conversation: str | None, as_json: bool) -> None:
    """Report how a task ended. The lessons that were shown in it gain or lose confidence."""
    reported = project().outcome(result == "pass", conversation)
    show(as_json, reported, reported.text)


COMMANDS = [outcome, hook, mcp]
