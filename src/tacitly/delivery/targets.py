"""Finds the functions that an id, a place in a file or a task's text is about."""

import math
import os
import re
from collections import Counter

from tacitly.graph import Function, Graph
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository, is_product_path
from tacitly.project.words import words

_PLACE = re.compile(r"(?P<path>.+?\.py)(:(?P<first>\d+)([-:,](?P<last>\d+))?)?")
_MENTIONED_PLACE = re.compile(r"(?<![\w./\\-])([\w./\\-]+\.py)(?:::([\w.]+\w)|(?::|\", line )(\d+))?")
_NAME = re.compile(r"(`?)\b([^\W\d]\w*(?:\.\w+)*)(\(?)")
_MAX_NAMESAKES = 5
_MAX_DESCRIBED = 3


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


def functions_at(graph: Graph, path: str, first: int = 1, last: float = math.inf) -> list[Function]:
    return [f for f in graph.in_file(path) if f.first_line <= last and f.end_line >= first]


def find_targets(repository: Repository, graph: Graph, target: str) -> list[Function]:
    target = target.strip()
    is_one_word = len(target.split()) == 1
    if function := graph.function(target):
        return [function]
    if is_one_word and "::" in target:
        return [find_function(graph, target)]
    if place := _PLACE.fullmatch(target):
        if path := _own_path(repository, place["path"]):
            first = int(place["first"] or 1)
            last = int(place["last"] or first) if place["first"] else math.inf
            return functions_at(graph, path, first, max(first, last))
        if is_one_word:
            raise TacitlyError(f"{place['path']} is not a file of {repository.root}.")
    return (graph.named(target) if is_one_word else []) or _from_text(repository, graph, target)


def _own_path(repository: Repository, text: str) -> str | None:
    for base in (repository.root, os.getcwd()):
        path = os.path.realpath(os.path.join(base, text.replace("\\", "/")))
        if path.startswith(f"{repository.root}/") and os.path.isfile(path):
            return os.path.relpath(path, repository.root)
    return None


def _from_text(repository: Repository, graph: Graph, text: str) -> list[Function]:
    """What the text points at, else what it names, else what it describes."""
    found: list[Function] = []
    files: list[Function] = []
    for mention, qualname, line in _MENTIONED_PLACE.findall(text):
        if path := _own_path(repository, mention):
            files += graph.in_file(path)
            found += [function for function in graph.in_file(path) if function.qualname == qualname]
            found += functions_at(graph, path, int(line), int(line)) if line else []
    for quote, name, parenthesis in dict.fromkeys(_NAME.findall(_MENTIONED_PLACE.sub("", text))):
        if quote or parenthesis or "_" in name or "." in name or name[1:] != name[1:].lower():
            namesakes = [f for f in graph.named(name) or graph.named(name.rpartition(".")[2]) if not f.is_test]
            namesakes = [function for function in namesakes if function in files] or namesakes
            found += namesakes if len(namesakes) <= _MAX_NAMESAKES else []
    return (
        list(dict.fromkeys(found))
        or _described(files or [f for f in graph.functions() if is_product_path(f.path)], text)
        or files
    )


def _described(functions: list[Function], text: str) -> list[Function]:
    asked = words(text)
    # Splitting every name into words is slow, and most hold none of these even as a part.
    clue = re.compile("|".join(map(re.escape, asked)) or "$^")
    matches = {
        function: (words(function.name) & asked, words(f"{function.id} {function.summary}") & asked)
        for function in functions
        if not function.is_test and clue.search(f"{function.id} {function.summary}".lower())
    }
    counts = Counter(word for _, anywhere in matches.values() for word in anywhere)
    rarity = {word: math.log(1 + len(functions) / count) for word, count in counts.items()}
    scores = {
        function: sum(rarity[word] for word in (*in_name, *anywhere))
        for function, (in_name, anywhere) in matches.items()
        if in_name and len(anywhere) > 1
    }
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MAX_DESCRIBED]
    return [function for function in best if scores[function] >= 0.75 * scores[best[0]]]
