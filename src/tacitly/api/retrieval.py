"""The retriever: the entries and cases that a task needs."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tacitly.api.library import Library
from tacitly.library.cases.case import Case
from tacitly.library.cases.selection import Clusters, Selected
from tacitly.library.entries import Entry
from tacitly.library.retrieval.finder import Finder
from tacitly.library.retrieval.found import Found, described
from tacitly.library.retrieval.index import Index
from tacitly.library.retrieval.search import Recipe
from tacitly.models.embeddings import Embedder
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.json_lines import objects_in
from tacitly.project.repository import Repository

MAX_TOP = 100
_USES_SECONDS = 60
"""How long the repository's use of entries is taken as known. Looking again means a walk over its files."""
_DEFAULTS = Options()


@dataclass(frozen=True)
class Retrieved:
    entries: list[Entry]
    """Best first."""
    cases: list[Case]
    given: list[Entry]
    """What the task's own code calls already."""
    text: str
    """All of it, worded for an agent. Empty where nothing was found."""
    refined: bool = False
    """Whether a model chose it."""

    @classmethod
    def of(cls, found: Found) -> "Retrieved":
        return cls(found.entries, found.cases, found.given, described(found), found.refined)


class Retriever:
    """Keep one for many searches: it holds the index and the embedding model in memory."""

    def __init__(self, repository: Repository, say: Callable[[str], None] = lambda line: None) -> None:
        self._repository = repository
        self._say = say
        self._uses: dict[str, int] = {}
        self._uses_expire = -math.inf

    def retrieve(
        self, text: str, top: int = 10, cases: int = 1, recipe: Recipe = "default", options: Options = _DEFAULTS
    ) -> Retrieved:
        """With `options.model`, that model refines the result."""
        [retrieved] = self.retrieve_all([text], top, cases, recipe, options)
        return retrieved

    def retrieve_all(
        self,
        tasks: Sequence[str],
        top: int = 10,
        cases: int = 1,
        recipe: Recipe = "default",
        options: Options = _DEFAULTS,
    ) -> Iterator[Retrieved]:
        """In order. A model is asked about several tasks at once."""
        if not all(task.strip() for task in tasks):
            raise TacitlyError("The task is empty.")
        if not (1 <= top <= MAX_TOP and 0 <= cases <= MAX_TOP):
            raise TacitlyError(f"--top must be from 1 to {MAX_TOP}, and --cases from 0 to {MAX_TOP}.")
        if options.model and recipe != "default":
            raise TacitlyError("A model refines the default recipe. Leave out --recipe or --model.")
        if self.is_empty:
            self._say("The library is empty. Fill it with `tacitly library add`.")
            return iter([Retrieved.of(Found()) for _ in tasks])
        finder = self.finder()
        if not options.model:
            return (Retrieved.of(finder.find(task, top, cases, recipe=recipe)) for task in tasks)
        from tacitly.api.runs import run_refine

        refined = run_refine(self._repository, finder, tasks, top, options, self._say)
        return (Retrieved.of(replace(found, cases=found.cases[:cases])) for found in refined)

    @property
    def is_empty(self) -> bool:
        """Asking creates no file."""
        if not any(self._repository.has_local(f"{name}.db") for name in ("library", "cases")):
            return True
        stores = self._index.stores
        return not stores.library.revision and not stores.cases.all()

    def finder(self) -> Finder:
        """For a refinement loop. Sources that have changed are read again first."""
        library = Library(self._repository, self._say)
        library.refresh()
        if time.monotonic() > self._uses_expire:
            self._uses = {id: len(users) for id, users in library.uses().items()}
            self._uses_expire = time.monotonic() + _USES_SECONDS
        return Finder(self._index, self._uses)

    def prepare(self, embed: bool = True) -> None:
        """Index what has changed, then embed it. Run it again to resume."""
        self._index.prepare(embed)

    def select_cases(self, cases: Sequence[Case], share: float | None = None) -> Selected:
        """Enough of them to cover the packages and clusters or, if given, the best `share` of them."""
        if share is not None and not 0 < share <= 1:
            raise TacitlyError(f"The share of cases to keep is above 0 and at most 1, not {share}.")
        return self._clusters().select(cases, share)

    def coverage(self) -> Selected:
        """Of the stored cases."""
        return self._clusters().coverage(self._index.stores.cases.all())

    def _clusters(self) -> Clusters:
        with self._index.shelves() as shelves:
            return Clusters(shelves["code"])

    @cached_property
    def _index(self) -> Index:
        return Index(self._repository, Embedder.chosen(), self._say)


def read_tasks(content: bytes, name: str) -> list[str]:
    """From JSON Lines of `{"task": …}`."""
    tasks = []
    for number, row in objects_in(content, name):
        if not (isinstance(row.get("task"), str) and row["task"].strip()):
            raise TacitlyError(f'Line {number} of {name} has no task. Write each line like {{"task": "…"}}.')
        tasks.append(row["task"])
    return tasks
