"""What running one unit shows about the graph."""

from collections import defaultdict

from tacitly.graph.sharing import Role


class Findings:
    def __init__(self) -> None:
        self.calls: dict[str, set[int]] = defaultdict(set)
        """The lines on which each function is called."""
        self.accesses: dict[tuple[str, str, Role], set[int]] = defaultdict(set)
        """The lines of each (slot, holder, role). A slot is an attribute, a global or a quoted key."""
        self.results: set[tuple[str, str]] = set()
        """(consumer, producer), where the unit passes one function's result to another."""
        self.overrides: list[tuple[str, str]] = []
        """(method, the method that it overrides)."""
        self.ancestors: tuple[str, ...] = ()
