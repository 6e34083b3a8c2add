"""The graph's nodes and edges."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Function:
    id: str
    """`path/from/root.py::Class.method`, plus `.setter`, `.deleter` or `#2` where a name is defined again."""
    path: str
    qualname: str
    name: str
    first_line: int
    """The first decorator, or else the `def` line."""
    line: int
    end_line: int
    fingerprint: str
    """A hash of its syntax, whatever its comments, formatting, position and the version of Python."""
    summary: str
    """The docstring's first paragraph, on one line."""
    statements: int
    """Statements in the body at any depth, without the docstring."""
    is_test: bool
    is_stub: bool
    """Waiting for an implementation, unlike an abstract method, a protocol's member or an overridden hook."""
    is_nested: bool


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    kind: str
    """`call`: source calls target. `data`: source consumes what target produces. `sibling`: symmetric."""
    origin: str
    """`static` or `traced`."""
    via: str
    """What flows along a data edge, or what makes two functions siblings."""
    source_lines: tuple[int, ...]
    """Where source calls or reads."""
    target_lines: tuple[int, ...]
    """The first lines of the statements in target that write the data."""
