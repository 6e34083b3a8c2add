"""Runs the instructions that come from expressions."""

from collections.abc import Callable
from typing import ClassVar

from tacitly.graph.analysis import standard
from tacitly.graph.analysis.board import Board
from tacitly.graph.analysis.objects import Arguments, Objects
from tacitly.graph.analysis.values import (
    CLASSES,
    EMPTY,
    OBJECTS,
    Value,
    Values,
    classes_of,
    instances,
    one,
    unmarked,
    unwrap,
    wrap,
)
from tacitly.graph.sharing import Role
from tacitly.graph.units import Instruction, Unit

_COMPARISONS = {"eq": ("__eq__",), "ne": ("__ne__", "__eq__")}
_KEY_READERS = {"get", "pop", "setdefault"}


class Evaluator(Objects):
    operations: ClassVar[dict[str, Callable[..., Values]]]

    def __init_subclass__(cls) -> None:
        cls.operations = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("do_")}

    def __init__(self, unit: Unit, board: Board) -> None:
        super().__init__(unit, board)
        self.variables: dict[str, Values] = {}
        self.ranging: set[str] = set()
        """`self` and the loop variables, which range over every kind of object that they may hold."""
        self._operations = self.operations  # quicker to find on the object than on its class

    def run(self, instruction: Instruction) -> Values:
        # The commonest shapes are spelt out, because a call with `*` costs several times as much.
        match instruction:
            case operation, first, second:
                return self._operations[operation](self, first, second)
            case operation, first:
                return self._operations[operation](self, first)
            case operation, first, second, third:
                return self._operations[operation](self, first, second, third)
            case operation, first, second, third, fourth:
                return self._operations[operation](self, first, second, third, fourth)
        return EMPTY  # NOTHING, the only instruction without operands

    def do_constant(self, value: Value) -> Values:
        return frozenset((value,))

    def do_either(self, parts: list[Instruction]) -> Values:
        return EMPTY.union(*map(self.run, parts))

    def do_effects(self, parts: list[Instruction]) -> Values:
        for part in parts:
            self.run(part)
        return EMPTY

    def do_name(self, name: str, line: int) -> Values:
        values = self.variables.get(name)
        if values is not None:
            return values
        scope = self.unit.outer.get(name)
        if scope is None:
            return one("external", name)
        if scope != self.unit.module:
            return self.read(f"{scope}:{name}")
        values = self.module_member(scope, name)
        self.note_global_reads(values, line)
        return values or one("external", name)

    def do_attribute(self, holder: Instruction, name: str, line: int) -> Values:
        holders = self.run(holder)
        found = self.get(holders, name, line)
        if name in standard.MUTATORS and not found:
            self._forget_reads(holders)
            return frozenset([("mutator", name, value) for value in holders if value[0] == "state"])
        return found

    def do_getattr(self, holder: Instruction, naming: Instruction) -> Values:
        holders, found = self.run(holder), EMPTY
        for prefix in unwrap(self.run(naming), "prefix"):
            for value in holders:
                if value[0] in OBJECTS:
                    for name in self.names_starting(value[1], str(prefix)):
                        found |= unmarked(self.get(one(*value), name, self.statement))
        return found

    def do_call(
        self, callee: Instruction, given: list[tuple[int | str | None, Instruction]], key: str, line: int
    ) -> Values:
        is_method = callee[0] == "attribute"
        holders = self.run(callee[1]) if is_method else EMPTY
        callees = self.get(holders, callee[2], line) if is_method else self.run(callee)
        arguments: Arguments = {}
        for place, argument in given:
            arguments[place] = self.run(argument)
        found = self.call(callees, arguments, line, holders) if callees else EMPTY
        is_defined = False
        for value in callees:
            if value[0] == "external":
                found |= standard.call_function(self, value[1], arguments, line)
            elif value[0] == "mutator":
                self.mutate(one(*value[2]), standard.call_method(self, EMPTY, value[1], arguments, line)[1])
            elif value[0] == "override" and is_method and self._dispatches(callee[1], callee[2]):
                self.findings.calls[value[1]].append(line)
            is_defined |= value[0] in ("function", "bound")
        if is_method and key and callee[2] in _KEY_READERS:
            self.note_key(key, holders, line, role="read")
            if callee[2] == "setdefault":
                self.note_key(key, holders, line, role="write")
        if is_method and not is_defined:
            result, added = standard.call_method(self, holders, callee[2], arguments, line)
            if callee[2] in standard.MUTATORS and not any(value[0] == "module" for value in holders):
                self.add_to(callee[1], holders, added, is_read=callee[2].startswith(("pop", "setdefault")))
            found |= result
        return found

    def _dispatches(self, holder: Instruction, method: str) -> bool:
        """Whether a call runs every override in time. One that an override passes on to its parts is left out."""
        return holder[0] == "name" and holder[1] in self.ranging and not self.unit.id.endswith(f".{method}")

    def add_to(self, holder: Instruction, holders: Values, added: Values, *, is_read: bool = False) -> None:
        """Put something into the container that `holder` evaluated to."""
        if holder[0] == "name" and holder[1] in self.variables:
            self.variables[holder[1]] |= added
            if holder[1] in self.unit.shared:
                self.write(f"{self.unit.scope}:{holder[1]}", added)
        elif holder[0] == "name" and holder[1] in self.unit.outer:
            self.write(f"{self.unit.outer[holder[1]]}:{holder[1]}", added)
        elif holder[0] in ("item", "call"):
            added = wrap(added, "values")
        self.mutate(holders, added)
        if not is_read:
            self._forget_reads(holders)

    def _forget_reads(self, holders: Values) -> None:
        """Fetching a container only to add to it consumes nothing."""
        for value in holders:
            if value[0] == "state":
                lines = self.findings.accesses[value[2], value[1], "read"]
                lines[:] = [line for line in lines if line != self.statement]

    def note_key(self, key: str, holders: Values, line: int, *, role: Role) -> None:
        """A string key belongs to the attribute or global that its dictionary is known to be kept in."""
        if key and key.isprintable() and '"' not in key:
            holder = min((value[2] for value in holders if value[0] == "state"), default="")
            self.findings.accesses[f'"{key}"', holder, role].append(line if role == "read" else self.statement)

    def do_record(self, keys: list[str], content: Instruction) -> Values:
        for key in keys:
            self.note_key(key, EMPTY, 0, role="write")
        return self.run(content)

    def do_item(self, holder: Instruction, index: Instruction, selector: object, line: int) -> Values:
        """The `selector` is the index where that is a constant, and `...` for a slice."""
        holders = self.run(holder)
        found = self.special(holders, "__getitem__", line, self.run(index))
        if found and selector is not ...:
            found = unwrap(holders, "parameter") or found
        if selector is ...:
            return found | self.copy_containers(holders)
        if isinstance(selector, int):
            return found | self.field(holders, selector, line) | self.contents(holders, "items", "values")
        if isinstance(selector, str):
            self.note_key(selector, holders, line, role="read")
        generic = frozenset([value for value in holders if value[0] in CLASSES])
        return found | generic | self.contents(holders, "items", "values", "field")

    def do_contains(self, item: Instruction, holder: Instruction, key: str, line: int) -> Values:
        holders = self.run(holder)
        if key:
            self.note_key(key, holders, line, role="read")
        return self.first_special(holders, ("__contains__", "__iter__"), line, self.run(item))

    def do_operator(self, name: str, left: Instruction, right: Instruction, line: int) -> Values:
        return self._operate(name, _COMPARISONS.get(name, (f"__{name}__",)), self.run(left), self.run(right), line)

    def do_augment(self, name: str, left: Instruction, right: Instruction, line: int) -> Values:
        before = self.run(left)
        return unmarked(before) | self._operate(name, (f"__i{name}__", f"__{name}__"), before, self.run(right), line)

    def _operate(self, name: str, methods: tuple[str, ...], left: Values, right: Values, line: int) -> Values:
        if not (left or right):
            return EMPTY
        found = self.first_special(left, methods, line, right)
        if not found:
            found = self.first_special(right, _COMPARISONS.get(name, (f"__r{name}__",)), line, left)
        both = left | right
        if name == "or":
            found |= wrap(instances(both), "alias")
        return found | self.copy_containers(both)

    def do_truth(self, subject: Instruction, line: int) -> Values:
        values = self.run(subject)
        if values:
            self.first_special(values, ("__bool__", "__len__"), line)
        return values

    def do_format(self, subject: Instruction, as_repr: bool, line: int) -> Values:
        values = self.run(subject)
        return standard.call_function(
            self, "repr" if as_repr else "format", {0: values | unwrap(values, "field")}, line
        )

    def do_each(self, source: Instruction, is_async: bool, line: int) -> Values:
        return self.iterate(self.run(source), line, is_async)

    def do_enter(self, manager: Instruction, is_async: bool, line: int) -> Values:
        return standard.enter(self, self.run(manager), line, is_async)

    def do_wrap(self, kind: str, content: Instruction) -> Values:
        return wrap(self.run(content), kind)

    def do_lambda(self, result: Instruction) -> Values:
        """Its code counts as part of the function around it, so whoever calls it calls that function."""
        values = wrap(self.run(result), "callable")
        return values | {("wrapper", self.unit.id)} if self.unit.kind == "function" else values

    def do_tuple(self, parts: list[Instruction]) -> Values:
        return EMPTY.union(*[wrap(self.run(part), "field", place) for place, part in enumerate(parts)])

    def do_instances(self, classes: Instruction) -> Values:
        return instances(self.run(classes))

    def do_classes(self, objects: Instruction) -> Values:
        return classes_of(self.run(objects))

    def do_import(self, dotted: str, level: int, name: str) -> Values:
        modules = self.import_module(dotted, level)
        return self.get(modules, name, self.statement) if name else modules
