"""Markdown and reStructuredText, a section to an entry."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tacitly.library.entries import Documentation, Entry
from tacitly.library.sources.files import read_text, slug, unused
from tacitly.library.sources.references import example_code

SUFFIXES = (".md", ".markdown", ".mdx", ".rst")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1\n", re.S)
_TITLE = re.compile(r"^(?:([-=~^\"'`#*+:._])\1+ *\n *|(?=\S))((?=.*\w).*+)\n(([-=~^\"'`#*+:._])\4{2,}) *$", re.M)
_DEFINITION = re.compile(r"^( *)\.\. (?:py:)?(?:function|class|method|attribute|data|exception):: *(.+)$", re.M)
_NOT_PROSE = re.compile(r"\s*(```|~~~|\.\. |>>> |[<|]|\[?!\[|:\w[^:\n]*:\s)")
_LONGEST_SUMMARY = 500


class _Heading(NamedTuple):
    start: int
    end: int
    level: int
    title: str


def read_sections(path: Path, root: str) -> list[Entry]:
    """A section's id is `root` and its headings. A first heading that is above all others is the root itself."""
    text = _FRONT_MATTER.sub("", read_text(path), count=1)
    headings = sorted(_rst_headings(text) if path.suffix.lower() == ".rst" else _markdown_headings(text))
    if headings and all(heading.level > headings[0].level for heading in headings[1:]):
        top, *headings = headings
    else:
        top = _Heading(0, 0, 0, path.stem)
    ends = [*(heading.start for heading in headings), len(text)]
    entries = {root: _entry(root, top.title, text[: top.start] + text[top.end : ends[0]])}
    trail = [(-1, root)]
    for heading, end in zip(headings, ends[1:], strict=True):
        trail = [(level, id) for level, id in trail if level < heading.level]
        id = unused(f"{trail[-1][1]}.{slug(heading.title.partition('(')[0] or heading.title)}", entries)
        trail.append((heading.level, id))
        entries[id] = _entry(id, heading.title, text[heading.end : end])
    return list(entries.values()) if text.strip() else []


def _entry(id: str, title: str, body: str) -> Entry:
    body = textwrap.dedent(body).strip("\n").rstrip()
    outside_code = re.sub(r"^ *(```|~~~).*?^ *\1", "", body, flags=re.M | re.S)
    paragraphs = re.split(r"\n\s*\n", outside_code)
    first = next((p for p in paragraphs if p.strip() and not p.startswith("  ") and not _NOT_PROSE.match(p)), "")
    summary = textwrap.shorten(": ".join(filter(None, (title, first))), _LONGEST_SUMMARY, placeholder="…")
    code = "\n".join(example_code(body))
    description = body if summary.endswith("…") else body.replace(first, "", 1).strip("\n")
    doc = Documentation(summary, description, examples=code and f"```python\n{code}\n```")
    return Entry(id, "section", doc, facts={"title": title})


def _markdown_headings(text: str) -> Iterator[_Heading]:
    offsets = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]
    tokens = MarkdownIt().disable("inline").parse(text)
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.map and token.level == 0:
            title = re.sub(r"\]\(.*?\)|\{.*\}$|[`*\[]", "", following.content[:_LONGEST_SUMMARY]).strip()
            yield _Heading(offsets[token.map[0]], offsets[token.map[1]], int(token.tag[1]), title)


def _rst_headings(text: str) -> Iterator[_Heading]:
    """Levels go by the order in which the kinds of underline appear. What Sphinx defines is a section too."""
    levels: dict[tuple[str, str], int] = {}
    for found in _TITLE.finditer(text):
        level = levels.setdefault((found[1], found[4]), len(levels))
        yield _Heading(found.start(), found.end(), level, re.sub(r":\w+:(?=`)|`", "", found[2]).strip())
    for found in _DEFINITION.finditer(text):
        yield _Heading(found.start(), found.end(), len(levels) + 1 + len(found[1]), found[2].strip())
