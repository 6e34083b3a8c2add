"""How the code has moved since a lesson was proved, and whether the lesson's words still fit it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from tacitly.graph import Function, Graph
from tacitly.graph.units import path_of
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.lesson import Lesson
from tacitly.practice.checking.affected import Family, quoted_names
from tacitly.practice.checking.change import Change, functions_in, text_of
from tacitly.practice.checking.history import History
from tacitly.practice.checking.renames import NAME, names_in
from tacitly.trials.environment import Environment
from tacitly.trials.runtime.rewrite import parse_definition

_HELPER_DEPTH = 2
_USE = re.compile(r"""\.(\w+)|(\w+)(?=\(|=[^=])|(?:[{,]\s*["'](\w+)["']:)|(?:\[|(?<=get|pop)\()["'](\w+)["']""")
_PROSE_OR_STRING = re.compile(r"""(?s)("{3}.*?"{3}|#[^\n]*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')""")
_DRILL_RULE = re.compile(r"`[^`]+` must (?:also do|use|pass|put) `([^`]+)`")


class Past:
    """Finds in git the files as they were when a lesson was proved: only their fingerprints are stored."""

    def __init__(self, environment: Environment, graph: Graph, freshness: Freshness) -> None:
        self._environment = environment
        self._graph = graph
        self._freshness = freshness
        self._contents = cache(History(environment.repository).versions_of)
        self._fingerprints = cache(_fingerprints)
        self._texts: dict[str, str] = {}

    def change_since(self, family: Family) -> Change:
        """A file whose earlier state git does not have is left out."""
        wanted: dict[str, dict[str, str]] = defaultdict(dict)
        for member in [*(one for one in family.members[1:] if one.status != "retired"), family.lesson]:
            for id, syntax in member.fingerprints.items():
                wanted[path_of(id)][id] = syntax
        old = {}
        for path, fingerprints in wanted.items():
            differing = {id: syntax for id, syntax in fingerprints.items() if self.differs(id, syntax)}
            for content in self._contents(path) if differing else ():
                then = self._fingerprints(path, content)
                if (known := differing.keys() & then) and all(then[id] == differing[id] for id in known):
                    old[path] = content
                    break
        return Change(self._environment, self._graph, old, self._freshness.current_id, self._texts)

    def differs(self, id: str, syntax: str) -> bool:
        """Even if only by a rename or a move, which leaves a lesson true and its witness behind."""
        span = self._freshness.outlines.span(id)
        return not span or span.fingerprint != syntax


def _fingerprints(path: str, content: bytes) -> dict[str, str]:
    return {function.id: function.fingerprint for function in functions_in(path, text_of(content))}


def outdated_words(lesson: Lesson, change: Change) -> str:
    """What the words say that the code no longer bears out, if anything. They already have the new names."""
    words = f"{lesson.trigger} {lesson.content}"
    ids = [lesson.anchor, *lesson.related]
    attempt = lesson.witness.attempt if lesson.witness else ""
    known = names_in(" ".join([*map(change.old_text, change.paths), *ids, _without_docstring(attempt)]))
    for name in sorted(quoted_names(lesson) & known):
        if not change.is_in_use(name):
            return f"it names `{name}`, which is gone"
    for id in ids:
        old, new = change.before(id), change.after(id)
        is_named = id == lesson.anchor or re.search(rf"\b{re.escape(id.partition('::')[2])}\b", words)
        if is_named and not new:
            return f"{id} is gone"
        if is_named and old and new and (gone := next(_no_longer_in(lesson, change, old, new), None)):
            return f"`{new.qualname}` no longer has `{gone}`"
    if lesson.origin == "drill" and (rule := _DRILL_RULE.match(lesson.content)):
        # This needs no history, which a shallow clone lacks.
        home = change.after(lesson.anchor)
        source = change.source(home) if home else "pass"
        with suppress(SyntaxError):
            if _squeezed(rule[1].removesuffix("...")) not in _squeezed(source + ast.unparse(parse_definition(source))):
                return f"{lesson.anchor} no longer has `{rule[1]}`"
    return ""


def _no_longer_in(lesson: Lesson, change: Change, old: Function, new: Function) -> Iterator[str]:
    before = _without_docstring(change.old_source(old))
    if lesson.origin == "drill":  # it quotes the code itself
        now = _squeezed(change.source(new))
        quotes = (quote.removesuffix("...") for quote in lesson.content.split("`")[1::2])
        yield from (quote for quote in quotes if _squeezed(quote) in _squeezed(before) and _squeezed(quote) not in now)
    else:
        yield from sorted(dropped_names(lesson, change, old, new))


def dropped_names(lesson: Lesson, change: Change, old: Function, new: Function) -> set[str]:
    """The attributes, callees, keywords and keys that the lesson quotes, lost by the function and its helpers."""
    used = _USE.findall(_without_docstring(change.old_source(old)))
    lost = {change.renames.get(name, name) for pair in used for name in pair} & quoted_names(lesson) - {old.name}
    if lost <= names_in(_without_docstring(change.source(new))):
        return set()
    reached = {new}
    for _ in range(_HELPER_DEPTH):
        calls = {edge.target for one in reached for edge in change.graph.outgoing(one.id) if edge.kind == "call"}
        callees = filter(None, map(change.graph.function, calls))
        reached |= {one for one in callees if one in change.edited or one.name not in names_in(change.old_source(old))}
    kept = names_in(" ".join(_without_docstring(change.source(one)) for one in reached))
    gained = kept - names_in(change.old_source(old))
    return {name for name in lost - kept if not gained & _constants_holding(change, name)}


def _constants_holding(change: Change, key: str) -> set[str]:
    assignment = re.compile(rf"""(?m)^\s*(\w+)(?::[^=\n]+)? = ["']{re.escape(key)}["']""")
    texts = map(change.text, change.environment.sources)
    return {name for text in texts if key in text for name in assignment.findall(text)}


def repeated_mistake(family: Family, change: Change, old: Function, new: Function) -> str:
    """A name that this function has lost, and whose loss is the very mistake that was proved in another.

    Empty if it may only have moved: into another edited function, or by inlining what it names.
    """
    gained = names_in(change.source(new)) - names_in(change.old_source(old))
    for name in sorted(dropped_names(family.lesson, change, old, new)):
        others = (one for one in change.edited if one != new and name in names_in(change.source(one)))
        has_moved = any(
            not (was := change.before(one.id)) or _uses(change.source(one), name) > _uses(change.old_source(was), name)
            for one in others
        )
        bodies = (_without_docstring(change.source(one)).partition(":\n")[2] for one in change.graph.named(name))
        is_inlined = any(
            gained & set(re.findall(r"\w+(?=\()|(?<=\.)\w+", body)) for body in bodies
        ) or not change.is_in_use(name)
        for proof in () if has_moved or is_inlined else family.proofs:
            witness = proof.witness
            proved_in = witness and change.before(witness.function)
            if witness and proved_in and _uses(witness.attempt, name) < _uses(change.old_source(proved_in), name):
                return name
    return ""


def _uses(source: str, name: str) -> int:
    return NAME.findall(_without_docstring(source)).count(name)


def _without_docstring(source: str) -> str:
    return _PROSE_OR_STRING.sub(lambda found: found[2] or "", source)


def _squeezed(code: str) -> str:
    """The same however it is wrapped and quoted."""
    return re.sub(r"\s|,(?=\s*[)\]}])", "", code).replace('"', "'")
