"""Proposes drills: omissions that the graph or the codebase's habits suggest are part of a contract."""

import ast
import asyncio
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tacitly.graph import Edge, Function
from tacitly.practice.evident import is_evident
from tacitly.practice.omissions import Omission, omissions
from tacitly.practice.studio import Skipped, Studio
from tacitly.project.digest import digest
from tacitly.trials.survey import Survey

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_GUARDING_WRAPPERS = {"copy", "deepcopy", "lower", "casefold", "strip"}
_EVERYDAY = 10  # a call that more functions make than this is the ordinary way to do things
_PASSES_STATE_ON = re.compile(r"copy|clone|^__(eq|ne|hash|repr|getstate)__$")
_COPIES = {"copy", "deepcopy"}


@dataclass(frozen=True)
class Reading:
    reader: Function
    edge: Edge


@dataclass(frozen=True)
class Drill:
    function: Function
    omission: Omission
    callee: Function | None
    readers: list[Reading]
    """Who reads what the omitted code writes."""
    peers: list[Function]
    """Other functions that do the same thing."""
    tests: int
    """The set of tests that run the statement."""

    @property
    def key(self) -> str:
        node = self.omission.node
        place = node.lineno, node.col_offset, ast.dump(self.omission.replacement)
        return digest(self.function.id, self.function.fingerprint, place, self.tests.bit_count())

    @property
    def rule(self) -> str:
        """The same for every drill that would teach the same lesson, and that lesson's id."""
        owner = self.callee.id if self.callee else self.readers[0].edge.via if self.readers else self.function.path
        subject = self.omission.callee if self.omission.kind == "keyword" else self.omission.subject
        return digest(self.omission.kind, subject, owner)

    @property
    def is_habit(self) -> bool:
        """Whether others doing the same is reason enough for a lesson, with no reader to name."""
        return self.omission.kind == "wrapper" or bool(self.peers and self.callee and self.omission.is_routine)

    @property
    def promise(self) -> float:
        return min(len(self.peers), 4) + 2 * bool(self.readers) + (self.omission.kind in ("write", "call"))


async def propose_drills(studio: Studio, survey: Survey, only: set[str]) -> list[Drill]:
    """The most promising first."""
    found: list[Drill] = []
    doers: dict[tuple[str, str], dict[Function, None]] = defaultdict(dict)
    for function in studio.functions:
        if function.is_nested or function.path not in survey.lines:
            continue
        await asyncio.sleep(0)  # on a large repository, lets the time limit and Ctrl-C in
        with suppress(Skipped):
            definition = studio.definition(function)
            calls = [edge for edge in studio.graph.outgoing(function.id) if edge.kind == "call"]
            for omission in omissions(definition):
                drill = _drill(studio, survey, function, calls, omission)
                if function.name in _CONSTRUCTORS and omission.kind == "write" and not drill.callee:
                    continue  # giving an attribute its first value is no contract
                doers[drill.rule, omission.habit][function] = None
                if (
                    drill.tests
                    and function.id in (only or {function.id})
                    and not is_evident(function, definition, omission)
                ):
                    found.append(drill)
    for drill in found:
        drill.peers.extend(peer for peer in doers[drill.rule, drill.omission.habit] if peer != drill.function)
    return sorted(filter(_has_other_end, found), key=lambda drill: (-drill.promise, -drill.tests.bit_count()))


def _drill(studio: Studio, survey: Survey, function: Function, calls: list[Edge], omission: Omission) -> Drill:
    offset = function.line - 1
    span = set(range(omission.statement.lineno + offset, (omission.node.end_lineno or 0) + offset + 1))
    called = (e.target for e in calls if span & {*e.source_lines})
    callees = (studio.by_id[name] for name in called if name in studio.by_id)
    callee = next((c for c in callees if c.qualname.removesuffix(".__init__").split(".")[-1] == omission.callee), None)
    if callee and omission.kind != "wrapper":
        flows = [edge for edge in studio.state_flows(callee.id) if not edge.via.startswith("key ")]
    else:
        flows = [edge for edge in studio.state_flows(function.id) if span & {*edge.target_lines}]
    if not callee or omission.kind == "keyword":
        flows = [edge for edge in flows if re.findall(r"\w+", edge.via)[-1] in omission.names]
    readers = {studio.by_id[e.source]: e for e in flows if e.source in studio.by_id}
    readings = [
        Reading(reader, edge)
        for reader, edge in readers.items()
        if reader not in (function, callee) and not _PASSES_STATE_ON.search(reader.name)
    ]
    return Drill(function, omission, callee, readings, [], survey.running(function.path, min(span)))


def _has_other_end(drill: Drill) -> bool:
    omission = drill.omission
    if omission.kind != "wrapper" and drill.callee and len(drill.peers) > _EVERYDAY:
        return False
    if omission.kind != "wrapper":
        return bool(drill.readers) or drill.is_habit
    if drill.callee:
        return bool(drill.peers) and drill.callee.name not in _CONSTRUCTORS
    return omission.callee in _COPIES or (omission.callee in _GUARDING_WRAPPERS and len(drill.peers) > 1)
