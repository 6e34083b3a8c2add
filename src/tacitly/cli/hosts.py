"""`install` and `uninstall`."""

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, show


@click.command()
@click.argument("host", shell_complete=completion.hosts)
@click.option("--check", is_flag=True, help="When the agent stops, run its change against the lessons, in the sandbox.")
@json_option
def install(host: str, check: bool, as_json: bool) -> None:
    """Have your coding agent told the lessons.

    HOST is claude, codex, gemini, copilot, cursor, opencode or openhands. Its settings in this project get hooks, the
    MCP server and a skill, and keep all that they had.
    """
    done = project().hosts.install(host, check)
    summary = f"Installed in {', '.join(done.changed)}." if done.changed else "Already installed."
    hint = 'For more lessons, tell your agent: "Learn this repository with Tacitly."'
    show(as_json, done, lambda: "\n".join([summary, *done.steps, hint]))


@click.command()
@click.argument("host", shell_complete=completion.hosts)
@json_option
def uninstall(host: str, as_json: bool) -> None:
    """Take out what `install HOST` added. The lessons stay."""
    done = project().hosts.uninstall(host)
    show(as_json, done, lambda: f"Removed from {', '.join(done.changed)}." if done.changed else "Not installed.")


COMMANDS = [install, uninstall]
