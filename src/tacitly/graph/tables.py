"""The tables that are derived from the files. They are never migrated, but made again when the analyser changes."""

import sqlite3

TABLES = {
    "files": ("path PRIMARY KEY, stamp, checksum, problem", []),
    "programs": ("path PRIMARY KEY, units", []),
    "cells": ("key, content", ["key"]),
    "writes": ("unit, keys", ["unit"]),
    "functions": (
        "id PRIMARY KEY, path, qualname, name, first_line, line, end_line, fingerprint, summary, statements, "
        "is_test, is_stub, is_nested, return_lines",
        ["path", "name", "qualname"],
    ),
    "relatives": ("path, source, target, via", ["path", "source", "target"]),
    "calls": ("unit, target, lines", ["unit", "target"]),
    "accesses": ("unit, slot, holder, role, lines", ["unit", "slot"]),
    "results": ("unit, source, target", ["unit", "source", "target"]),
    "overrides": ("unit, method, base", ["unit", "method", "base"]),
    "ancestors": ("unit, ancestor", ["unit"]),
}
"""Each one's columns, and those that are indexed."""


def create_tables(database: sqlite3.Connection) -> None:
    for table, (columns, _) in TABLES.items():
        database.execute(f"DROP TABLE IF EXISTS {table}")
        database.execute(f"CREATE TABLE {table} ({columns})")


def create_indexes(database: sqlite3.Connection) -> None:
    """Quickest once the tables are full."""
    for table, (_, indexed) in TABLES.items():
        for column in indexed:
            database.execute(f"CREATE INDEX {table}_{column} ON {table} ({column})")
