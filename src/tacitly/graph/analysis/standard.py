"""What builtins and the standard library do with the values they are given."""

from tacitly.graph.analysis.objects import Arguments, Objects
from tacitly.graph.analysis.values import EMPTY, Values, classes_of, instances, one, unwrap, wrap

_SPECIAL = {
    "len": ("__len__",),
    "str": ("__str__", "__repr__"),
    "print": ("__str__", "__repr__"),
    "format": ("__format__", "__str__", "__repr__"),
    "bool": ("__bool__", "__len__"),
    **{name: (f"__{name}__",) for name in ("repr", "hash", "int", "float", "abs", "bytes", "round", "dir")},
    "os.fspath": ("__fspath__",),
}
_COLLECTING = {
    *("list", "tuple", "set", "frozenset", "sorted", "reversed", "collections.deque"),
    *("itertools.chain", "itertools.islice", "itertools.cycle"),
}
_CHOOSING = {"min", "max", "sum", "any", "all", "random.choice"}
_COPYING = {"copy.copy": "__copy__", "copy.deepcopy": "__deepcopy__"}
_MAPPINGS = {"dict", "collections.OrderedDict"}
_RUNS_FIRST_ARGUMENT = {
    "map",
    "filter",
    "functools.reduce",
    "itertools.starmap",
    "asyncio.to_thread",
    "atexit.register",
}
_CALLBACK_KEYWORDS = ("key", "target", "callback", "default", "default_factory", "object_hook")
_RUNS_CALLBACK = {
    "submit",
    "map",
    "sub",
    "subn",
    "call_soon",
    "call_later",
    "run_in_executor",
    "add_done_callback",
}
_ADDS_ONE = {"append": 0, "appendleft": 0, "add": 0, "put": 0, "put_nowait": 0, "insert": 1}
_REMOVES = {"pop", "popleft", "popitem", "remove", "discard", "clear", "sort", "reverse", "move_to_end"}
_TAKES = {"get", "pop", "popleft", "setdefault", "get_nowait"}
MUTATORS = {*_ADDS_ONE, *_REMOVES, "extend", "extendleft", "update", "setdefault", "set"}


def call_function(objects: Objects, name: str, arguments: Arguments, line: int) -> Values:
    first, second = arguments.get(0, EMPTY), arguments.get(1, EMPTY)
    if name == "super":
        return one("super", objects.unit.owner) if objects.unit.owner else EMPTY
    if not any(arguments.values()):
        return EMPTY
    _run_callbacks(objects, arguments, line)
    if name in _SPECIAL:
        objects.first_special(first, _SPECIAL[name], line)
    elif name in _COLLECTING:
        return objects.collect(first | second if name == "itertools.chain" else first, line)
    elif name in _CHOOSING:
        return first | second if 1 in arguments else objects.iterate(first, line)
    elif name in _RUNS_FIRST_ARGUMENT:
        each = objects.iterate(second, line)
        results = objects.call(first, {0: each}, line)
        return wrap(each if name == "filter" else results, "items")
    elif name in _COPYING:
        objects.special(first, _COPYING[name], line)
        return frozenset([value for value in first if value[0] != "state"])
    elif name in _MAPPINGS:
        return objects.copy_containers(first) | _from_pairs(objects.iterate(first, line))
    return _call_other(objects, name, arguments, line)


