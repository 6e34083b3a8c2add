"""What an expression may hold: a set of tuples, each starting with its kind.

| Value | Meaning |
|---|---|
| `module`, scope; `external`, dotted name | a module of the repository; something from outside it |
| `class`, id; `subclass`, id | that class; that class or one derived from it |
| `instance`, id; `some`, id | an object of that class; of that class or one derived from it |
| `function`, id; `bound`, id, count | a function; one whose first `count` arguments are already given |
| `static`, `classmethod`, `property`, `setter` or `deleter`, id | a method as its class holds it |
| `items`, `keys` or `values`, value; `field`, position, value | a container or tuple that holds the value |
| `callable`, value; `alias`, value | something that returns the value; a type alias that describes it |
| `parameter`, value | an object of a generic class, whose one type argument describes the value |
| `generator` or `context`, id | a function that runs when iterated or entered |
| `receiver`; `argument`, position, name | in a result: what the caller itself supplied |
| `wrapper`, id | a function that runs when this is called: a decorator's wrapper, or the one around a lambda |
| `override`, id | one of many implementations of a method |
| `abstract`, id | a method that only its overrides implement, or that only refuses |
| `fixture`, id | a pytest fixture |
| `plain` | a number or string, according to an annotation |
| `mutator`, name, container | a method like `append`, taken from a container to be called later |
| `prefix`, text | a computed string that starts so |
| `state`, holder, name; `result`, id | marks of where a value came from, which stay within one function |
"""

from collections.abc import Iterable
from typing import Any

Value = tuple[Any, ...]
Values = frozenset[Value]

EMPTY: Values = frozenset()
OBJECTS = ("instance", "some")
CLASSES = ("class", "subclass")
CONTAINERS = frozenset({"items", "keys", "values", "field"})
_WRAPPERS = CONTAINERS | {"callable", "alias", "parameter"}
_MARKS = frozenset({"state", "result", "receiver", "argument", "external", "mutator", "override"})
_PLAIN = frozenset(("external", name) for name in ("str", "bytes", "int", "float", "bool"))
UNTOLD = _MARKS | {"plain"}
_DEEPEST = 3


def one(*value: Any) -> Values:
    return frozenset((value,))


def unmarked(values: Values) -> Values:
    """What is worth telling other functions."""
    return frozenset([value for value in values if value[0] not in UNTOLD]) if values else EMPTY


def wrap(values: Iterable[Value], *wrapper: Any) -> Values:
    if not values:
        return EMPTY
    left_out = _MARKS if wrapper[0] == "alias" else UNTOLD
    return frozenset([(*wrapper, v) for v in values if v[0] not in left_out and _depth(v) < _DEEPEST])


def unwrap(values: Values, *kinds: str) -> Values:
    return frozenset([value[-1] for value in values if value[0] in kinds]) if values else EMPTY


def instances(classes: Values) -> Values:
    """What an annotation or an `isinstance` check with these classes describes."""
    described = frozenset([("some", value[1]) for value in classes if value[0] in CLASSES])
    return described | unwrap(classes, "alias") | (one("plain") if classes & _PLAIN else EMPTY)


def is_informative(declared: Values) -> bool:
    """Whether an annotation says enough to be trusted over what is seen to flow there."""
    if not declared or any(value[0] == "callable" for value in declared):
        return False
    return any(_core(value)[0] == "some" or value[0] == "plain" for value in declared)


def _core(value: Value) -> Value:
    return _core(value[-1]) if value[0] in _WRAPPERS else value


def classes_of(objects: Values) -> Values:
    return frozenset([(CLASSES[OBJECTS.index(v[0])], v[1]) for v in objects if v[0] in OBJECTS])


def _depth(value: Value) -> int:
    return 1 + _depth(value[-1]) if value[0] in _WRAPPERS else 0
