"""Writing the report."""

from dataclasses import dataclass
from pathlib import Path

from tacitly.graph import Graph
from tacitly.lessons.store import LessonStore
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.writing import write_whole
from tacitly.report.contents import contents
from tacitly.report.document import MARK, document

_START_BYTES = 500

_DEFAULT_NAME = "report.html"


@dataclass(frozen=True)
class Page:
    """A report that was written, and how much it shows."""

    path: str
    bytes: int
    functions: int
    lessons: int
    """Without their propagated copies, or those that are retired."""
    gaps: int
    """Functions that others depend on, and at which no lesson is told."""
    conversations: int
    caught: int


def destination(repository: Repository, output: str | Path | None) -> Path:
    """By default a file that git ignores. One that holds anything but a report is refused."""
    repository.state_path(f"local/{_DEFAULT_NAME}")  # refuses a link
    path = Path(output).expanduser().absolute() if output else repository.local_folder / _DEFAULT_NAME
    if path.is_dir():
        raise TacitlyError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    if file := next(filter(Path.is_file, path.parents), None):
        raise TacitlyError(f"{file} is a file, not a folder. Name another place with --output.")
    if path.exists() and not (path.is_file() and _is_replaceable(path)):
        raise TacitlyError(f"{path} exists and is not a report. Remove it, or name another file with --output.")
    return path


def write_page(graph: Graph, store: LessonStore, path: Path) -> Page:
    data = contents(graph, store)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.resolve(), document(data).encode())
    return Page(
        path=str(path),
        bytes=path.stat().st_size,
        functions=len(data["functions"]),
        lessons=sum(lesson["status"] != "retired" for lesson in data["lessons"]),
        gaps=data["gaps"]["count"],
        conversations=data["delivered"]["count"],
        caught=data["checks"]["caught"],
    )


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    return not start or MARK in start
