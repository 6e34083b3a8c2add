"""Data edges between the functions that write an attribute, global or key and those that read it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tacitly.graph.units import is_in_test, path_of, qualname_of

Role = Literal["read", "write", "build"]
"""To build is to fill a field through the generated constructor of a data class or named tuple."""

_MOST_BUILDERS = 3
"""Records that are built all over the place say nothing about which builder a reader depends on."""
_MOST_KEY_WRITERS = 4
_MOST_WRITERS = 12
"""With more writers than this, only those in the reader's own file are linked."""


class Access(NamedTuple):
    function: str
    holder: str
    """A class or a module; for a key, the name under which its dictionary is kept, if known."""
    role: Role
    lines: str


ByHolder = dict[str, list[Access]]
Lookup = Callable[[str], set[str]]


def flows(
    slot: str, accesses: list[Access], ancestors: Lookup, callers: Lookup
) -> Iterator[tuple[Access, Access, str]]:
    """Each reader of `slot` with each writer that it may get its value from, and what to call the value."""
    # What tests write must neither reach the product's readers nor crowd out its writers.
    product = [access for access in accesses if not is_in_test(access.function)]
    tests = [a for a in accesses if a.role != "read" or is_in_test(a.function)]
    for part in (product, tests):
        writers: ByHolder = defaultdict(list)
        readers: ByHolder = defaultdict(list)
        for access in part:
            (readers if access.role == "read" else writers)[access.holder].append(access)
        if slot.startswith('"'):
            yield from _key_flows(slot, readers, writers, callers)
        else:
            yield from _state_flows(slot, readers, writers, ancestors)


def _state_flows(
    slot: str, readers: ByHolder, writers: ByHolder, ancestors: Lookup
) -> Iterator[tuple[Access, Access, str]]:
    for holder, group in readers.items():
        related = [w for w in writers if w == holder or w in ancestors(holder) or holder in ancestors(w)]
        sources = [writer for other in related for writer in writers[other]]
        if sum(writer.role == "build" for writer in sources) > _MOST_BUILDERS:
            sources = [writer for writer in sources if writer.role != "build"]
        for reader in group:
            for writer in sources:
                if len(sources) <= _MOST_WRITERS or _same_file(reader, writer):
                    base = holder if holder in ancestors(writer.holder) else writer.holder
                    yield reader, writer, f"{_short_name(base)}.{slot}"


def _key_flows(
    slot: str, readers: ByHolder, writers: ByHolder, callers: Lookup
) -> Iterator[tuple[Access, Access, str]]:
    """Dictionaries are not told apart, so a key alone must be rare, and either close by or distinctive."""
    everyone = [writer for group in writers.values() for writer in group]
    is_rare = len({writer.function for writer in everyone}) <= _MOST_KEY_WRITERS
    is_distinctive = slot.isupper() or not slot.strip('"').isalpha()
    for holder, group in readers.items():
        alike = writers.get(holder, []) if holder else []
        for reader in group:
            for writer in alike[:_MOST_WRITERS] or (everyone if is_rare else []):
                if alike or is_distinctive or _are_close(reader.function, writer.function, callers):
                    yield reader, writer, f"key {slot}"


def _same_file(first: Access, second: Access) -> bool:
    return path_of(first.function) == path_of(second.function)


def _are_close(first: str, second: str, callers: Lookup) -> bool:
    """In one folder, or one calls the other, or something calls both."""
    same_folder = path_of(first).rpartition("/")[0] == path_of(second).rpartition("/")[0]
    return same_folder or not (callers(first) | {first}).isdisjoint(callers(second) | {second})


def _short_name(holder: str) -> str:
    return qualname_of(holder) if "::" in holder else holder.rpartition("/")[2].strip(".") or "__init__"
