"""Reads a line of shell as the real command would, without running it."""

import shlex
from itertools import takewhile
from unittest import mock

import click

from tacitly.cli import tacitly


def parse(line):
    """The name of the command, such as `lessons add`. Raises on bad usage, but files need not exist."""
    words = shlex.split(line, comments=True)
    arguments = list(
        takewhile(lambda word: word[0] not in "<>|&" and word[:2] != "2>", words[words.index("tacitly") + 1 :])
    )
    command, context, names = tacitly, None, []
    with mock.patch.object(click.File, "convert"), mock.patch.object(click.Path, "convert"):
        while True:
            context = command.make_context("tacitly", arguments, context)
            if not (isinstance(command, click.Group) and context._protected_args):
                return " ".join(names)
            name, command, arguments = command.resolve_command(context, [*context._protected_args, *context.args])
            names.append(name)
