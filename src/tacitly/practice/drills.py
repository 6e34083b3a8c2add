"""Proposes drills: omissions that the graph or the codebase's habits suggest are part of a contract."""

import ast
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tacitly.graph import Function
from tacitly.practice.omissions import Omission, omissions
from tacitly.practice.studio import Skipped, Studio
from tacitly.project.digest import digest
from tacitly.project.words import words
from tacitly.trials.runtime.rewrite import Definition
from tacitly.trials.survey import Survey

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_GUARDING_WRAPPERS = {"copy", "deepcopy", "lower", "casefold", "strip", "sorted"}


@dataclass(frozen=True)
class Drill:
    function: Function
    omission: Omission
    callee: Function | None
    readers: list[tuple[Function, str]]
    """Who reads what the omitted code writes, and what that is."""
    peers: list[Function]
    """Other functions that do the same thing."""
    tests: int
    """The set of tests that run the statement."""

    @property
    def key(self) -> str:
        node = self.omission.node
        place = node.lineno, node.col_offset, ast.dump(self.omission.replacement)
        return digest(self.function.id, self.function.fingerprint, place)

    @property
    def rule(self) -> str:
        """The same for every drill that would teach the same lesson."""
        owner = self.callee.id if self.callee else self.readers[0][1] if self.readers else self.function.path
        return digest(self.omission.kind, self.omission.subject, owner)

    @property
    def promise(self) -> float:
        return min(len(self.peers), 4) + 2 * bool(self.readers) + (self.omission.kind in ("write", "call"))


def propose_drills(studio: Studio, survey: Survey, only: set[str]) -> list[Drill]:
    """The most promising first."""
    found: list[Drill] = []
    doers: dict[str, dict[Function, None]] = defaultdict(dict)
    for function in studio.functions:
        if function.is_nested or function.path not in survey.lines:
            continue
        with suppress(Skipped):
            definition = studio.definition(function)
            for omission in omissions(definition):
                drill = _drill(studio, survey, function, omission)
                doers[drill.rule][function] = None
                if (
                    drill.tests
                    and function.id in (only or {function.id})
                    and not _is_evident(drill, definition)
                ):
                    found.append(drill)
    for drill in found:
        drill.peers.extend(peer for peer in doers[drill.rule] if peer != drill.function)
    return sorted(filter(_has_other_end, found), key=lambda drill: (-drill.promise, -drill.tests.bit_count()))


def _drill(studio: Studio, survey: Survey, function: Function, omission: Omission) -> Drill:
    graph, offset = studio.graph, function.line - 1
    line = omission.statement.lineno + offset
    span = range(line, (omission.node.end_lineno or 0) + offset + 1)
    calls = [
        e for e in graph.outgoing(function.id) if e.kind == "call" and any(n in span for n in e.source_lines)
    ]
    callees = [callee for edge in calls if (callee := graph.function(edge.target)) and not callee.is_test]
    callee = next(
        (c for c in callees if omission.callee in c.qualname.removesuffix(".__init__").split(".")[-1:]), None
    )
    edges = [edge for edge in graph.incoming(function.id) if edge.kind == "data" and edge.via != "result"]
    edges = [edge for edge in edges if any(n in span for n in edge.target_lines)]
    if omission.kind == "key":
        edges = [edge for edge in edges if f'"{omission.subject}"' in edge.via]
    elif omission.kind == "write" and not callee:
        edges = [
            edge for edge in edges if words(edge.via.rpartition(".")[2]) & words(omission.subject)
        ] or edges
    elif omission.kind in ("write", "call") and callee:
        edges = [edge for edge in graph.incoming(callee.id) if edge.kind == "data" and edge.via != "result"]
    elif omission.kind == "keyword":
        edges = [edge for edge in graph.incoming(callee.id) if edge.kind == "data"] if callee else []
        edges = [edge for edge in edges if omission.text.partition("=")[0] in edge.via]
    readers = [(reader, edge.via) for edge in edges if (reader := graph.function(edge.source))]
    readers = [pair for pair in readers if not pair[0].is_test and pair[0] not in (function, callee)]
    return Drill(function, omission, callee, readers, [], survey.running(function.path, line))


def _is_evident(drill: Drill, definition: Definition) -> bool:
    """Whether it is the function's stated job, which nobody would leave out."""
    function, omission = drill.function, drill.omission
    if function.name in _CONSTRUCTORS and omission.kind == "write" and not drill.callee:
        return True
    if omission.kind in ("write", "call") and function.statements == 1:
        return True
    subject = omission.text.partition("=")[0] if omission.kind == "keyword" else omission.subject
    return words(subject) <= words(f"{function.name} {ast.get_docstring(definition) or ''}")


def _has_other_end(drill: Drill) -> bool:
    omission = drill.omission
    if omission.kind == "wrapper":
        is_helper = drill.callee is not None and drill.callee.name not in _CONSTRUCTORS
        return bool(drill.peers) and (is_helper or omission.callee in _GUARDING_WRAPPERS)
    return bool(drill.readers or (drill.peers and drill.callee))
