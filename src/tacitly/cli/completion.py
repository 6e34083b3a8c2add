"""`completion`, and what the Tab key offers. It reads what is indexed already, and builds nothing."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from tacitly.project.repository import Repository

VARIABLE = "_TACITLY_COMPLETE"
_MODELS = "agent:claude agent:codex agent:gemini work anthropic: openai: openrouter: ollama:"
_Completer = Callable[[click.Context, click.Parameter, str], list[Any]]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands and ids."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "tacitly", VARIABLE, f"{shell}_source")


def keep_colons_in_bash() -> None:
    """Bash cuts words at colons, which function ids and models have."""
    from click.shell_completion import BashComplete, add_completion_class

    @add_completion_class
    class Bash(BashComplete):
        def get_completion_args(self) -> tuple[list[str], str]:
            typed = os.environ["COMP_WORDS"].split("\n")[: int(os.environ["COMP_CWORD"]) + 1]
            words = re.sub(r"\n(:+)(\n|$)", r"\1", "\n".join(typed)).split("\n")
            self.kept = words[-1].rfind(":") + 1
            os.environ.update(COMP_WORDS="\n".join(words), COMP_CWORD=str(len(words) - 1))
            return super().get_completion_args()

        def format_completion(self, item: "CompletionItem") -> str:
            return f"{item.type},{item.value[self.kept :]}"


def _offering(names: Callable[[click.Context], Iterable[str]]) -> _Completer:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        with suppress(Exception):  # a message would land in the middle of the line being typed
            return [name for name in names(context) if name.startswith(typed) and name.isprintable()]
        return []

    return complete


@_offering
def hosts(_: click.Context) -> Iterable[str]:
    from tacitly.delivery.installing.layouts import LAYOUTS

    return LAYOUTS


@_offering
def rule_hosts(_: click.Context) -> Iterable[str]:
    from tacitly.delivery.export import RULES

    return RULES


@_offering
def models(_: click.Context) -> Iterable[str]:
    return _MODELS.split()


@_offering
def lesson_ids(context: click.Context) -> Iterable[str]:
    return sorted(file.stem for file in _repository(context).state_path("lessons").glob("*.toml"))


@_offering
def function_ids(context: click.Context) -> Iterable[str]:
    from tacitly.graph import Graph

    repository = _repository(context)
    return sorted(Graph(repository).fingerprints()) if repository.state_path("local").is_dir() else []


def files(_: click.Context, __: click.Parameter, typed: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, type="file")]


def targets(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    return function_ids(context, parameter, typed) or files(context, parameter, typed)


def _repository(context: click.Context) -> "Repository":
    from tacitly.project.repository import Repository

    return Repository.containing(os.path.expanduser(context.find_root().params["folder"] or "."))


COMMANDS = [completion]
