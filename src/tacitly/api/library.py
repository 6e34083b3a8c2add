"""Bringing in knowledge from outside, and keeping it current. Readers are imported only when one is needed."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tacitly.library.entries import Entry, Relation, Source
from tacitly.library.freshness import is_stale
from tacitly.library.store import LibraryStore
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

if TYPE_CHECKING:
    from tacitly.api.cases import Cases
    from tacitly.library.intake import Intake

_DEFAULTS = Options()
_SUGGESTIONS = 5


@dataclass(frozen=True)
class Added:
    sources: list[Source]
    skipped: list[str] = field(default_factory=list)
    """The project's dependencies that could not be read, and why."""


@dataclass(frozen=True)
class Shown:
    entry: Entry
    aliases: list[str]
    relations: list[Relation]
    """From it and to it."""
    used_by: list[str]
    """The repository's functions, and its files for code outside functions."""


class Library:
    def __init__(self, repository: Repository, say: Callable[[str], None] = lambda line: None) -> None:
        self._repository = repository
        self._say = say

    @property
    def cases(self) -> "Cases":
        from tacitly.api.cases import Cases

        return Cases(self._repository, self._say)

    def add(self, sources: Sequence[str | Path] = (), options: Options = _DEFAULTS, embed: bool = True) -> Added:
        """Read packages, files and folders, or else the project's direct dependencies.

        If one cannot be read, the others are stored before the error is raised.
        """
        from tacitly.api.launch import complete, environment_for

        names = [sources] if isinstance(sources, str | Path) else sources
        intake, results = self._intake(), dict[str, Source | TacitlyError]()
        packages = [] if names else self._dependencies()
        for name in map(str, names):
            try:
                if path := self._path(name):
                    results[name] = intake.add_path(path)
                else:
                    packages.append(name)
            except (TacitlyError, OSError) as error:
                results[name] = TacitlyError(error)
        if packages:
            environment = environment_for(self._repository, options)
            read, python = complete(intake.add_packages(environment, packages)), environment.interpreter.executable
            results |= {
                name: read.get(name) or TacitlyError(f"{name} is not installed in {python}.") for name in packages
            }
        added = list(dict.fromkeys(result for result in results.values() if isinstance(result, Source)))
        errors = [str(result) for result in results.values() if isinstance(result, TacitlyError)]
        if added:
            self._follow(embed and not (errors and names))
        if errors and (names or not added):
            kept = [f"Added all the same: {', '.join(source.name for source in added)}."] * bool(added)
            raise TacitlyError("\n".join([*errors, *kept]))
        return Added(added, errors)

    def sources(self) -> list[Source]:
        """As they were last read."""
        return self._store.sources() if self._repository.has_local("library.db") else []

    def stale(self) -> list[Source]:
        """Those that were upgraded, edited or removed since they were read."""
        return [source for source in self.sources() if is_stale(self._repository.root, source)]

    def refresh(self) -> list[Source]:
        """Read the stale sources again, and give those that were. One that has become unreadable keeps its entries."""
        renewed = []
        for source in self.stale():
            try:
                renewed.append(self._read_again(source))
            except (TacitlyError, OSError) as error:
                self._say(f"{source.name} has changed, but its earlier entries stay: {error}")
        if renewed:
            self._follow(embed=False)
        return renewed

    def show(self, name: str) -> Shown:
        """By id, by another public name, or by an end of its id that only one entry has."""
        self.refresh()
        store = self._store
        entry = store.get(name) or self._ending_in(name)
        relations = [*store.outgoing(entry.id), *store.incoming(entry.id)]
        return Shown(entry, store.aliases(entry.id), relations, self.uses().get(entry.id, []))

    def uses(self) -> dict[str, list[str]]:
        """For each entry that the repository uses, the functions that do."""
        from tacitly.library.links import find_links

        return find_links(self._repository, self._store) if self.sources() else {}

    def remove(self, names: Sequence[str]) -> list[Source]:
        """By the name in `sources`, or as it was added. Cases stay."""
        chosen = list(dict.fromkeys(map(self.source, [names] if isinstance(names, str) else names)))
        for source in chosen:
            self._store.remove(source.name)
        self._follow(embed=False)
        return chosen

    def source(self, name: str) -> Source:
        root, sources = self._repository.root, self.sources()
        places = {Path(os.path.realpath(base / os.path.expanduser(name))) for base in (Path.cwd(), root)}
        matches = [
            *(source for source in sources if _plain(name) in map(_plain, (source.name, source.distribution or "/"))),
            *(source for source in sources if source.kind != "package" and root / source.name in places),
            *(source for source in sources if source.prefix and name in (source.prefix, Path(source.name).name)),
        ]
        if not matches:
            raise TacitlyError(f"{name} is not in the library. `tacitly library list` names what is.")
        return matches[0]

    @cached_property
    def _store(self) -> LibraryStore:
        return LibraryStore(self._repository)

    def _intake(self) -> "Intake":
        from tacitly.library.intake import Intake

        return Intake(self._repository, self._store, self._say)

    def _path(self, name: str) -> Path | None:
        """None for what can only be a package. A folder with nothing to read does not hide one of its name."""
        from tacitly.library.sources.paths import is_path_like, kind_of

        if not name.strip():
            raise TacitlyError("The name of a source is empty.")
        for base in (self._repository.root, Path.cwd()):
            path = base / os.path.expanduser(name)
            if path.exists() and (is_path_like(name) or path.suffix or kind_of(path)):
                return path.resolve()
        if is_path_like(name):
            raise TacitlyError(f"There is no file or folder {name}.")
        return None

    def _dependencies(self) -> list[str]:
        from tacitly.library.sources.dependencies import direct_dependencies

        if names := direct_dependencies(self._repository.root):
            return names
        raise TacitlyError("The project lists no dependencies. Name what to add: `tacitly library add NAME`.")

    def _read_again(self, source: Source) -> Source:
        from tacitly.api.launch import complete, environment_for

        intake = self._intake()
        if source.kind != "package":
            path = self._repository.root / source.name
            self._say(f"{source.name} has changed.")
            return intake.add_path(path) if path.exists() else intake.mark_gone(source, source.watched)
        python = source.python if os.path.exists(source.python) else os.environ.get("TACITLY_PYTHON")
        environment = environment_for(self._repository, Options(python=python))
        result = complete(intake.add_packages(environment, [source.name])).get(source.name)
        if isinstance(result, TacitlyError):
            raise result
        if result is None:
            self._say(f"{source.name} is no longer installed.")
            return intake.mark_gone(source, (source.python, *map(str, environment.interpreter.site_folders)))
        if result.name != source.name:
            self._store.remove(source.name)
        return result

    def _ending_in(self, name: str) -> Entry:
        named = sorted(self._store.named(name.rpartition(".")[2]), key=lambda entry: bool(entry.inherited_from))
        ending = [entry for entry in named if entry.id.endswith(f".{name}")]
        if len(ending) == 1:
            return ending[0]
        close = ", ".join(entry.id for entry in (ending or named)[:_SUGGESTIONS])
        problem = f"{len(ending)} entries are called {name}." if ending else f"There is no entry {name}."
        raise TacitlyError(f"{problem} " + (f"Try one of {close}." if close else "`tacitly retrieve` searches."))

    def _follow(self, embed: bool) -> None:
        """Bring what is derived from the entries up to date."""
        self.cases.relink()
        self.cases.prepare(embed)


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")
