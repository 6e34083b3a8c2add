"""The few entries that a prompt is plainly about. Imports only the standard library, because a hook calls it."""

import re
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from heapq import nlargest
from itertools import chain, islice

from tacitly.library.retrieval.postings import INDEX, MIGRATIONS, look_up, rarity
from tacitly.library.retrieval.query import Query, search_words
from tacitly.project.database import open_database
from tacitly.project.repository import Repository
from tacitly.project.words import words

PACKAGE_FIELD, TEXT_FIELD, PARAMETER_FIELD = "hint package", "hint", "hint parameter"
MAX_HINTS = 3
_CHARACTERS_READ = 3000
_SENTENCES_READ = 6
_NAMES_READ = 20
_CANDIDATES = 80
_CARD = "id, line, name, watched"
_IDENTIFIER = re.compile(r"(?<![\w/])(?:(\w+)\.)*([A-Za-z]\w+)")
_REQUEST_WORDS = frozenset(
    words("how please could would should want need me my our we you use using write make help what way")
)


def hints(repository: Repository, prompt: str) -> list[tuple[str, str]]:
    """The id of each entry, and a line that tells it. Most prompts get none."""
    if not repository.has_local(f"{INDEX}.db"):
        return []
    query = Query.read(prompt[:_CHARACTERS_READ])
    with closing(open_database(repository, INDEX, MIGRATIONS)) as database:
        database.execute("BEGIN")
        found: dict[str, tuple[str, str]] = {}
        for id, line, group, watched in chain(_named(database, query.prose), _described(database, query)):
            if (repository.root / watched).exists():  # Or it was uninstalled or upgraded since it was read.
                found.setdefault(group, (id, line))
            if len(found) == MAX_HINTS:
                break
    return list(found.values())


def _named(database: sqlite3.Connection, prompt: str) -> Iterator[tuple[str, ...]]:
    """By a qualified name such as `np.pad`, or by a compound one that few entries have."""
    written = [(owner, name) for owner, name in _IDENTIFIER.findall(prompt) if owner or _is_compound(name)]
    for owner, name in islice(dict.fromkeys(written), _NAMES_READ):
        cards = database.execute(f"SELECT {_CARD} FROM cards WHERE name = ? ORDER BY fame DESC", (name,)).fetchall()
        owned = [card for card in cards if any(_stands_for(owner, part) for part in card[0].split(".")[:-1])]
        yield from owned[:1] or cards[: _is_compound(name) and owner != "self" and len(cards) <= 8]


def _described(database: sqlite3.Connection, query: Query) -> Iterator[tuple[str, ...]]:
    """A sentence must have much in common with an entry, unless the prompt names the entry's package."""
    total = (database.execute("SELECT max(row) FROM cards").fetchone()[0] or 0) + 1
    packages = _holders(database, PACKAGE_FIELD, {*re.findall(r"\w+", query.prose.lower())})
    invited = set[int]().union(*packages.values())
    scored = []
    for sentence in query.sentences[:_SENTENCES_READ]:
        terms = search_words(sentence) - _REQUEST_WORDS - words(" ".join(packages))
        holders = _holders(database, TEXT_FIELD, terms)
        weights = {term: rarity(len(holders.get(term, ())) or 1, total) for term in sorted(terms)}
        for term, rows in _holders(database, PARAMETER_FIELD, terms if invited else set()).items():
            holders[term] = holders.get(term, set()) | (rows & invited)
        counts = Counter(chain(*holders.values()))
        likely = nlargest(400, (r for r in counts if (r in invited if invited else counts[r] > 1)), counts.__getitem__)
        shared = {row: sum(weights[term] for term in holders if row in holders[term]) for row in likely}
        for row in nlargest(_CANDIDATES, shared, shared.__getitem__):
            *card, fame, place = database.execute(
                f"SELECT {_CARD}, fame, place FROM cards WHERE row = ?", (row,)
            ).fetchone()
            own, count = words(card[2]), counts[row]
            in_name, share = len(own & terms) / max(len(own), 1), shared[row] / sum(weights.values())
            is_meant = row in invited and (count > 1 or in_name == 1)
            if place:
                if (agreeing := _places_agreeing(place, sentence)) is None:
                    continue
                count += agreeing
                is_meant = words(card[0]) <= terms  # Its whole path is said, as in "vehicle speed".
            if is_meant or _is_plain(count, share, in_name):
                length = card[0].count(".") + card[2].count("_")
                scored.append((shared[row] * (1 + in_name / 2) + 1.5 * fame - length / 2, *card))
    best = max(scored, default=(0,))[0]
    yield from (tuple(card) for score, *card in sorted(scored, reverse=True) if score >= 0.8 * best)


def _holders(database: sqlite3.Connection, field: str, terms: set[str]) -> dict[str, set[int]]:
    return {term: set(array("i", rows)) for term, rows, _ in look_up(database, field, terms)}


def _places_agreeing(place: str, sentence: str) -> int | None:
    """None unless the sentence gives the signal's very position: one wrong member of a family is worse than none."""
    from tacitly.library.retrieval.positions import position_in_request

    held = [*map(int, place.split())][:2]
    asked = position_in_request(sentence)[0][:2]
    return None if any(part and part != said for part, said in zip(held, asked, strict=True)) else sum(map(bool, held))


def _is_plain(count: int, share: float, in_name: float) -> bool:
    """The more words they share, in the name above all, the less of the sentence they must make up."""
    return count > 2 and share >= 1.25 - 0.12 * min(count, 6) - 0.35 * in_name


def _is_compound(name: str) -> bool:
    return re.search(r"[A-Za-z\d]_[A-Za-z\d]|[a-z][A-Z]", name) is not None


def _stands_for(short: str, name: str) -> bool:
    """As `pd` does for `pandas`."""
    letters = iter(name.lower())
    is_short = 1 < len(short) <= 3 and short[0] == name[:1].lower() and all(letter in letters for letter in short)
    return is_short or short == name
