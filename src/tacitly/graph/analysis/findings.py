"""What running one unit shows about the graph."""

from collections import defaultdict

from tacitly.graph.sharing import Role


class Findings:
    """Its lists may hold repeats. Sets would take much more memory."""

    def __init__(self) -> None:
        self.calls: dict[str, list[int]] = defaultdict(list)
        """The lines on which each function is called."""
        self.accesses: dict[tuple[str, str, Role], list[int]] = defaultdict(list)
        """The lines of each (slot, holder, role). A slot is an attribute, a global or a quoted key."""
        self.results: list[tuple[str, str]] = []
        """(consumer, producer), where the unit passes one function's result to another."""
        self.overrides: list[tuple[str, str]] = []
        """(method, the method that it overrides)."""
        self.ancestors: tuple[str, ...] = ()
