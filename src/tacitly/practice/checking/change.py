"""How the work tree's code differs from an earlier state of it."""

import ast
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from importlib.util import decode_source
from pathlib import PurePosixPath

from tacitly.graph import Function, Graph
from tacitly.graph.syntax.outline import Outline
from tacitly.graph.syntax.parsing import parse, require_source_size
from tacitly.graph.units import path_of
from tacitly.lessons.moves import renames as renames_between
from tacitly.practice.checking.renames import find_renames, names_in, renamed
from tacitly.project.repository import is_product_path
from tacitly.trials.environment import Environment
from tacitly.trials.runtime.rewrite import DEFINITIONS


class Change:
    """`old` holds each changed file's earlier content, or None for a file that is new.

    Changes that share `texts` read each present file once between them.
    """

    def __init__(
        self,
        environment: Environment,
        graph: Graph,
        old: Mapping[str, bytes | None],
        current_id: Callable[[str], str],
        texts: dict[str, str] | None = None,
    ) -> None:
        self._current_id = current_id
        self.environment = environment
        self.graph = graph
        self.old = old
        self.paths = [path for path in old if is_product_path(path)]
        self.before, self.after = cache(self._before), cache(self._after)
        self._texts = {} if texts is None else texts

    def text(self, path: str) -> str:
        """As it is now; empty where it is gone."""
        if path not in self._texts:
            file = self.environment.repository.root / path
            self._texts[path] = text_of(file.read_bytes() if path in self._files else None)
        return self._texts[path]

    def old_text(self, path: str) -> str:
        return text_of(self.old[path]) if path in self.old else self.text(path)

    def source(self, function: Function) -> str:
        return source_in(self.text(function.path), function)

    def old_source(self, function: Function) -> str:
        return source_in(self.old_text(function.path), function)

    def first_edited_line(self, function: Function) -> int:
        old = self.before(function.id)
        texts = [self.source(function), self.old_source(old) if old else ""]
        return function.line + os.path.commonprefix(texts).count("\n")  # noqa: RUF071 (these are not paths)

    def _before(self, id: str) -> Function | None:
        """The function of that id, as it was."""
        for name in (id, self._current_id(id)):  # it may have been renamed earlier still
            if function := self._old_functions.get(name) if path_of(name) in self.paths else self.graph.function(name):
                return function
        return None

    def _after(self, id: str) -> Function | None:
        """What has become of the function that had that id."""
        if function := self.graph.function(id) or self.graph.function(self._current_id(id)):
            return function
        name = renamed(id.partition("::")[2], self.renames)
        heirs = [new for new in self.edited if not self.before(new.id)]
        in_order = (
            [new for new in heirs if new.id == f"{path_of(id)}::{name}"],
            [new for new in heirs if new.id.partition("::")[2] == name],
            [new for new in heirs if new.name == name.rpartition(".")[2]],
            [] if path_of(id) in self._files else self._namesakes_in_new_home(id),
        )
        return next((found[0] for found in in_order if len(found) == 1), None)

    def _namesakes_in_new_home(self, id: str) -> list[Function]:
        """Where its file is gone: in the files that hold most of that file's functions."""
        names = {old.qualname for old in self._old_functions.values() if old.path == path_of(id)}
        qualname = id.partition("::")[2]
        return [
            new
            for new in self.graph.named(qualname.rpartition(".")[2])
            if new.qualname == qualname and not new.is_test
            if len(names & {one.qualname for one in self.graph.in_file(new.path)}) > max(len(names) / 2, 1)
        ]

    @cached_property
    def moves(self) -> dict[str, str]:
        """By dotted name, where the modules that are gone went, and the functions and classes that left others."""
        module_of, moves = self.environment.module_of, {}
        homes: dict[str, Counter[str]] = defaultdict(Counter)
        for old in self.removed:
            if (new := self.after(old.id)) and new.path != old.path:
                homes[old.path][new.path] += 1
                name = old.qualname.partition(".")[0]
                if name == new.qualname.partition(".")[0] and name not in names_in(self.text(old.path)):
                    moves[f"{module_of(old.path)}.{name}"] = f"{module_of(new.path)}.{name}"
        present = {module_of(path) for path in self.environment.sources} if homes else set()
        for path, counts in homes.items():
            before, after = module_of(path), module_of(counts.most_common(1)[0][0])
            while before and after and not any(f"{one}.".startswith(f"{before}.") for one in present):
                moves[before] = after
                before, after = before.rpartition(".")[0], after.rpartition(".")[0]  # its package may have moved too
        return moves

    def renamed_functions(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of functions and classes that differ between these ids and their successors'."""
        return renames_between((id, function.id) for id in ids if (function := self.after(id)))

    @cached_property
    def edited(self) -> list[Function]:
        """The functions that are new or have other syntax, as they are now."""
        known = {(old.id, old.fingerprint) for old in self._old_functions.values()}
        return [
            new for path in self.paths for new in self.graph.in_file(path) if (new.id, new.fingerprint) not in known
        ]

    @cached_property
    def removed(self) -> list[Function]:
        return [old for old in self._old_functions.values() if not self.graph.function(old.id)]

    @cached_property
    def touched(self) -> set[str]:
        """The edited functions, and those that use a changed constant, class, import or file, or a removed function."""
        return {function.id for function in self.edited} | self.touched_from_outside

    @cached_property
    def touched_from_outside(self) -> set[str]:
        ids: set[str] = set()
        names = {function.name for function in self.removed}
        for path in self.paths:
            old, new = (dict(_declarations(text)) for text in (self.old_text(path), self.text(path)))
            if differing := old.keys() ^ new.keys():
                ids.update(function.id for function in self.graph.in_file(path))
                names.update(*((old | new)[declaration] for declaration in differing))
        files = {PurePosixPath(path).name for path in self.old if not path.endswith(".py")}
        for path in self.environment.sources if names or files else ():
            text = self.text(path)
            if any(file in text for file in files):
                ids.update(function.id for function in self.graph.in_file(path))
            elif any(name in text for name in names):
                ids.update(f.id for f in self.graph.in_file(path) if names & names_in(source_in(text, f)))
        return ids

    @cached_property
    def lost_names(self) -> set[str]:
        """Those that some changed file no longer holds."""
        return {name for path in self.paths for name in names_in(self.old_text(path)) - names_in(self.text(path))}

    @cached_property
    def new_names(self) -> set[str]:
        return {name for path in self.paths for name in names_in(self.text(path)) - names_in(self.old_text(path))}

    @cached_property
    def renames(self) -> dict[str, str]:
        """A public name counts as renamed only once no file uses it: else one end of a contract was left behind."""
        found = (find_renames(self.old_text(path), self.text(path)).items() for path in self.paths)
        return {old: new for pairs in found for old, new in pairs if old[0] == "_" or not self.is_in_use(old)}

    def is_in_use(self, name: str) -> bool:
        return any(name in text and name in names_in(text) for text in map(self.text, self.environment.sources))

    @cached_property
    def _files(self) -> set[str]:
        return set(self.environment.files)

    @cached_property
    def _old_functions(self) -> dict[str, Function]:
        return {function.id: function for path in self.paths for function in functions_in(path, self.old_text(path))}


def text_of(content: bytes | None) -> str:
    try:
        require_source_size(len(content or b""))
        return decode_source(content or b"")
    except (SyntaxError, ValueError):
        return ""


def functions_in(path: str, text: str) -> list[Function]:
    try:
        return Outline(path, text, "").functions
    except (SyntaxError, ValueError, RecursionError):
        return []


def source_in(text: str, function: Function) -> str:
    return "\n".join(text.split("\n")[function.line - 1 : function.end_line])


def _declarations(text: str) -> Iterator[tuple[str, set[str]]]:
    """The syntax of each statement outside functions, with the names by which other files could feel it."""
    try:
        pending = [("", node) for node in parse(text).body]
    except (SyntaxError, ValueError, RecursionError):
        pending = []
    for owner, node in pending:
        if isinstance(node, ast.ClassDef):
            pending += [(node.name, member) for member in node.body]
            node.body = []
            yield owner + ast.dump(node), {node.name}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield ast.dump(node), {alias.asname or alias.name for alias in node.names if getattr(node, "level", 0)}
        elif not isinstance(node, DEFINITIONS):
            names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
            bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            yield (
                owner + ast.dump(node),
                (bound or {name.id for name in names}) | ({owner} if owner and names else set()),
            )
