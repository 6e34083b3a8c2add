"""Entries and their relations, in SQLite. Imports only the standard library, because hooks read it."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from tacitly.library.entries import Contents, Documentation, Entry, Parameter, Relation, RelationKind, Source
from tacitly.library.names import Member, Names
from tacitly.project.database import open_database, transaction
from tacitly.project.repository import Repository
from tacitly.project.writing import write_whole

_MIGRATIONS = [
    """
    CREATE TABLE sources (name TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE docs (
        number INTEGER PRIMARY KEY, source TEXT NOT NULL,
        summary TEXT, description TEXT, parameters TEXT, returns TEXT, deprecated TEXT, examples TEXT
    );
    CREATE TABLE entries (
        id TEXT NOT NULL, kind TEXT, doc INTEGER, signature TEXT, facts TEXT, inherited_from TEXT, mentions INTEGER,
        source TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (id, source)
    );
    CREATE INDEX entries_by_name ON entries (name);
    CREATE TABLE relations (
        origin TEXT, kind TEXT, target TEXT, source TEXT, PRIMARY KEY (origin, kind, target, source)
    ) WITHOUT ROWID;
    CREATE INDEX relations_by_target ON relations (target);
    CREATE TABLE aliases (alias TEXT, id TEXT, source TEXT, PRIMARY KEY (alias, source)) WITHOUT ROWID;
    CREATE INDEX aliases_by_id ON aliases (id)
    """
]
_MEMBERS_NAMED = """
    SELECT id, kind, mentions FROM entries
    WHERE name = ? AND kind IN ('method', 'property') AND inherited_from = '' AND NOT instr(facts, '"internal"')
    ORDER BY mentions DESC, length(id), id
"""
_LISTS = ("watched", "problems", "missing")
_AMONG = "IN (SELECT value FROM json_each(?))"


class LibraryStore(Names):
    """Where two sources hold one id, the one read last answers for it."""

    def __init__(self, repository: Repository) -> None:
        self.database = open_database(repository, "library", _MIGRATIONS)
        self._spare = repository.local_folder / "library.json"
        """A second list of the sources, from which a database that was lost is filled again."""
        if not self._records() and self._spare.exists():
            self._restore()

    @property
    def revision(self) -> str:
        """Changes whenever an entry does."""
        return " ".join(f"{source.name}:{source.revision}" for source in self.sources())

    def sources(self) -> list[Source]:
        records = map(json.loads, self._records())
        return [Source(**r | {name: tuple(r.get(name, ())) for name in _LISTS}) for r in records]

    def entries(self, source: str | None = None, *, inherited: bool = True) -> list[Entry]:
        return self._entries("(?1 IS NULL OR source = ?1) AND (?2 OR inherited_from = '')", source, inherited)

    def get(self, name: str) -> Entry | None:
        """By id or by any other public name."""
        return next(iter(self.many([self.resolve(name) or ""])), None)

    def many(self, ids: Iterable[str]) -> list[Entry]:
        """In the order asked, without those that are unknown."""
        ids = list(ids)
        found = {entry.id: entry for entry in self._entries(f"id {_AMONG}", json.dumps(ids))}
        return [found[id] for id in ids if id in found]

    def named(self, name: str) -> list[Entry]:
        """By the last part of the id, the most mentioned first."""
        return sorted(self._entries("name = ?", name), key=lambda entry: (-entry.mentions, len(entry.id), entry.id))

    def exact(self, name: str) -> str | None:
        query = "SELECT id FROM entries WHERE id = ?1 UNION ALL SELECT id FROM aliases WHERE alias = ?1"
        return next(iter(self._column(query, name)), None)

    def kind(self, id: str) -> str:
        return "".join(self._column("SELECT kind FROM entries WHERE id = ? LIMIT 1", id))

    def targets(self, id: str, kind: RelationKind) -> list[str]:
        origins = "SELECT ?1 UNION SELECT inherited_from FROM entries WHERE id = ?1"
        return self._column(
            f"SELECT DISTINCT target FROM relations WHERE origin IN ({origins}) AND kind = ?2", id, kind
        )

    def members_named(self, name: str) -> list[Member]:
        return [Member(*row) for row in self.database.execute(_MEMBERS_NAMED, (name,))]

    def packages(self) -> list[str]:
        """The names that code imports."""
        return self._column(
            "SELECT DISTINCT substr(id, 1, instr(id || '.', '.') - 1) FROM entries WHERE kind = 'module'"
        )

    def signals(self) -> list[tuple[str, str]]:
        """The id and source of each signal and message."""
        return self.database.execute("SELECT id, source FROM entries WHERE kind IN ('signal', 'message')").fetchall()

    def aliases(self, id: str) -> list[str]:
        return self._column("SELECT DISTINCT alias FROM aliases WHERE id = ? ORDER BY alias", id)

    def relations(self, source: str | None = None) -> list[Relation]:
        """All but `contains`."""
        return self._relations("?1 IS NULL OR source = ?1", source)

    def outgoing(self, id: str) -> list[Relation]:
        below = "SELECT DISTINCT id FROM entries WHERE id > ?1 || '.' AND id < ?1 || '/' AND id = ?1 || '.' || name"
        return [*self._relations("origin = ?", id), *(Relation(id, "contains", to) for to in self._column(below, id))]

    def incoming(self, id: str) -> list[Relation]:
        parents = self._column("SELECT DISTINCT id FROM entries WHERE id = ?", id.rpartition(".")[0])
        return [*(Relation(parent, "contains", id) for parent in parents), *self._relations("target = ?", id)]

    def put(self, source: Source, contents: Contents) -> Source:
        """Replace all that the source held, at one stroke."""
        numbers: dict[Documentation, int] = {}
        unique = {entry.id: entry for entry in contents.entries}.values()
        entries = [_row(entry, numbers.setdefault(entry.doc, len(numbers))) for entry in unique]
        docs = [(number, *_columns(doc)) for doc, number in numbers.items()]
        relations = sorted({(r.origin, r.kind, r.target) for r in contents.relations})
        aliases = sorted(contents.aliases.items())
        revision = hashlib.sha256(json.dumps([entries, docs, relations, aliases]).encode()).hexdigest()[:16]
        source = replace(source, revision=revision, entries=len(entries), problems=tuple(contents.problems))
        name, insert = source.name, self.database.executemany
        with transaction(self.database):
            self._delete(name)
            first = self.database.execute("SELECT coalesce(max(number), 0) + 1 FROM docs").fetchone()[0]
            insert("INSERT INTO docs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ((first + n, name, *d) for n, *d in docs))
            insert(
                "INSERT INTO entries VALUES (?1, ?2, ?3 + ?10, ?4, ?5, ?6, ?7, ?9, ?8)",
                ((*row, name, first) for row in entries),
            )
            insert("INSERT INTO relations VALUES (?, ?, ?, ?)", ((*row, name) for row in relations))
            insert("INSERT INTO aliases VALUES (?, ?, ?)", ((*row, name) for row in aliases))
            insert("INSERT INTO sources VALUES (?, ?)", [(name, json.dumps(asdict(source)))])
            self._save_spare()
        return source

    def remove(self, name: str) -> None:
        with transaction(self.database):
            self._delete(name)
            self._save_spare()

    def _records(self) -> list[str]:
        return self._column("SELECT record FROM sources ORDER BY name")

    def _save_spare(self) -> None:
        write_whole(self._spare, f"[{','.join(self._records())}]".encode())

    def _restore(self) -> None:
        """Each source as stale, so that it is read again."""
        with suppress(ValueError), transaction(self.database):
            for record in json.loads(self._spare.read_bytes()):
                stale = json.dumps(record | {"stamp": "", "revision": "", "entries": 0})
                self.database.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", (record["name"], stale))

    def _delete(self, name: str) -> None:
        if self.database.execute("DELETE FROM sources WHERE name = ?", (name,)).rowcount:
            for table in ("entries", "docs", "relations", "aliases"):
                self.database.execute(f"DELETE FROM {table} WHERE source = ?", (name,))

    def _column(self, query: str, *parameters: object) -> list[str]:
        return [row[0] for row in self.database.execute(query, parameters)]

    def _relations(self, condition: str, *parameters: object) -> list[Relation]:
        query = f"SELECT DISTINCT origin, kind, target FROM relations WHERE {condition}"
        return [Relation(*row) for row in self.database.execute(query, parameters)]

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        # One snapshot, in case another process replaces the source between the two queries.
        self.database.execute("SAVEPOINT reading")
        try:
            rows = self.database.execute(
                f"SELECT * FROM entries WHERE {condition} ORDER BY rowid", parameters
            ).fetchall()
            numbers = json.dumps(list({row[2] for row in rows}))
            found = self.database.execute(f"SELECT * FROM docs WHERE number {_AMONG}", (numbers,))
            docs = {number: _documentation(*columns) for number, _, *columns in found}
        finally:
            self.database.execute("RELEASE reading")
        entries = {
            id: Entry(id, kind, docs[doc], signature, json.loads(facts) if facts else {}, base, mentions, source)
            for id, kind, doc, signature, facts, base, mentions, source, _ in rows
        }
        return list(entries.values())


def _row(entry: Entry, doc: int) -> tuple[Any, ...]:
    facts = json.dumps(entry.facts) if entry.facts else ""
    return (entry.id, entry.kind, doc, entry.signature, facts, entry.inherited_from, entry.mentions, entry.name)


def _columns(doc: Documentation) -> tuple[str, ...]:
    parameters = json.dumps([(p.name, p.type, p.description) for p in doc.parameters])
    return (doc.summary, doc.description, parameters, doc.returns, doc.deprecated, doc.examples)


def _documentation(summary: str, description: str, parameters: str, *rest: Any) -> Documentation:
    return Documentation(summary, description, tuple(Parameter(*p) for p in json.loads(parameters)), *rest)
