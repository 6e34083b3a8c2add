"""Finds the functions that an id, a place in a file or a task's text is about."""

import math
import os
import re
from functools import cached_property

from tacitly.graph import Function, Graph
from tacitly.graph.descriptions import Descriptions
from tacitly.graph.outlines import Outlines
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_PLACE = re.compile(r"(?P<path>.+?\.py)(:(?P<first>\d{1,9})([-:,](?P<last>\d{1,9}))?)?")
_MENTIONED_PLACE = re.compile(
    r"(?:File \"([^\"\n]+\.py)|(?<![\w./\\-])([\w./\\-]+\.py)\b)"
    r"(?:::([\w.]+\w)|(?::|#L|\", line )(\d{1,9})(?:, in (\w+))?)?"
)
_NAME = re.compile(r"(`?)\b([^\W\d]\w*(?:\.\w+)*)(\(?)")
# A capital letter marks a class, except at the start of a sentence.
_CLASS = re.compile(r"(?:(?<=[\w,] )|(?<=\w\.)|(?<=[`(]))([A-Z]\w+)|\b([A-Z][a-z]+[A-Z]\w*|[A-Z]\w+(?= class\b))")
_MAX_NAMESAKES = 5
_MAX_NAMES = 200
_MAX_CHARACTERS = 20_000


def find_function(graph: Graph, name: str) -> Function:
    """By id, or by a name that only one function has."""
    if function := graph.function(name.replace("\\", "/").removeprefix("./")):
        return function
    path, _, qualname = name.rpartition("::")
    namesakes = graph.named(qualname)
    matching = [function for function in namesakes if function.path.endswith(path)]
    matching = [function for function in matching if not function.is_test] or matching
    if len(matching) == 1:
        return matching[0]
    similar = matching or namesakes or graph.named(qualname.rpartition(".")[2])
    hint = f"Did you mean {' or '.join(f.id for f in similar[:5])}?" if similar else "`tacitly graph` lists them."
    raise TacitlyError(f"{'Several functions are' if matching else 'No function is'} called {name}. {hint}")


def find_targets(repository: Repository, graph: Graph, target: str) -> list[Function]:
    return Targets(repository, graph, Outlines(repository)).find(target)


class Targets:
    """Lines are those of the files as they are, even where the graph is behind."""

    def __init__(self, repository: Repository, graph: Graph, outlines: Outlines) -> None:
        self._repository, self.graph, self._outlines = repository, graph, outlines

    @cached_property
    def descriptions(self) -> Descriptions:
        return Descriptions(self._repository, self.graph)

    def find(self, target: str) -> list[Function]:
        """A single word that is meant as an id or a file, and is none, is an error."""
        graph, target = self.graph, target.encode(errors="replace").decode().strip()
        is_one_word = len(target.split()) == 1
        if function := graph.function(target):
            return [function]
        if is_one_word and "::" in target:
            return [find_function(graph, target)]
        if place := _PLACE.fullmatch(target):
            if path := self._own_path(place["path"]):
                first = int(place["first"] or 1)
                last = int(place["last"] or first) if place["first"] else math.inf
                return self._at(path, first, max(first, last))
            if is_one_word:
                raise TacitlyError(
                    f"{place['path']} is not a file of {self._repository.root}. -C DIR names another repository."
                )
        return (graph.named(target) if is_one_word else []) or self.in_text(target)

    def in_text(self, text: str) -> list[Function]:
        """What the text points at or names; else its classes, what it describes, or the files that it mentions."""
        if len(text) > _MAX_CHARACTERS:  # a pasted log: the request is before or after it
            text = f"{text[: _MAX_CHARACTERS // 2]}\n{text[-_MAX_CHARACTERS // 2 :]}"
        found: list[Function] = []
        files: dict[str, list[Function]] = {}
        for quoted, bare, qualname, line, name in dict.fromkeys(_MENTIONED_PLACE.findall(text)):
            if path := self._own_path(quoted or bare) or self._path_ending(quoted or bare):
                functions = files[path] = files.get(path) or self.graph.in_file(path)
                at_line = self._at(path, int(line), int(line)) if line else []
                # A traceback can be from another version, in which only the name is the same.
                named = [f for f in at_line if f.name == name] or [f for f in functions if f.name == name]
                found += [f for f in functions if f.qualname == qualname] or named[:_MAX_NAMESAKES] or at_line
        in_files = [function for functions in files.values() for function in functions]
        prose = _MENTIONED_PLACE.sub("", text)
        found += self._named(prose, in_files)
        found = found or self._of_classes(prose, in_files) or self.descriptions.best(prose, in_files) or in_files
        return list(dict.fromkeys(found))

    def _of_classes(self, text: str, in_files: list[Function]) -> list[Function]:
        """Their methods; only those that the text describes, if it describes any."""
        names = {name for match in _CLASS.findall(text) for name in match if name}
        methods = self.graph.of_classes(names) if names else []
        paths = {function.path for function in in_files}
        methods = [method for method in methods if method.path in paths] or methods
        if not 0 < len({(method.path, _class_of(method)) for method in methods}) <= _MAX_NAMESAKES:
            return []
        return self.descriptions.best(text, methods) or methods

    def _named(self, text: str, in_files: list[Function]) -> list[Function]:
        like_code = {
            name: None
            for quote, name, parenthesis in _NAME.findall(text)
            if quote or parenthesis or "_" in name or "." in name or name[1:] != name[1:].lower()
        }
        found = []
        for name in list(like_code)[:_MAX_NAMES]:
            namesakes = self.graph.named(name) or self.graph.named(name.rpartition(".")[2])
            namesakes = [function for function in namesakes if not function.is_test]
            namesakes = [function for function in namesakes if function in in_files] or namesakes
            if len(namesakes) > 1:  # "`save` of Model"
                namesakes = [f for f in namesakes if re.search(rf"\b{_class_of(f)}\b", text)] or namesakes
            found += namesakes if len(namesakes) <= _MAX_NAMESAKES else []
        return found

    def _at(self, path: str, first: int, last: float) -> list[Function]:
        ids = {s.id for s in self._outlines.functions(path).values() if s.first_line <= last and s.end_line >= first}
        return [function for function in self.graph.in_file(path) if function.id in ids]

    def _own_path(self, text: str) -> str:
        text = text.replace("\\", "/")
        return self._repository.own_path(text) or self._repository.own_path(text, os.getcwd())

    def _path_ending(self, text: str) -> str:
        """The one file that a bare name stands for, or a path from another machine."""
        path = f"/{text}".replace("\\", "/")
        alike = self.graph.files_called(path.rpartition("/")[2])
        alike = [own for own in alike if f"/{own}".endswith(path) or path.endswith(f"/{own.removeprefix('src/')}")]
        return alike[0] if len(alike) == 1 else ""


def _class_of(function: Function) -> str:
    return function.qualname.rpartition(".")[0].rpartition(".")[2] or "$^"
