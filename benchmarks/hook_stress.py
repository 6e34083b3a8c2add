"""Makes CALLS hook calls, 16 at a time, on a repository with lessons: hook_stress.py REPOSITORY CALLS

Each call is a conversation of its own, so each must be answered and leave its records.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from subject import Subject, tool_event

from tacitly.lessons.outcomes import open_tasks


def main(root: str, calls: str) -> None:
    subject = Subject(Path(root).resolve())
    project, prefix = subject.project, f"stress-{os.getpid()}-"
    told = {lesson.anchor for lesson in project.lessons() if lesson.status == "active" and lesson.confidence >= 0.7}
    anchors = [project.function(id) for id in sorted(told)[:50]]

    def call(number: int) -> bool:
        function = anchors[number % len(anchors)]
        event = tool_event("Read", {"file_path": function.path, "offset": function.line, "limit": 1})
        return bool(subject.run("tacitly hook claude", {**event, "session_id": f"{prefix}{number}"}))

    with ThreadPoolExecutor(16) as pool:
        answered = sum(pool.map(call, range(int(calls))))
    query = "SELECT count(DISTINCT conversation) FROM shown WHERE conversation LIKE ?"
    [(recorded,)] = open_tasks(project.repository).execute(query, (f"{prefix}%",))
    faulted = (project.repository.local_folder / "hook.log").exists()
    print(f"{calls} calls: {answered} answered, {recorded} recorded, faults logged: {faulted}")


if __name__ == "__main__":
    main(*sys.argv[1:])
