"""Looking up modules, their names and the members of classes, on behalf of one unit.

| Cell | Holds |
|---|---|
| `SCOPE:name` | the values of a name in a module, class or function |
| `CLASS@name` | the values that are stored in that attribute of its objects |
| `arguments ID`, `returns ID` | what a function is given, by position or keyword; what it gives |
| `top name`, `file SCOPE`, `package SCOPE` | the files and folders so named; which are code; packages |
| `order CLASS`, `heirs CLASS` | its method resolution order; that of each derived class |
| `names CLASS`, `fields CLASS`, `protocol CLASS` | what its body defines, annotates and demands |
| `definers name`, `holders name` | the classes whose body defines it; on whose objects it is stored |
"""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from tacitly.graph.analysis.board import Board, Content, Writes
from tacitly.graph.analysis.values import EMPTY, Values, one
from tacitly.graph.units import Unit, path_of, tier_of
from tacitly.project.repository import is_test_path

_MOST_FOLLOWED_OVERRIDES = 8
"""With more, values flow only through the base method, and only a dispatcher calls the rest."""
_MOST_OVERRIDES = 32
"""With more, a call is linked to the base method alone. Sibling edges lead on from there."""

Ts = TypeVarTuple("Ts")
T = TypeVar("T")
S = TypeVar("S", bound="Symbols")


def shared(lookup: Callable[[S, *Ts], T]) -> Callable[[S, *Ts], T]:
    """Look up once, until a cell changes. Whoever reuses the answer depends on the same cells."""

    @wraps(lookup)
    def remembered(self: S, /, *arguments: *Ts) -> T:
        key = (lookup, *arguments)
        known: tuple[T, tuple[str, ...]] | None = self.board.memo.get(key)
        if known is None:
            reads, self.reads = self.reads, set()
            known = self.board.memo[key] = lookup(self, *arguments), tuple(map(sys.intern, self.reads))
            self.reads = reads
        self.reads.update(known[1])
        return known[0]

    return remembered


