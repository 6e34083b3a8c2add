"""Runs a command to its end, and turns whatever stops it into a message and an exit code."""

import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from tacitly.cli import completion, tacitly
from tacitly.project.errors import TacitlyError
from tacitly.project.mending import with_mending

_DEBUG_VARIABLE = "TACITLY_TRACEBACK"
_received: list[int] = []


def run_command(is_server: bool) -> NoReturn:
    """A server waits in a thread for its input, which Ctrl-C does not end, so it is left to be killed."""
    for number in () if is_server else (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a character
    if completion.VARIABLE in os.environ:
        completion.keep_colons_in_bash()
    try:
        sys.exit(with_mending(_once, _before_retry))
    except Exception as error:
        from tacitly.project.faults import explanation

        if os.environ.get(_DEBUG_VARIABLE):
            raise
        click.echo(f"Error: {explanation(error)}", err=True)
        sys.exit(2)
    finally:
        if _received:
            _die(_received[0])


def _once() -> int:
    try:
        return int(tacitly(prog_name="tacitly", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # Click takes a cut-off stored value for Ctrl-D.
            raise abort.__cause__ from None
        raise KeyboardInterrupt from None


def _before_retry() -> None:
    if any(word == "-" or word.startswith("--batch") for word in sys.argv):  # its input is used up
        raise TacitlyError("An index was damaged, and was removed. Run the command again.")
    click.echo("An index was damaged, and is built again.", err=True)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """As Ctrl-C does, so that copies are cleared away."""
    _received.append(number)
    if not callable(handler := signal.getsignal(signal.SIGINT)):
        _die(number)
    else:
        handler(signal.SIGINT, frame)


def _die(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
