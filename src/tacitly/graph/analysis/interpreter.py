"""Runs a unit: its header, its control flow and its assignments."""

from collections import defaultdict

from tacitly.graph.analysis.board import Board
from tacitly.graph.analysis.evaluator import Evaluator
from tacitly.graph.analysis.symbols import linearise
from tacitly.graph.analysis.values import (
    CLASSES,
    EMPTY,
    OBJECTS,
    Value,
    Values,
    instances,
    is_informative,
    one,
    unmarked,
    unwrap,
    wrap,
)
from tacitly.graph.units import NOTHING, Block, Instruction, Unit, path_of

_MOST_KINDS = 12
"""A parameter or result with more kinds of object is generic: following it would link everything."""
_MOST_WRAPPERS = 2
_DEFINITIONS = {"module", "external", "class", "function", "fixture", "alias", "state"}


class Interpreter(Evaluator):
    def __init__(self, unit: Unit, board: Board) -> None:
        super().__init__(unit, board)
        self._declared = EMPTY
        self._given: dict[str, tuple[Values, Value]] = {}
        """Each parameter's values on entry, and how a caller would know it in the result."""

    def do_block(self, block: Block) -> Values:
        for self.statement, instruction in block:
            self.run(instruction)
        return EMPTY

    def do_branches(self, branches: list[tuple[Block, bool]]) -> Values:
        before, outcomes = self.variables, []
        for block, leaves in branches:
            self.variables = dict(before) if block else before
            self.do_block(block)
            if not leaves:
                outcomes.append(self.variables)
        self.variables = merged = outcomes.pop() if outcomes else before
        for outcome in outcomes:
            for name, values in outcome.items():
                if merged.get(name) is not values:
                    merged[name] = merged.get(name, EMPTY) | values
        return EMPTY

    def do_module(self, root_name: str) -> Values:
        scope = self.unit.scope
        self.write(f"file {scope}", (True,))
        if path_of(self.unit.id).endswith("__init__.py"):
            self.write(f"package {scope}", (True,))
        if scope == ".":
            self.write(f"top {root_name}", (scope,))
        while scope != ".":
            parent, _, name = scope.rpartition("/")
            self.write(f"top {name}", (scope,))
            self.write(f"{parent}:{name}", one("module", scope))
            scope = parent
        return EMPTY

    def do_class(
        self, bases: list[Instruction], methods: dict[str, str], fields: list[str], is_protocol: bool
    ) -> Values:
        cls = self.unit.id
        parents = [parent for base in bases for parent in sorted(v[1] for v in self.run(base) if v[0] in CLASSES)]
        order = linearise(cls, [self.order(parent) for parent in parents])
        self.findings.ancestors = order[1:]
        self.write(f"names {cls}", self.unit.shared)
        if parents:
            self.write(f"order {cls}", (order,))
        if fields:
            self.write(f"fields {cls}", (tuple(fields),))
        if is_protocol:
            self.write(f"protocol {cls}", methods.keys() - {"__call__"})
        for ancestor in order[1:]:
            if self.may_inform(ancestor):
                self.write(f"heirs {ancestor}", (order,))
        for name in self.unit.shared:
            self.write(f"definers {name}", (cls,))
        for name, method in methods.items():
            if definer := self.definer(order[1:], name):
                self.findings.overrides.append((method, f"{definer}.{name}"))
        return EMPTY

    def do_function(
        self,
        parameters: list[tuple[str, int | None, Instruction, Instruction]],
        receiver: str,
        returns: Instruction,
        laziness: str,
    ) -> Values:
        passed: dict[int | str, set[Value]] | None = None
        for name, position, annotation, default in parameters:
            if position == 0 and receiver and name[0] != "*":
                values = one(receiver, self.unit.owner)
                if receiver == "some":
                    self._given[name] = values, ("receiver",)
                    self.ranging.add(name)
                self.set_name(name, values)
                continue
            values = self.run(annotation) - {("receiver",)}
            if not is_informative(values):
                passed = self._passed() if passed is None else passed
                if passed or self.unit.is_test:
                    values |= self._specific(_received(passed, name, position)) | self._fixture(name)
                self._given[name] = values, ("argument", position, name)
            if default is not NOTHING and (fallback := unmarked(self.run(default))):
                values |= fallback
            self.set_name(name.lstrip("*"), values)
        self._declared = self.run(returns)
        self.write(
            f"returns {self.unit.id}",
            (self._declared - {("plain",)}) | (one(laziness, self.unit.id) if laziness else EMPTY),
        )
        return EMPTY

    def _specific(self, values: Values) -> Values:
        """Too many kinds of object are summed up by their base classes, or else given up."""
        if len(values) <= _MOST_KINDS:
            return values
        functions = _functions(values)
        others = values - functions
        if len(others) > _MOST_KINDS:
            others = frozenset([("some", self.order(v[1])[-1]) if v[0] in OBJECTS else v for v in others])
        return functions | others if len(others) <= _MOST_KINDS else functions

    def _fixture(self, name: str) -> Values:
        """What pytest passes for a parameter: the result of the nearest fixture of that name."""
        if not self.unit.is_test:
            return EMPTY
        folders = self.unit.module.split("/")
        conftests = ["/".join([*folders[:depth], "conftest"]) for depth in range(len(folders), 0, -1)]
        for scope in (self.unit.owner, self.unit.module, *conftests):
            for value in self.read(f"{scope}:{name}"):
                if value[0] == "fixture" and value[1] != self.unit.id:
                    made = self.call(one("function", value[1]), {}, self.statement)
                    is_generator = ("generator", value[1]) in made
                    return unwrap(made, "items") if is_generator else unmarked(made)
        return EMPTY

    def _passed(self) -> dict[int | str, set[Value]]:
        passed = defaultdict(set)
        for place, value in self.read(f"arguments {self.unit.id}"):
            passed[place].add(value)
        return passed

    def do_return(self, result: Instruction) -> Values:
        values = self.run(result)
        if result[0] == "name" and result[1] in self._given and self._given[result[1]][0] is values:
            # Each caller gets back what it gave, and not what every other caller gave.
            self.write(f"returns {self.unit.id}", (self._given[result[1]][1],))
        elif is_informative(self._declared):
            self.write(f"returns {self.unit.id}", _functions(values))
        else:
            self.write(f"returns {self.unit.id}", self._specific(unmarked(values)))
        return EMPTY

    def do_raise(self, error: Instruction, line: int) -> Values:
        return self.call(frozenset([value for value in self.run(error) if value[0] in CLASSES]), {}, line)

    def do_decorate(self, defined: Value, decorators: list[tuple[Instruction, int]]) -> Values:
        """A decorated name still means its definition, and also any wrapper that is put around it."""
        values = one(*defined)
        inner = one("class" if defined[0] == "class" else "function", defined[1])
        for decorator, line in reversed(decorators):
            made = unmarked(self.call(self.run(decorator), {0: inner}, line))
            wrappers = frozenset([v for v in made if v[0] == "function" and v[1] != defined[1]])
            if len(wrappers) <= _MOST_WRAPPERS and defined[0] in ("function", "classmethod", "static"):
                values |= {("wrapper", wrapper[1]) for wrapper in wrappers}
        return values

    def do_narrow(self, subject: Instruction, classes: Instruction, certain: bool) -> Values:
        before, narrowed = self.run(subject), instances(self.run(classes))
        if narrowed and subject[1] in self.variables:
            kept = frozenset([v for v in before if v[0] not in OBJECTS]) if certain else before
            self.variables[subject[1]] = kept | narrowed
        return EMPTY

    def do_exclude(self, subject: Instruction, classes: Instruction) -> Values:
        """Where an `isinstance` check has failed."""
        if values := self.variables.get(subject[1]):
            refused = {value[1] for value in self.run(classes) if value[0] == "class"}
            if gone := [v for v in values if v[0] in OBJECTS and not refused.isdisjoint(self.order(v[1]))]:
                self.variables[subject[1]] = values.difference(gone)
        return EMPTY

    def do_assign(self, target: Instruction, source: Instruction) -> Values:
        values = self.run(source)
        self._assign(target, values)
        if source[0] == "each" and target[0] == "name":
            self.ranging.add(target[1])
        return values

    def do_delete(self, target: Instruction) -> Values:
        self._assign(target, EMPTY, deleting=True)
        return EMPTY

    def _assign(self, target: Instruction, values: Values, deleting: bool = False) -> None:
        match target:
            case ("name", name):
                self.set_name(name, values)
            case ("attribute", holder, name, line):
                holders = self.run(holder)
                self.put(holders, name, values, line, "deleter" if deleting else "setter")
                is_kept = holder[0] == "attribute" or (holder[0] == "name" and holder[1] in self.unit.outer)
                if is_kept and not any(value[0] in OBJECTS for value in holders):
                    # With no class to file the write under, it is one of the place where the object is kept.
                    self.add_to(holder, holders, EMPTY)
            case ("item", holder, index, key, line):
                holders, keys = self.run(holder), self.run(index)
                self.special(holders, "__delitem__" if deleting else "__setitem__", line, keys, values)
                self.add_to(holder, holders, wrap(values, "values") | wrap(keys, "keys"))
                if key:
                    self.note_key(key, holders, line, role="write")
            case ("rest", inner):
                self._assign(inner, wrap(values, "items"))
            case ("unpack", parts, line):
                loose = self.iterate(frozenset([value for value in values if value[0] != "field"]), line)
                for place, part in enumerate(parts):
                    self._assign(part, loose | self.field(values, place, line), deleting)

    def set_name(self, name: str, values: Values) -> None:
        unit = self.unit
        if unit.kind == "function" and name in unit.outer:
            if unit.outer[name] == unit.module:
                self.store(unit.module, name, values)
                self.write(f"{unit.module}:{name}", one("state", unit.module, name))
            else:
                self.write(f"{unit.outer[name]}:{name}", unmarked(values))
            return
        if unit.kind == "module" and not any(value[0] in _DEFINITIONS for value in values):
            values |= {("state", unit.module, name)}
        self.variables[name] = values
        if name in unit.shared:
            self.write(f"{unit.scope}:{name}", values if unit.kind == "module" else unmarked(values))


def _received(passed: dict[int | str, set[Value]], name: str, position: int | None) -> Values:
    if name[0] != "*":
        return EMPTY.union(passed.get(name, ()), passed.get(position, ()) if position is not None else ())
    if position is None:
        return EMPTY
    rest = [value for place in passed if isinstance(place, int) and place >= position for value in passed[place]]
    return wrap(rest, "items")


def _functions(values: Values) -> Values:
    return frozenset([value for value in values if value[0] in ("function", "bound", "wrapper")])
