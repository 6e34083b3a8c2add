"""What the syntax pass hands to the analysis. Everything is plain data, so that `marshal` can store it."""

from functools import cache
from typing import Any, NamedTuple

from tacitly.project.repository import is_test_path

Instruction = tuple[Any, ...]
"""An operation and its operands: `("call", f, ...)` is run by the interpreter's `do_call(f, ...)`."""

Block = list[tuple[int, Instruction]]
"""Instructions, each with the first line of its statement."""

NOTHING: Instruction = ("nothing",)
_EXAMPLE_FOLDERS = ("doc/", "docs/", "example/", "examples/", "sample/", "samples/")


class Unit(NamedTuple):
    """A module, class or function body: the smallest thing that is analysed again after a change."""

    id: str
    kind: str
    scope: str
    """The prefix of the cells that hold its names."""
    module: str
    """The scope of its module: `./src/app` for both `src/app.py` and `src/app/__init__.py`."""
    owner: str
    """The class of the method that it is, or is nested in."""
    is_test: bool
    body: Block
    outer: dict[str, str]
    """The scope that holds each name which it takes from outside."""
    shared: dict[str, None]
    """Those of its own names that other units can see. Not a set, which is larger and which `marshal` would sort."""


def path_of(identifier: str) -> str:
    return identifier.rpartition("::")[0]


def qualname_of(identifier: str) -> str:
    return identifier.rpartition("::")[2]


@cache
def is_in_test(identifier: str) -> bool:
    """For the id of a function or class, or the scope of a module."""
    return is_test_path(_file_of(identifier))


@cache
def tier_of(identifier: str) -> int:
    """0 for the product, 1 for its examples and 2 for its tests. Each builds on those before it."""
    return 2 if is_in_test(identifier) else int(_file_of(identifier).startswith(_EXAMPLE_FOLDERS))


def _file_of(identifier: str) -> str:
    return path_of(identifier) or f"{identifier[2:]}.py"
