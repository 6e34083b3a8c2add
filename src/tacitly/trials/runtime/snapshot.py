"""Turns any value into a JSON tree that can be compared, without running the value's own code.

A node is a number, a string (a repr), a list (an array's values) or a dict. A dict holds the type under `""`
and each child under the text that reaches it, such as `.name` or `[0]`.
"""

from __future__ import annotations

import collections
import contextvars
import functools
import hashlib
import io
import math
import re
import types
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

UNSEEN = "..."
"""Stands for what lies past the budget. Where that ends moves with any change, so it equals everything."""
_MAX_TEXT = 2000
_MAX_ITEMS = 10_000
_VOLATILE = re.compile(r"(?<= at 0x)[0-9a-f]+|(?<= id=')\d+|(?<=/tmp)[a-z0-9_]{8}\b")
# A printed traceback or warning quotes the source: it would leak the original, and differ with every rewrite.
_QUOTED_FRAME = re.compile(r'(?m)^([ |]*)File "[^"\n]*", line \d+.*\n(?:\1 .*\n)*')
_QUOTED_WARNING = re.compile(r"\.py:\d+(: \w*Warning: .*\n)(?:  .*\n)?")
_BY_REPR = {
    *("datetime.timedelta", "datetime.time", "decimal.Decimal", "re.Pattern"),
    *("builtins.bytes", "builtins.bytearray", "builtins.complex", "builtins.range", "builtins.slice"),
    *("enum.Enum", "pathlib.PurePath", "uuid.UUID", "fractions.Fraction"),
}
_SELF_CONTAINED = {*_BY_REPR, "datetime.date", "numpy.generic"}
_BY_NAME = {
    "logging",
    "threading",
    "_thread",
    "asyncio",
    "_asyncio",
    "concurrent",
    "_pytest",
    "pluggy",
    "unittest",
}
_SEQUENCES = (list, tuple, collections.deque)
_FUNCTIONS = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, type)

aliases: dict[str, str] = {}
"""Folders that differ from one copy to the next, and the names that stand for them."""


def scrub(text: str) -> str:
    if "/" in text:
        for folder, alias in aliases.items():
            text = text.replace(folder, alias)
    if "\n" in text:
        text = _QUOTED_WARNING.sub(r".py\1", _QUOTED_FRAME.sub("", text))
    if len(text) > 8:
        text = _VOLATILE.sub("*", text)
    if len(text) > _MAX_TEXT:
        digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
        text = f"{text[:_MAX_TEXT]}... ({len(text)} characters, {digest})"
    return text


def snapshot(value: Any, budget: int = 5000) -> Any:
    """Breadth first, so that `budget`, a count of containers and objects, is spent nearest the root."""
    root: dict[str, Any] = {}
    queue: collections.deque[Any] = collections.deque([(root, "value", value, ())])
    while queue:
        parent, key, value, ancestors = queue.popleft()
        if budget <= 0 or id(value) in ancestors:
            parent[key] = f"<{type(value).__name__}>" if id(value) in ancestors else UNSEEN
            continue
        try:
            node, children = _describe(value)
        except Exception:  # a half-built or foreign object must not fail the probe
            node, children = f"<{type(value).__name__}>", []
        parent[key] = node
        if children:
            budget -= 1
            ancestors = (*ancestors, id(value))
            for name, child in children:
                if name in node:  # two keys that read alike
                    name = f"{name}#{len(node)}"
                node[name] = None
                plain = _PLAIN.get(type(child))
                if plain:
                    node[name] = plain(child)
                else:
                    queue.append((node, name, child, ancestors))
    return root["value"]


def key_text(key: Any, depth: int = 2) -> str:
    """A dict's key or a set's member, by its nearest plain parts only: it may lead back to its own container."""
    kind: type = type(key)
    lineage = _lineage(kind)
    if kind in _PLAIN or issubclass(kind, _FUNCTIONS) or not _SELF_CONTAINED.isdisjoint(lineage):
        return str(snapshot(key))
    if issubclass(kind, str):
        return repr(scrub(str.__str__(key)))
    if depth == 0 or issubclass(kind, (dict, set, list)):
        return f"<{kind.__name__}>"
    if issubclass(kind, frozenset):
        parts = sorted(key_text(member, depth - 1) for member in key)
    else:
        members = tuple.__iter__(key) if issubclass(kind, tuple) else (field for _, field in _fields(key))
        parts = [key_text(member, depth - 1) for member in islice(members, 12)]
    return f"{kind.__name__}({', '.join(parts)})"


_PLAIN: dict[type, Any] = {
    type(None): repr,
    bool: repr,
    int: lambda number: number if number.bit_length() < 4000 else scrub(hex(number)),
    float: lambda number: number if math.isfinite(number) else repr(number),
    str: lambda text: repr(scrub(text)),
}


@functools.cache
def _lineage(kind: type) -> frozenset[str]:
    return frozenset(f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in kind.__mro__)


@functools.cache
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = [item for base in kind.__mro__ if "__slots__" in vars(base) for item in vars(base).items()]
    return [(name, slot) for name, slot in members if isinstance(slot, types.MemberDescriptorType)]


