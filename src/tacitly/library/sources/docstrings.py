"""A docstring's parts, in NumPy's, Google's or Sphinx's style."""

import inspect
import re
from dataclasses import dataclass, field
from typing import Any, Literal

import griffe

from tacitly.library.entries import Documentation, Parameter
from tacitly.project.words import one_line

_STYLES: dict[Literal["numpy", "google", "sphinx"], re.Pattern[str]] = {
    "numpy": re.compile(r"^(Parameters|Returns|Yields|Attributes|Examples?|See [Aa]lso|Notes) *\n---+ *$", re.M),
    "google": re.compile(r"^(Args|Arguments|Parameters|Returns|Yields|Attributes|Examples?|Raises):\n+ ", re.M),
    "sphinx": re.compile(r"^:(param|returns?|rtype)\b", re.M),
}
# As compiled functions begin: `a.sum(axis=None)`, perhaps over several lines.
_CALL = re.compile(r"(?:[\w, ]+ = )?(?:\w+\.)*(\w+)(\((?:[^\n]|(?<=[,(\[\\]) *\n)*\)(?: -> [^\n]+)?) *(?:\n|$)")
_DIRECTIVE = re.compile(r"^\.\. deprecated:: *(.*(?:\n+ .*)*)", re.M)
_NOTICE = re.compile(r"\W*deprecated\b(?! since\W*$)|\W*(this \w+|`\S+`) (is|has been) deprecated", re.I)
_NOT_PROSE = re.compile(r"\.\. |>>> |!!! |\W*(DEPRECATED)?\W*$")
# It ends at an unindented line that follows a blank one, or that plainly begins something else.
_FIELD = re.compile(
    r"^:(?:param|arg|key|type|[ic]?var|r?type|return|raise|except)[^:\n]*:(?!`).*"
    r"(?:\n(?: *\n)* +\S.*|\n(?![:\s]|>>> |\.\. |.*::$).+)*\n?",
    re.M,
)
_MAX_OVERLOADS = 50
_USAGE = re.compile(r"\b(usage|examples?)::$", re.I)
_UNDERLINE = re.compile(r"^[-=~^*#]{3,} *$", re.M)


@dataclass(frozen=True, slots=True)
class Docstring:
    doc: Documentation = field(default_factory=Documentation)
    signature: str = ""
    """Where the first line gives one."""
    return_types: str = ""
    see_also: str = ""
    attributes: tuple[Parameter, ...] = ()


def parse_docstring(text: str) -> Docstring:
    text, signature = inspect.cleandoc(text), ""
    for _ in range(_MAX_OVERLOADS):
        if not (call := _CALL.match(text)):
            break
        signature = signature or one_line(call[2])
        text = inspect.cleandoc("\n" + text[call.end() :])
    style = next((style for style, pattern in _STYLES.items() if pattern.search(text)), None)
    if style == "sphinx":  # griffe runs a field on to the next, whatever lies between
        text = "\n".join([_FIELD.sub("", text), *(field.rstrip() for field in _FIELD.findall(text))])
    # With a first line of its own, a docstring that opens with a section keeps its indentation.
    sections = griffe.Docstring(f"\n{text}").parse(style, warnings=False)
    prose, examples, see_also = [], [], []
    items: dict[str, list[Parameter]] = {"parameters": [], "returns": [], "attributes": []}
    for section in sections:
        kind = section.kind.value.replace("other ", "").replace("yields", "returns")
        title = (section.title or "").lower()
        if kind == "text":
            prose.append(section.value)
        elif kind in items:
            items[kind] += map(_item, section.value)
        elif kind == "examples":
            examples += [part for _, part in section.value]
        elif kind == "admonition" and title.startswith("example"):
            examples.append(section.value.description)
        elif kind in ("admonition", "deprecated"):
            see_also += [section.value.description] * (title == "see also")
            prose.append(f"{section.title or kind.title()}:\n{section.value.description}")
        else:
            prose.append("\n".join([f"{kind.title()}:", *(_line(_item(item)) for item in section.value)]))
    paragraphs = [part for part in re.split(r"\n\s*\n", "\n\n".join(prose).strip()) if part]
    if style == "sphinx" or (not style and "Usage::" in paragraphs):
        examples = _captioned_examples(paragraphs)
    elif not examples:
        examples = [part for part in paragraphs if ">>> " in part]
    first = next((part for part in paragraphs[:3] if not _NOT_PROSE.match(_UNDERLINE.sub("", part).strip())), "")
    doc = Documentation(
        summary=one_line(_UNDERLINE.sub("", first.partition(">>> ")[0])),
        description="\n\n".join(part for part in paragraphs if part is not first and part not in examples),
        parameters=tuple(items["parameters"]),
        returns="\n".join(map(_line, items["returns"])),
        deprecated=_deprecation(text, paragraphs),
        examples="\n\n".join(examples),
    )
    return_types = " ".join(item.type or item.name for item in items["returns"])
    return Docstring(doc, signature, return_types, "\n".join(see_also), tuple(items["attributes"]))


def _captioned_examples(paragraphs: list[str]) -> list[str]:
    """Prompts and the blocks under `Usage::`, with the paragraphs that lead into them."""
    chosen, is_usage = set(), False
    for number, part in enumerate(paragraphs):
        is_indented = part.startswith(" ")
        if ">>> " in part or (is_usage and is_indented):
            chosen.add(number)
            if is_indented and number > 1 and not paragraphs[number - 1].startswith((" ", "..")):
                chosen.add(number - 1)
        if not is_indented:
            is_usage = bool(_USAGE.search(part))
    return [paragraphs[number] for number in sorted(chosen)]


def _item(item: Any) -> Parameter:
    return Parameter(getattr(item, "name", ""), str(item.annotation or ""), one_line(item.description))


def _line(item: Parameter) -> str:
    return ": ".join(filter(None, (item.name, item.type, item.description)))


def _deprecation(text: str, paragraphs: list[str]) -> str:
    """A directive that is indented is about a parameter, and one among the notes about some behaviour."""
    notices = [part for part in paragraphs[:2] if _NOTICE.match(part)]
    notices += [part for part in paragraphs if part.startswith("Deprecated:")]
    directive = _DIRECTIVE.search(text)
    if directive and (notices or not _STYLES["numpy"].search(text, 0, directive.start())):
        return f"Since {one_line(directive[1])}".rstrip(" \\")
    return one_line(notices[0]) if notices else ""
