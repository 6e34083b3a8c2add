"""Files that git could not merge."""

import re


def refuse_conflict(text: str) -> None:
    """Raises ValueError. Inside a long string or a table, the markers would otherwise pass for content."""
    if (start := re.search(r"(?m)^<{7} ", text)) and re.search(r"(?m)^>{7} ", text):
        line = text.count("\n", 0, start.start()) + 1
        raise ValueError(f"line {line} starts a merge conflict. Resolve it")