def attributes(value: Any) -> dict[str, Any] | None:
    """An instance's own `__dict__`, past any `__getattr__`."""
    if not type(value).__dictoffset__:
        return None
    found = object.__getattribute__(value, "__dict__")
    return found if isinstance(found, dict) else None


def _describe(value: Any) -> tuple[Any, list[tuple[str, Any]]]:
    kind: type = type(value)
    if kind in _PLAIN:
        return _PLAIN[kind](value), []
    if kind is dict or kind is list or kind is tuple:
        return {"": kind.__name__}, list(_items(value))
    lineage = _lineage(kind)
    if issubclass(kind, _FUNCTIONS):
        name = value.__qualname__
        # What an attempt calls its own closures is no part of its behaviour.
        return "<function>" if "<" in name and not issubclass(kind, type) else f"<{value.__name__}>", []
    if issubclass(kind, types.ModuleType):
        return f"<module {vars(value).get('__name__')}>", []
    if "datetime.date" in lineage:
        return f"<{value.isoformat()}>", []
    if not _BY_REPR.isdisjoint(lineage):
        return scrub(repr(value)), []
    if "numpy.generic" in lineage:
        return snapshot(value.item()), []
    if "numpy.ndarray" in lineage or "torch.Tensor" in lineage:
        return _array(value), []
    node = {"": kind.__name__}
    if "pandas.DataFrame" in lineage:
        columns = [(f"[{key_text(name)}]", column.to_numpy()) for name, column in value.items()]
        return node, [(".columns", list(value.columns)), (".index", value.index), *columns]
    if "pandas.Series" in lineage:
        return node, [(".name", value.name), (".index", value.index), (".values", value.to_numpy())]
    if "pandas.Index" in lineage:
        return node, [(".values", value.to_numpy())]
    if "unittest.NonCallableMock" in lineage or "mock.NonCallableMock" in lineage:
        return node, list(_mock_parts(value))
    if issubclass(kind, (io.StringIO, io.BytesIO)):
        return node, [(".getvalue()", value.getvalue())]
    if kind is contextvars.ContextVar:
        return node, [(".get()", value.get(None))]
    if kind is functools.partial:
        return "<function>", []
    if str(kind.__module__).partition(".")[0] in _BY_NAME or "unittest.TestCase" in lineage:
        return f"<{kind.__name__}>", []
    children = [*_items(value), *_fields(value)]
    if children or attributes(value) is not None or issubclass(kind, (*_SEQUENCES, dict, set, frozenset)):
        return node, children
    return "<iterator>" if hasattr(kind, "__next__") else scrub(repr(value)), []


def _items(value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    for base in (dict, *_SEQUENCES, set, frozenset):
        if not issubclass(kind, base):
            continue
        size = base.__len__(value)
        if size > _MAX_ITEMS:
            yield " length", size
        if base is dict:
            for key, item in islice(dict.items(value), _MAX_ITEMS):
                yield f"[{scrub(repr(key)) if type(key) is str else key_text(key)}]", item
        elif base in _SEQUENCES:
            yield from ((f"[{index}]", item) for index, item in zip(range(_MAX_ITEMS), base.__iter__(value)))
        elif size <= _MAX_ITEMS:
            yield from ((f" holds {key_text(item)}", True) for item in base.__iter__(value))
    if issubclass(kind, BaseException):
        yield ".args", value.args
    for scalar, plain in ((str, str.__str__), (int, int.__int__), (float, float.__float__)):
        if issubclass(kind, scalar):
            yield " value", plain(value)


def _fields(value: Any) -> Iterable[tuple[str, Any]]:
    fields = dict(attributes(value) or {})
    kind: type = type(value)
    for name, slot in _slots(kind):
        try:
            fields[name] = slot.__get__(value)
        except AttributeError:
            continue
    return [(f".{name}", fields[name]) for name in sorted(fields, key=str) if name != "__orig_class__"]


def _mock_parts(mock: Any) -> Iterator[tuple[str, Any]]:
    calls = [call for call in mock.mock_calls if not call[0].endswith(("__str__", "__bool__", "__hash__"))]
    for number, (name, arguments, keywords) in enumerate(calls, 1):
        yield f" received call {number}", {"method": name or "()", "args": arguments, **keywords}
    for name, field in _fields(mock):
        if not name.startswith(("._mock", "._spec", ".__", ".method_calls")):
            yield name, field


def _array(array: Any) -> dict[str, Any]:
    node: dict[str, Any] = {"": type(array).__name__, ".shape": repr(tuple(array.shape))}
    node[".dtype"] = str(array.dtype)
    if hasattr(array, "requires_grad"):
        node[".requires_grad"] = repr(array.requires_grad)
        array = array.detach()
    flat = array.reshape(-1)
    node[" values"] = [snapshot(item, 20) for item in flat[:_MAX_ITEMS].tolist()]
    if len(flat) > _MAX_ITEMS and re.search("int|float|bool", node[".dtype"]):
        starts = range(_MAX_ITEMS, len(flat), max(100, len(flat) // 1000))
        node[" later sums"] = [snapshot(flat[start : start + starts.step].sum().item()) for start in starts]
    return node