class Symbols:
    def __init__(self, unit: Unit, board: Board) -> None:
        self.unit, self.board = unit, board
        self._tier = tier_of(unit.module)
        self.reads: set[str] = set()
        self.writes: Writes = {}

    def read(self, key: str) -> Content:
        self.reads.add(key)
        return self.board[key]

    def write(self, key: str, content: Iterable[Any]) -> None:
        if content:
            self.writes[key] = self.writes[key].union(content) if key in self.writes else frozenset(content)

    def may_inform(self, identifier: str) -> bool:
        """Tests and examples hand their own objects to the product, which must not come to depend on them."""
        return not self._tier or self._tier <= tier_of(identifier)

    def import_module(self, dotted: str, level: int) -> Values:
        folder = f"./{path_of(self.unit.id)}".rpartition("/")[0]
        if level:
            base = folder.rsplit("/", level - 1)[0]
            return one("module", f"{base}/{dotted.replace('.', '/')}".rstrip("/"))
        top, dot, rest = dotted.partition(".")
        below = (dot + rest).replace(".", "/")
        found = frozenset([("module", base + below) for base in self._importable(top, folder)])
        return found or one("external", dotted)

    @shared
    def _importable(self, name: str, folder: str) -> list[str]:
        """What `import name` may mean in `folder`: the nearest file or folder that is in no package."""
        nearness = {}
        for base in self.read(f"top {name}"):
            parent = base.rpartition("/")[0]
            if name in sys.stdlib_module_names:
                continue
            is_root = not self.read(f"package {parent}") or parent in (".", "./src")
            if is_root or parent == folder:
                is_around = f"{folder}/".startswith(f"{parent}/") and bool(self.read(f"file {base}"))
                nearness[base] = (
                    is_root,
                    is_around,
                    len(parent) if is_around else 0,
                    not is_test_path(f"{base[2:]}/"),
                )
        return [base for base in nearness if nearness[base] == max(nearness.values())]

    def module_member(self, scope: str, name: str, seen: tuple[str, ...] = ()) -> Values:
        found = self.read(f"{scope}:{name}")
        if not found and scope not in seen:
            for source in self.read(f"{scope}:*"):
                if source[0] == "module":
                    found |= self.module_member(source[1], name, (*seen, scope))
        return found

    def order(self, cls: str) -> tuple[str, ...]:
        """The class and its ancestors, in the order that attributes are looked up."""
        return next(iter(self.read(f"order {cls}")), (cls,))

    @shared
    def fields(self, cls: str) -> list[str]:
        declared = [own for base in reversed(self.order(cls)) for own in self.read(f"fields {base}")]
        return list(dict.fromkeys(name for own in declared for name in own))

    def definer(self, classes: Iterable[str], name: str) -> str | None:
        return _first(classes, self.read(f"definers {name}"))

    @shared
    def class_member(self, cls: str, name: str, with_heirs: bool) -> Values:
        """What class bodies define under `name` for an object of `cls`."""
        everyone = self.read(f"definers {name}")
        if not everyone:
            return EMPTY
        own = _first(self.order(cls), everyone)
        definers = {own}
        if with_heirs:
            heirs, relatives = self._heirs(cls)
            if not relatives.isdisjoint(everyone):
                # An heir may have it from another of its bases, as with mixins.
                definers.update(_first(order, everyone) for order in heirs)
            if len(definers - {None}) > _MOST_FOLLOWED_OVERRIDES:
                return self._overrides(definers, name) | self.class_member(cls, name, False)
        found = EMPTY.union(*[self.read(f"{definer}:{name}") for definer in definers if definer])
        abstract = {value for value in found if value[0] == "abstract"}
        if not abstract:
            return found
        if found == abstract and definers == {own} and self.read(f"protocol {own}"):
            return found  # it only describes a method of some object from outside, so there is nothing to call
        return found - abstract or frozenset([("function", value[1]) for value in abstract])

    def _overrides(self, definers: set[str | None], name: str) -> Values:
        if len(definers) > _MOST_OVERRIDES:
            return EMPTY
        defined = [value for definer in definers if definer for value in self.read(f"{definer}:{name}")]
        return frozenset([("override", value[1]) for value in defined if value[0] == "function"])

    def stored_member(self, cls: str, name: str, with_heirs: bool) -> Values:
        """What is assigned to the attribute `name` of an object of `cls`."""
        found = EMPTY.union(*[self.read(f"{holder}@{name}") for holder in self.order(cls)])
        if with_heirs and not found and (relatives := self._heirs(cls)[1]):
            holders = relatives & self.read(f"holders {name}")
            found = EMPTY.union(*[self.read(f"{holder}@{name}") for holder in holders])
        return found

    @shared
    def names_starting(self, cls: str, prefix: str) -> set[str]:
        family = {*self.order(cls), *self._heirs(cls)[1]}
        return {name for member in family for name in self.read(f"names {member}") if name.startswith(prefix)}

    @shared
    def _heirs(self, cls: str) -> tuple[Content, set[str]]:
        """The order of each derived class, and the classes which those orders add to that of `cls`.

        A protocol's heirs include the classes that have all its methods.
        """
        heirs = self.read(f"heirs {cls}")
        if demands := [self.read(f"definers {name}") for name in self.read(f"protocol {cls}")]:
            eligible = [c for c in set().union(*demands) if tier_of(c) <= tier_of(cls)]
            heirs |= {order for order in map(self.order, eligible) if all(_first(order, d) for d in demands)}
        return heirs, set().union(*heirs).difference(self.order(cls))


def _first(classes: Iterable[str], among: Content) -> str | None:
    for cls in classes:
        if cls in among:
            return cls
    return None


def linearise(cls: str, parents: list[tuple[str, ...]]) -> tuple[str, ...]:
    """A shared ancestor takes its last place. That is C3 for diamonds, and it never fails."""
    ancestors = [ancestor for order in parents for ancestor in order if ancestor != cls]
    return (cls, *reversed(dict.fromkeys(reversed(ancestors))))
