"""Keeps what was seen to run, for as long as the functions concerned stay the same."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping

_RECORD_CALL = """
    REPLACE INTO traced
    SELECT caller.id, callee.id, caller.fingerprint, callee.fingerprint
    FROM functions caller, functions callee
    WHERE caller.id = ? AND callee.id = ?
      AND caller.id != callee.id AND (caller.is_test OR NOT callee.is_test)
"""
_FORGET_CALLS = "DELETE FROM traced WHERE {end}_fingerprint IS NOT (SELECT fingerprint FROM functions WHERE id = {end})"
# The ids in a file sort between `path::` and `path:;`, so an index finds them.
_IN_FILE = " AND {end} BETWEEN :path || '::' AND :path || ':;'"
_TESTS_REACHING = """
    SELECT test.id
    FROM reached JOIN functions USING (id, fingerprint), json_each(reached.tests) listed
    JOIN traced_tests test ON test.number = listed.value
    WHERE reached.id = ? AND test.fingerprint = (SELECT fingerprint FROM functions WHERE id = test.id)
    ORDER BY test.id
"""


def record_calls(database: sqlite3.Connection, calls: Iterable[tuple[str, str]]) -> None:
    database.executemany(_RECORD_CALL, calls)


def forget_changed_calls(database: sqlite3.Connection, paths: list[str] | None) -> None:
    """Looks only at the calls with an end in `paths`, where those are known."""
    for end in ("source", "target"):
        if paths is None:
            database.execute(_FORGET_CALLS.format(end=end))
        else:
            database.executemany((_FORGET_CALLS + _IN_FILE).format(end=end), [{"path": path} for path in paths])


def record_reach(database: sqlite3.Connection, reached: Mapping[str, Iterable[str]]) -> None:
    """One row a function, and no edges: most tests reach hundreds of functions that they do not call."""
    tests = defaultdict(list)
    for number, functions in enumerate(reached.values()):
        for function in functions:
            tests[function].append(number)
    database.execute("DELETE FROM traced_tests")
    database.execute("DELETE FROM reached")
    database.executemany(
        "INSERT INTO traced_tests SELECT ?, id, fingerprint FROM functions WHERE id = ?", enumerate(reached)
    )
    database.executemany(
        "INSERT INTO reached SELECT id, fingerprint, ? FROM functions WHERE id = ?",
        ((json.dumps(numbers), function) for function, numbers in tests.items()),
    )


def tests_reaching(database: sqlite3.Connection, function: str) -> list[str]:
    return [test for (test,) in database.execute(_TESTS_REACHING, (function,))]
