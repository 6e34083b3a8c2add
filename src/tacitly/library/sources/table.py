"""A catalogue in CSV, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tacitly.library.entries import Contents, Documentation, Entry
from tacitly.library.sources.files import read_text, slug, unused
from tacitly.library.sources.numbers import decimal_marks, number
from tacitly.project.conflicts import refuse_conflict
from tacitly.project.errors import TacitlyError

_HEADINGS = {
    "name": "signalname signal name fullname fqn path identifier key parametername parameter fieldname field "
    "variablename variable tagname tag function item code signalid id",
    "description": "description signaldescription desc summary meaning definition beschreibung comment comments "
    "documentation doc longname label notes note remarks",
    "message": "message messagename frame framename",
    "group": "group domain category branch module system",
    "unit": "unit units einheit uom",
    "minimum": "minimum min minvalue",
    "maximum": "maximum max maxvalue",
    "scale": "scale factor scaling resolution",
    "offset": "offset",
    "values": "values valuetable allowed allowedvalues enum choices states",
    "datatype": "datatype",
    "deprecated": "deprecated deprecation",
}
"""What each column may be called, the likeliest first."""
_NUMERIC = ("minimum", "maximum", "scale", "offset")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_LONGEST_HEADING = 200
_NO = {"", "no", "false", "0", "n", "-"}
_TOTAL = re.compile(r"(grand |sub)?total:?", re.I)
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


def read_table(path: Path, prefix: str) -> Contents:
    text, problems = unicodedata.normalize("NFC", _CONTROL.sub("", read_text(path))), []
    try:
        refuse_conflict(text)
    except ValueError as error:
        raise TacitlyError(f"{path}: {error}.") from error
    delimiter, rows = _records(path, text)
    marks = decimal_marks((row[column] for row in rows.values() for column in _NUMERIC if column in row), delimiter)
    entries: dict[str, Entry] = {}
    for line, row in rows.items():
        if "name" not in row:
            problems.append(f"line {line} was skipped: it has no name")
            continue
        entry = _entry(row, prefix, marks)
        if unread := [f"`{value}`" for column in _NUMERIC if isinstance(value := entry.facts.get(column), str)]:
            problems.append(f"line {line} keeps {', '.join(unread)} as text: it is no number, or could be two")
        if entries.get(entry.id, entry) != entry:
            entry = replace(entry, id=unused(entry.id, entries))
        entries[entry.id] = entry
    if not entries:
        raise TacitlyError(f"{path} has no rows below its header.")
    return Contents(list(entries.values()), problems=problems)


def _records(path: Path, text: str) -> tuple[str, dict[int, dict[str, str]]]:
    """The delimiter, and by line the filled cells of each row that is not a header, a comment or a total."""
    delimiter, header_line, columns = _header(path, text)
    (_, header), *body = [(line, cells) for line, cells in _rows(path, text, delimiter) if line >= header_line]
    rows = {}
    for line, cells in body:
        if not any(cells) or cells == header or cells[0].startswith(("# ", "```")):
            continue
        if any(cells[len(columns) :]):
            raise TacitlyError(
                f"{path}, line {line} has more cells than the header. Quote a text that holds `{delimiter}`."
            )
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell and column}
        if "description" in row or not _TOTAL.fullmatch(cells[0]):
            rows[line] = row
    return delimiter, rows


def _entry(row: dict[str, str], prefix: str, marks: str) -> Entry:
    facts: dict[str, Any] = dict(sorted(row.items()))
    name, description, notice = facts.pop("name"), facts.pop("description", ""), facts.pop("deprecated", "")
    owner = row.get("message") or row.get("group")
    is_whole = re.fullmatch(r"[^\W\d]\w*(\.\w+)+", name)
    id = name if is_whole else ".".join([prefix, *map(slug, filter(None, (owner, name)))])
    facts |= {c: value for c in _NUMERIC if c in row and (value := number(row[c], marks)) is not None}
    if "values" in row:
        facts["values"] = _values(row["values"])
    if not is_whole and slug(name) != name:
        facts["name"] = name
    return Entry(id, "signal", Documentation(description, deprecated=notice * (notice.lower() not in _NO)), facts=facts)


def _header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and column names of the row, among the first, that is most like a header."""
    top = "\n".join(text.lstrip("\n").split("\n")[:_TITLE_ROWS])
    blank = len(text) - len(text.lstrip("\n"))
    candidates = [
        (delimiter, blank + line, _columns(cells))
        for delimiter in _DELIMITERS
        for line, cells in _rows(path, top, delimiter, strict=False)
    ]
    named = [candidate for candidate in candidates if "name" in candidate[2]]
    if not named:
        raise TacitlyError(f"{path} has no header row with a column called name, signal, path or id. Add one.")
    return max(named, key=lambda found: (len(_HEADINGS.keys() & found[2]), -found[1], len(found[2])))


def _columns(headings: list[str]) -> list[str]:
    plain = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading[:_LONGEST_HEADING].lower()) for heading in headings]
    known = {}
    for column, spellings in _HEADINGS.items():
        if found := next((spelling for spelling in spellings.split() if spelling in plain), None):
            known[plain.index(found)] = column
    columns, taken = list[str](), {*_HEADINGS, "internal"}
    for place, heading in enumerate(headings):
        columns.append(known.get(place) or (heading and unused(slug(heading.lower()), taken)))
        taken.add(columns[-1])
    return columns


def _rows(path: Path, text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Strictly, a quote that is never closed is an error, and does not swallow the rows after it."""
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            yield line, [" ".join(cell.split()) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise TacitlyError(f"{path}, line {line} is not CSV: {error}") from error


def _values(text: str) -> dict[str, str] | list[str]:
    """`0=Off; 1=On`, or `Off, On`."""
    first, *parts = re.split(r"(?:^|[\s,;|]+)(-?\d+|0x[\dA-Fa-f]+) *[=:] *", text)
    if parts and not first:
        return dict(zip(parts[::2], parts[1::2], strict=True))
    return [value for part in re.split(r"[,;|]", text) if (value := part.strip(" []'\""))]
