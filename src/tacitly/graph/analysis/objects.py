"""What reading, writing and calling do to values."""

from tacitly.graph.analysis.board import Board
from tacitly.graph.analysis.findings import Findings
from tacitly.graph.analysis.symbols import Symbols, shared
from tacitly.graph.analysis.values import (
    CLASSES,
    CONTAINERS,
    EMPTY,
    OBJECTS,
    UNTOLD,
    Value,
    Values,
    classes_of,
    one,
    unmarked,
    unwrap,
    wrap,
)
from tacitly.graph.sharing import Role
from tacitly.graph.units import Unit

Arguments = dict[int | str | None, Values]
"""By position or keyword; under None, those whose place is unknown."""

# Whoever iterates a generator runs it, but that is not a dependency of every helper that it passes through.
_NOT_PASSED = UNTOLD | {"generator"}
_WITH_MEMBERS = frozenset(OBJECTS + CLASSES)
_MOST_IMPLIED = 2
"""Truth tests, formatting and operators apply to anything, so a vague value says little about them."""
_METHODS = frozenset({"abstract", "function", "bound", "static", "classmethod", "property", "setter", "deleter"})


class Objects(Symbols):
    def __init__(self, unit: Unit, board: Board) -> None:
        super().__init__(unit, board)
        self.findings = Findings()
        self.statement = 0

    def note_read(self, slot: str, holder: str, line: int) -> None:
        self.findings.accesses[slot, holder, "read"].append(line)

    def note_write(self, slot: str, holder: str, role: Role = "write") -> None:
        self.findings.accesses[slot, holder, role].append(self.statement)

    def note_global_reads(self, values: Values, line: int) -> None:
        for value in values:
            if value[0] == "state":
                self.note_read(value[2], value[1], line)

    def get(self, holders: Values, name: str, line: int) -> Values:
        found = EMPTY
        for holder in holders:
            kind = holder[0]
            if kind in _WITH_MEMBERS:
                member = self._member(holder, name, line)
                found = found | member if found else member
            elif kind == "module":
                member = self.module_member(holder[1], name)
                self.note_global_reads(member, line)
                found |= member
            elif kind == "external":
                found |= {("external", f"{holder[1]}.{name}")}
            elif kind == "super" and (definer := self.definer(self.order(holder[1])[1:], name)):
                found |= self._bind(self.read(f"{definer}:{name}"), ("some", holder[1]), name, line)
        return found

    def _member(self, holder: Value, name: str, line: int) -> Values:
        ready, descriptors, state, is_found = self._look_up(holder, name)
        computed = self._bind(descriptors, holder, name, line) if descriptors else EMPTY
        if state:
            self.note_read(name, holder[1], line)
            if not (is_found or computed) and holder[0] in OBJECTS and (fallback := self._fallback(holder, name)):
                computed = self.call(self._bind(fallback, holder, name, 0), {}, line, one(*holder))
        return ready | computed if computed else ready

    @shared
    def _look_up(self, holder: Value, name: str) -> tuple[Values, Values, bool, bool]:
        """The part of reading an attribute that runs none of the project's code, and so is the same for everyone.

        Gives its values, the descriptors that may add to them, whether it is state, and whether any value is known.
        """
        kind, cls = holder
        if name == "__class__":
            return classes_of(one(*holder)), EMPTY, False, True
        with_heirs = kind in ("some", "subclass")
        defined = self.class_member(cls, name, with_heirs)
        descriptors = frozenset([value for value in defined if value[0] in ("property", "instance")]) or EMPTY
        ready = self._bind(defined - descriptors, holder, name, 0)
        if any(value[0] in _METHODS for value in defined):
            return ready, descriptors, False, True
        ready |= self.stored_member(cls, name, with_heirs)
        return ready | {("state", cls, name)}, descriptors, True, bool(ready)

    @shared
    def _fallback(self, holder: Value, name: str) -> Values:
        fallback = self.class_member(holder[1], "__getattr__", False)
        if not fallback or self.definer(self.order(holder[1]), name):
            return EMPTY
        is_stored = not self.read(f"holders {name}").isdisjoint(self.order(holder[1]))
        return EMPTY if is_stored else fallback

    def _bind(self, defined: Values, holder: Value, name: str, line: int) -> Values:
        """The descriptor protocol."""
        on_object = holder[0] in OBJECTS
        found: set[Value] = set()
        for value in defined:
            kind = value[0]
            if kind == "function":
                found.add(("bound", value[1], 1) if on_object else value)
            elif kind == "classmethod":
                found.add(("bound", value[1], int(name != "__new__")))
            elif kind == "static":
                found.add(("function", value[1]))
            elif kind == "property":
                if on_object:
                    found |= unmarked(self._invoke(value[1], 1, {}, line, one(*holder)))
            elif kind == "instance" and self.class_member(value[1], "__get__", False):
                found |= unmarked(self.special(one(*value), "__get__", line, one(*holder)))
            elif kind not in _METHODS or kind == "bound":
                found.add(value)
        return frozenset(found)

    def put(self, holders: Values, name: str, values: Values, line: int, accessor: str = "setter") -> None:
        for holder in holders:
            kind = holder[0]
            if kind in OBJECTS or kind in CLASSES:
                defined = self.class_member(holder[1], name, False)
                if accessors := [value[1] for value in defined if value[0] == accessor]:
                    for function in accessors:
                        self._invoke(function, 1, {0: values}, line, EMPTY)
                    continue
                if defined:
                    self.special(defined, "__set__", line, one(*holder), values)
                self.special(one(*holder), "__setattr__" if accessor == "setter" else "__delattr__", line)
                self.store(holder[1], name, values)
            elif kind == "module":
                self.store(holder[1], name, values)

    def store(self, holder: str, name: str, values: Values, role: Role = "write") -> None:
        """Write an attribute of a class's objects, or a module's global."""
        self.note_write(name, holder, role)
        if not self.may_inform(holder):
            return
        if "::" in holder:
            self.write(f"{holder}@{name}", unmarked(values))
            self.write(f"holders {name}", (holder,))
        else:
            self.write(f"{holder}:{name}", unmarked(values))

    def special(self, objects: Values, name: str, line: int, *arguments: Values) -> Values:
        """Call a special method on those of `objects` that have it."""
        found = EMPTY
        for value in objects:
            if value[0] in OBJECTS and (defined := self.class_member(value[1], name, value[0] == "some")):
                methods = frozenset([("bound", method[1], 1) for method in defined if method[0] == "function"])
                found |= self.call(methods, dict(enumerate(arguments)), line, one(*value))
        return found

    def first_special(self, objects: Values, names: tuple[str, ...], line: int, *arguments: Values) -> Values:
        """Call the first of `names` that each object has."""
        found = EMPTY
        if len(objects) > _MOST_IMPLIED and len({v[1] for v in objects if v[0] in OBJECTS}) > _MOST_IMPLIED:
            return found
        for value in objects:
            if value[0] in OBJECTS:
                for name in names:
                    found |= self.special(one(*value), name, line, *arguments)
                    if self.class_member(value[1], name, False):
                        break
        return found

    def iterate(self, values: Values, line: int, is_async: bool = False) -> Values:
        if not values:
            return EMPTY
        start, step = ("__aiter__", "__anext__") if is_async else ("__iter__", "__next__")
        iterators = self.special(values, start, line)
        values |= iterators
        self.resume(values, "generator", line)
        items = unwrap(values, "items", "keys", "field") | self.special(iterators, step, line)
        # All the objects of a generic container share its code, so what is seen to come out of one is a mixture.
        declared = unwrap(values, "parameter") if iterators else EMPTY
        return (declared or items) | {value for value in values if value[0] == "result"}

    def resume(self, values: Values, kind: str, line: int) -> None:
        for value in values:
            if value[0] == kind:
                self.findings.calls[value[1]].append(line)

    def call(self, callees: Values, arguments: Arguments, line: int, receiver: Values = EMPTY) -> Values:
        found = EMPTY
        for callee in callees:
            kind = callee[0]
            if kind == "bound":
                found |= self._invoke(callee[1], callee[2], arguments, line, receiver)
            elif kind == "function":
                found |= self._invoke(callee[1], 0, arguments, line, arguments.get(0, EMPTY))
            elif kind in CLASSES:
                found |= self._construct(callee, arguments, line)
            elif kind in OBJECTS:
                defined = self.class_member(callee[1], "__call__", kind == "some")
                methods = frozenset([("bound", method[1], 1) for method in defined if method[0] == "function"])
                found |= self.call(methods, arguments, line, one(*callee))
            elif kind == "wrapper":
                self.findings.calls[callee[1]].append(line)
            elif kind == "callable":
                found |= {callee[1]}
        return found

    def _invoke(self, function: str, given: int, arguments: Arguments, line: int, receiver: Values) -> Values:
        self.findings.calls[function].append(line)
        if arguments:
            self.pass_arguments(function, given, arguments)
        found: set[Value] = {("result", function)}
        for value in self.read(f"returns {function}"):
            if value[0] == "receiver":
                found.update(("some" if v[0] == "subclass" else "instance", v[1]) for v in receiver if v[0] in CLASSES)
                found.update(v for v in receiver if v[0] in OBJECTS)
            elif value[0] == "argument":
                position = None if value[1] is None else value[1] - given
                found |= unmarked(arguments.get(value[2]) or arguments.get(position, EMPTY))
            else:
                found.add(value)
        return frozenset(found)

    def pass_arguments(self, function: str, given: int, arguments: Arguments) -> None:
        if not self.may_inform(function):
            return
        passed = []
        for place, values in arguments.items():
            shifted = place + given if isinstance(place, int) else place
            for value in values:
                if value[0] == "result":
                    self.findings.results.append((function, value[1]))
                elif value[0] not in _NOT_PASSED and place is not None:
                    passed.append((shifted, value))
        self.write(f"arguments {function}", passed)

    def _construct(self, callee: Value, arguments: Arguments, line: int) -> Values:
        kind, cls = callee
        made = ("instance" if kind == "class" else "some", cls)
        has_constructor = False
        for name in ("__new__", "__init__"):
            for method in self.class_member(cls, name, kind == "subclass"):
                if method[0] in ("function", "classmethod", "static"):
                    has_constructor = True
                    self.findings.calls[method[1]].append(line)
                    self.pass_arguments(method[1], 1, arguments)
        if not has_constructor:
            self._fill_fields(cls, arguments)
            self.special(one(*made), "__post_init__", line)
        return one(*made)

    def _fill_fields(self, cls: str, arguments: Arguments) -> None:
        """What the generated constructor of a data class does."""
        for position, name in enumerate(self.fields(cls)):
            if name in arguments or position in arguments:
                self.store(cls, name, arguments.get(name) or arguments.get(position, EMPTY), "build")

    def field(self, tuples: Values, position: int, line: int) -> Values:
        """One place of a tuple or a named tuple."""
        found = frozenset([value[2] for value in tuples if value[:2] == ("field", position)])
        for value in tuples:
            if value[0] in OBJECTS and position < len(names := self.fields(value[1])):
                found |= self.get(one(*value), names[position], line)
        return found

    def mutate(self, holders: Values, added: Values) -> None:
        """Change a container in place. It counts as a write of wherever the container is kept."""
        for holder in holders:
            if holder[0] == "state":
                self.store(holder[1], holder[2], added)

    def contents(self, holders: Values, *kinds: str) -> Values:
        """What is taken out of a container. Changing that changes the container's state too."""
        return unwrap(holders, *kinds) | {holder for holder in holders if holder[0] == "state"}

    def copy_containers(self, values: Values) -> Values:
        return frozenset([value for value in values if value[0] in CONTAINERS])

    def collect(self, values: Values, line: int) -> Values:
        return wrap(self.iterate(values, line), "items")
