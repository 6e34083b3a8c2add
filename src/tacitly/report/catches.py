"""The record of what `check` found."""

import json
import time
from typing import Any

from tacitly.lessons.outcomes import open_tasks
from tacitly.practice.checking.checked import Checked
from tacitly.project.repository import Repository

_KEPT = ("id", "content", "path", "line", "function", "detail")
_MAX_SHOWN = 500


def record_check(repository: Repository, checked: Checked) -> None:
    broken = json.dumps([{name: getattr(finding, name) for name in _KEPT} for finding in checked.broken])
    row = time.time(), broken, len(checked.unchecked), len(checked.held)
    open_tasks(repository).execute("INSERT INTO checks VALUES (?, ?, ?, ?)", row)


def checks(repository: Repository) -> dict[str, Any]:
    """The latest catches first. One that several checks saw alike counts once."""
    rows = open_tasks(repository).execute("SELECT time, broken, unchecked, held FROM checks ORDER BY rowid").fetchall()
    catches: dict[tuple[str, str, str], dict[str, Any]] = {}
    for when, broken, _, _ in rows:
        for found in json.loads(broken):
            key = found["id"], found["function"], found["detail"]
            times = catches.pop(key, {}).get("times", 0) + 1
            catches[key] = {**found, "time": when, "times": times}
    return {
        "runs": len(rows),
        "held": sum(held for *_, held in rows),
        "unchecked": sum(unchecked for *_, unchecked, _ in rows),
        "caught": len(catches),
        "catches": list(reversed(catches.values()))[:_MAX_SHOWN],
    }