def _call_other(objects: Objects, name: str, arguments: Arguments, line: int) -> Values:
    first, second = arguments.get(0, EMPTY), arguments.get(1, EMPTY)
    match name:
        case "type":
            return classes_of(first)
        case "iter":
            return objects.special(first, "__iter__", line) | first
        case "next":
            objects.resume(first, "generator", line)
            return unwrap(first, "items") | objects.special(first, "__next__", line) | second
        case "enumerate":
            return wrap(wrap(objects.iterate(first, line), "field", 1), "items")
        case "zip" | "itertools.zip_longest" | "itertools.product":
            columns = [wrap(objects.iterate(values, line), "field", place) for place, values in arguments.items()]
            return wrap(EMPTY.union(*columns), "items")
        case "typing.cast":
            return instances(first) or second
        case "object.__new__":
            return instances(first)
        case "functools.partial":
            return _partial(objects, arguments)
        case "functools.update_wrapper" | "dataclasses.replace" | "contextlib.closing" | "asyncio.run":
            return first
        case "property" | "functools.cached_property":
            return _as_kind(first, "property") | _as_kind(second, "setter")
        case "staticmethod" | "classmethod":
            return _as_kind(first, name.replace("staticmethod", "static"))
        case "collections.defaultdict":
            return wrap(objects.call(first, {}, line), "values")
    return EMPTY


def call_method(objects: Objects, holders: Values, name: str, arguments: Arguments, line: int) -> tuple[Values, Values]:
    """A method that the repository does not define. Gives its result, and what it adds to its container."""
    first, second = arguments.get(0, EMPTY), arguments.get(1, EMPTY)
    _run_callbacks(objects, arguments, line)
    if name in _ADDS_ONE:
        return EMPTY, wrap(arguments.get(_ADDS_ONE[name], EMPTY), "items")
    if name in _TAKES:
        added = wrap(second, "values") if name == "setdefault" else EMPTY
        return objects.contents(holders, "values", "items") | second, added
    if name in _RUNS_CALLBACK:
        _run(objects, first | second, line)
    match name:
        case "extend" | "extendleft":
            return EMPTY, objects.collect(first, line)
        case "update":
            return EMPTY, objects.copy_containers(first)
        case "set":
            return EMPTY, wrap(first, "values")
        case "values" | "keys":
            return wrap(unwrap(holders, name), "items"), EMPTY
        case "items":
            pairs = wrap(unwrap(holders, "keys"), "field", 0) | wrap(unwrap(holders, "values"), "field", 1)
            return wrap(pairs, "items"), EMPTY
        case "copy":
            return objects.copy_containers(holders), EMPTY
        case "lower" | "upper" | "replace":
            return frozenset([value for value in holders if value[0] == "prefix"]), EMPTY
        case "join":
            objects.iterate(first, line)
        case "__new__":
            return instances(first), EMPTY
        case "enter_context":
            return enter(objects, first, line, False), EMPTY
    return EMPTY, EMPTY


def enter(objects: Objects, managers: Values, line: int, is_async: bool) -> Values:
    objects.resume(managers, "context", line)
    objects.special(managers, "__aexit__" if is_async else "__exit__", line)
    return objects.special(managers, "__aenter__" if is_async else "__enter__", line) | unwrap(managers, "items")


def _run_callbacks(objects: Objects, arguments: Arguments, line: int) -> None:
    for keyword in _CALLBACK_KEYWORDS:
        if keyword in arguments:
            _run(objects, arguments[keyword], line)


def _run(objects: Objects, callbacks: Values, line: int) -> None:
    objects.resume(callbacks, "function", line)
    objects.resume(callbacks, "bound", line)


def _partial(objects: Objects, arguments: Arguments) -> Values:
    rest: Arguments = {p - 1 if isinstance(p, int) else p: values for p, values in arguments.items() if p != 0}
    count = max((place + 1 for place in rest if isinstance(place, int)), default=0)
    made = set()
    for callee in arguments.get(0, EMPTY):
        if callee[0] in ("function", "bound"):
            given = callee[2] if callee[0] == "bound" else 0
            objects.pass_arguments(callee[1], given, rest)
            made.add(("bound", callee[1], given + count))
        elif callee[0] != "state":
            made.add(callee)
    return frozenset(made)


def _as_kind(functions: Values, kind: str) -> Values:
    return frozenset([(kind, value[1]) for value in functions if value[0] == "function"])


def _from_pairs(pairs: Values) -> Values:
    return wrap([pair[2] for pair in pairs if pair[:2] == ("field", 1)], "values")
