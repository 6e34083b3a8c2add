"""Adding to the case base, and keeping it linked to the library."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tacitly.library.cases.candidate import Candidate, Rejected
from tacitly.library.cases.case import Case
from tacitly.library.cases.store import CaseStore
from tacitly.library.store import LibraryStore
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.settings import Settings

if TYPE_CHECKING:
    from tacitly.api.retrieval import Retriever
    from tacitly.library.cases.selection import Selected

_DEFAULTS = Options()
_HARVEST_SECONDS = 5.0
_SHORTEST_ID = 4


@dataclass(frozen=True)
class Admitted:
    cases: list[Case]
    """Those that are new."""
    known: int = 0
    """How many were stored already."""
    rejected: list[Rejected] = field(default_factory=list)
    passed_over: int = 0
    """How many ran, and were left out by the selection."""


class Cases:
    def __init__(self, repository: Repository, say: Callable[[str], None] = lambda line: None) -> None:
        self._repository = repository
        self._say = say

    def all(self) -> list[Case]:
        """Also those that are not served, because a package is `missing`."""
        return self._store.all(unserved=True) if self._repository.has_local("cases.db") else []

    def add(
        self, files: Sequence[str | Path], options: Options = _DEFAULTS, select: bool = False, keep: float | None = None
    ) -> Admitted:
        """Run the files' cases, and store all that pass; or enough for coverage, or the best share `keep` of them."""
        from tacitly.library.cases.reading import read_candidates

        found = [
            c
            for name in ([files] if isinstance(files, str | Path) else files)
            for c in read_candidates(self._path(name))
        ]
        found = [self._from_root(c) for c in found]
        admitted = self._admit([c for c in found if isinstance(c, Candidate)], options, select, keep)
        return replace(admitted, rejected=[c for c in found if isinstance(c, Rejected)] + admitted.rejected)

    def harvest(
        self, sources: Sequence[str] = (), options: Options = _DEFAULTS, select: bool = True, keep: float | None = None
    ) -> Admitted:
        """From the examples in these sources of the library, or in all."""
        from tacitly.api.library import Library
        from tacitly.library.cases.harvest import harvest

        library = Library(self._repository, self._say)
        library.refresh()
        chosen = [library.source(name) for name in sources] or library.sources()
        if not chosen:
            raise TacitlyError("The library is empty. Fill it with `tacitly library add`.")
        store = LibraryStore(self._repository)
        entries = [entry for source in chosen for entry in store.entries(source.name, inherited=False)]
        python = options.python or next((source.python for source in chosen if os.path.exists(source.python)), None)
        folders = [self._repository.root / s.name for s in chosen if s.kind == "folder" and s.entries]
        return self._admit(
            list(harvest(store, entries)), replace(options, python=python), select, keep, _HARVEST_SECONDS, folders
        )

    def remember(
        self, task: str, code: str, setup: str = "", test: str = "", options: Options = _DEFAULTS, vouched: bool = False
    ) -> Admitted:
        """Run the solution of a task that `solve` finished, and store it if it passes.

        Its functions must run, unless it is `vouched` for by passing tests of the project.
        """
        if not task.strip() or not code.strip():
            raise TacitlyError("A case needs a task and code.")
        candidate = Candidate.of(task, code, "solve", setup, test, origin="solve")
        return self._admit([candidate.vouched() if vouched else candidate], options)

    def remove(self, names: Sequence[str]) -> list[Case]:
        """By id or its start, or by the file or package that they came from."""
        cases, chosen = self.all(), dict[str, Case]()
        for name in [names] if isinstance(names, str) else names:
            by_id = [case for case in cases if len(name) >= _SHORTEST_ID and case.id.startswith(name)]
            places = (name, str(self._path(name)).removeprefix(f"{self._repository.root}/"))
            starts = tuple(place + mark for place in places for mark in ":,./")
            found = by_id if len(by_id) == 1 else [c for c in cases if c.where in places or c.where.startswith(starts)]
            if not found or not name.strip():
                raise TacitlyError(
                    f"No one case has the id {name}, and none came from there. See `tacitly cases list`."
                )
            chosen |= {case.id: case for case in found}
        self._store.remove(chosen)
        self.prepare(embed=False)
        return list(chosen.values())

    def coverage(self) -> "Selected":
        """How much of the library the stored cases cover, and the clusters that none does."""
        return self._retriever.coverage()

    def relink(self) -> None:
        """After the library has changed."""
        if not (cases := self.all()):
            return
        store = LibraryStore(self._repository)
        gone, here = {name for source in store.sources() for name in source.missing}, set(store.packages())
        relinked = [
            replace(new, missing=tuple(sorted({*old.missing, *gone & {*old.packages, *new.packages}} - here)))
            for old, new in zip(cases, self._linked(cases), strict=True)
        ]
        self._store.update(relinked)
        if withheld := [new for old, new in zip(cases, relinked, strict=True) if new.missing and not old.missing]:
            names = ", ".join(sorted({name for case in withheld for name in case.missing}))
            self._say(f"{len(withheld)} cases need {names}. They are kept, but not served until it is back.")

    def prepare(self, embed: bool) -> None:
        self._retriever.prepare(embed)

    @cached_property
    def _store(self) -> CaseStore:
        return CaseStore(self._repository)

    @cached_property
    def _retriever(self) -> "Retriever":
        from tacitly.api.retrieval import Retriever

        return Retriever(self._repository, self._say)

    def _path(self, name: str | Path) -> Path:
        paths = [base / os.path.expanduser(name) for base in (self._repository.root, Path.cwd())]
        return Path(os.path.realpath(next((path for path in paths if path.exists()), paths[0])))

    def _from_root(self, found: Candidate | Rejected) -> Candidate | Rejected:
        """So that a case still names its file when the repository has moved."""
        if isinstance(found, Rejected):
            return replace(found, where=found.where.removeprefix(f"{self._repository.root}/"))
        return replace(
            found, case=replace(found.case, where=found.case.where.removeprefix(f"{self._repository.root}/"))
        )

    def _admit(
        self,
        candidates: list[Candidate],
        options: Options,
        select: bool = False,
        keep: float | None = None,
        seconds: float | None = None,
        folders: Sequence[Path] = (),
    ) -> Admitted:
        if keep is not None and not 0 < keep <= 1:
            raise TacitlyError(f"--keep is a share above 0 and at most 1, not {keep}.")
        stored = {case.id: case for case in self.all() if not case.missing}
        unique = {candidate.case.id: candidate for candidate in candidates}
        new = [c for id, c in unique.items() if id not in stored or c.case.tested > stored[id].tested]
        known = [stored[id] for id in unique if id in stored and unique[id].case.tested <= stored[id].tested]
        problems = self._run(new, options, seconds or Settings.load(self._repository).probe_seconds, folders)
        passed = kept = self._linked([c.case for c, problem in zip(new, problems, strict=True) if not problem])
        if passed and (select or keep):
            self.prepare(embed=True)
            chosen = {case.id for case in self._retriever.select_cases(known + passed, keep).cases}
            kept = [case for case in passed if case.id in chosen]
        if kept:
            self._store.put(kept)
            self.prepare(embed=True)
        rejected = [Rejected(c.case.where, problem) for c, problem in zip(new, problems, strict=True) if problem]
        return Admitted(kept, len(known), rejected, len(passed) - len(kept))

    def _run(self, candidates: list[Candidate], options: Options, seconds: float, folders: Sequence[Path]) -> list[str]:
        from tacitly.api.launch import complete, environment_for
        from tacitly.library.cases.running import run_candidates

        if not candidates:
            return []
        environment = environment_for(self._repository, options)
        return complete(run_candidates(environment, candidates, seconds, self._say, folders))

    def _linked(self, cases: list[Case]) -> list[Case]:
        from tacitly.library.signals import Signals
        from tacitly.library.usage import Resolver

        store = LibraryStore(self._repository)
        resolver, signals, linked = Resolver(store), Signals(store), []
        for case in cases:
            reading = resolver.read(case.code, setup=case.setup)
            ids = dict.fromkeys(use.id for use in [*reading.uses, *signals.named_in(reading.strings)])
            linked.append(replace(case, packages=tuple(reading.packages), entries=tuple(ids)))
        return linked
