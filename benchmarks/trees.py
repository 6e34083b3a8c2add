"""The repositories on which speed is measured: the helpdesk example, alone or beside copies of a large project."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from tacitly import Lesson, Options, Project
from tacitly.lessons.store import LessonStore
from tacitly.project.digest import digest
from tacitly.project.repository import Repository
from tacitly.trials.copies import mirror

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SIZES = ["small", "1x", "10x"]
LESSONS = ".tacitly/lessons"
LESSONS_PER_COPY = 10_000


def prepared(folder: Path, size: str, source: Path | None) -> Path:
    """Each size is made once, from the one before it, and has its code and lessons committed."""
    root, draft = folder / size, folder / "draft"
    if root.exists():
        return root
    if size != "small" and not source:
        sys.exit(f"To make {root}, name the large project with --source.")
    base = EXAMPLES / "helpdesk" if size == "small" else prepared(folder, SIZES[SIZES.index(size) - 1], source)
    shutil.rmtree(draft, ignore_errors=True)
    _copy(base, draft)
    git(draft, "init", "-q")
    if size == "small":
        Project(draft).learn(Options(python=sys.executable))
    else:
        shutil.copytree(base / LESSONS, draft / LESSONS)
        _add_lessons(draft, source) if size == "1x" else _multiply(draft)
    git(draft, "-c", "core.bigFileThreshold=1", "add", ".")  # into one pack, as a clone has them
    git(draft, "-c", "user.name=none", "-c", "user.email=none", "commit", "-qm", "Add everything")
    return draft.rename(root)


def git(root: Path, *arguments: str) -> None:
    """Never on a repository further up."""
    subprocess.run(["git", "--git-dir=.git", "--work-tree=.", *arguments], cwd=root, check=True)


def _copy(source: Path, destination: Path) -> None:
    python = [path for path in Repository(source).files() if path.endswith(".py")]
    mirror(source, python, destination)


def _add_lessons(root: Path, source: Path) -> None:
    """Each rests on its function and on a caller, as learned ones do."""
    _copy(source, root / "copy0")
    graph, store = Project(root).graph(), LessonStore(Repository(root))
    functions = [function for function in graph.functions() if function.path.startswith("copy0/")]
    for number, function in enumerate(random.Random(0).choices(functions, k=LESSONS_PER_COPY)):
        ends = [function, *filter(None, map(graph.function, graph.callers(function.id)[:1]))]
        lesson = Lesson(
            id=digest(number),
            anchor=function.id,
            trigger=f"Changing how `{function.qualname}` keeps its result",
            content=f"Rule {number}: `{function.name}` resets the cached result before it returns. " * 3,
            confidence=0.9,
            fingerprints={end.id: end.fingerprint for end in ends},
        )
        store.add(lesson)


def _multiply(root: Path) -> None:
    texts = [(root / LESSONS / f"{digest(number)}.toml").read_text() for number in range(LESSONS_PER_COPY)]
    for copy in range(1, 10):
        shutil.copytree(root / "copy0", root / f"copy{copy}")
        for number, text in enumerate(texts):
            (root / LESSONS / f"{digest(number, copy)}.toml").write_text(text.replace('"copy0/', f'"copy{copy}/'))
