"""What agents were told on this machine."""

from collections import Counter
from typing import Any

from tacitly.lessons.outcomes import open_tasks
from tacitly.project.repository import Repository

_MAX_SHOWN = 100


def deliveries(repository: Repository, lessons: set[str]) -> dict[str, Any]:
    """The latest conversations first, without the ids that their hosts gave them."""
    conversations: dict[str, dict[str, Any]] = {}
    counts: Counter[str] = Counter()
    query = "SELECT conversation, lesson, time, passed FROM deliveries ORDER BY time DESC"
    for id, lesson, when, passed in open_tasks(repository).execute(query):
        if lesson in lessons:
            fresh = {"time": when, "through": "MCP" if id.startswith("mcp-") else "a hook", "told": []}
            conversations.setdefault(id, fresh)["told"].append({"id": lesson, "passed": passed})
            counts[lesson] += 1
    return {
        "count": len(conversations),
        "by_lesson": counts.most_common(),
        "conversations": list(conversations.values())[:_MAX_SHOWN],
    }
