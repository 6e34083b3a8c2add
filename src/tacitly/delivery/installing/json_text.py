"""Edits JSON in place, so that comments, order and layout stay as their owner wrote them."""

import json
import re
from typing import Any, Literal, NamedTuple

Keys = tuple[str | int, ...]
Dialect = Literal["plain", "comments", "comments and trailing commas"]

STRING = r'"(?:[^"\\]|\\.)*"'
# A string or comment that is never closed is kept whole, for the decoder to refuse.
_COMMENT = re.compile(rf"({STRING}?)|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({STRING}?)|,(?=\s*[}}\]])")
_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    """Raises ValueError for text that is not an object."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._set(text if text.strip() else "{}\n")
        if not isinstance(self._data, dict):
            raise ValueError("it does not hold a JSON object")

    def get(self, keys: Keys) -> Any:
        """None where it is missing."""
        value: Any = self._data
        for depth, key in enumerate(keys):
            if type(value) is not (list if isinstance(key, int) else dict):
                shape = "a list" if isinstance(key, int) else "an object"
                raise ValueError(f"`{'.'.join(map(str, keys[:depth]))}` is not {shape}")
            if key not in (range(len(value)) if isinstance(key, int) else value):
                return None
            value = value[key]  # type: ignore[index]
            if value is None:
                raise ValueError(f"`{key}` is null")
        return value

    def source(self, keys: Keys) -> str:
        member = self._find(keys)
        return self.text[member.value : member.end]

    def rewrite(self, keys: Keys, source: str) -> None:
        member = self._find(keys)
        self._splice(member.value, member.end, source)

    def put(self, keys: Keys, value: Any) -> None:
        """Makes what is missing on the way. An index past a list's end appends."""
        parent, key = keys[:-1], keys[-1]
        if (present := self.get(keys)) == value:
            return
        if self.get(parent) is None:
            self.put(parent, [value] if isinstance(key, int) else {key: value})
        elif present is None:
            self._append(parent, key, value)
        else:
            self.rewrite(keys, json.dumps(value, ensure_ascii=False))

    def remove(self, keys: Keys) -> None:
        member, siblings = self._find(keys), self._members(self._find(keys[:-1]))
        start = len(self.text[: member.start].rstrip())
        if self._line_start(start) == self._line_start(member.start) and member == siblings[0]:
            start = member.start
        comma = re.compile(r"\s*,").match(self._uncommented, member.end)
        kept = self.text[member.end : comma.end() - 1] if comma else ""
        end = comma.end() if comma else member.end
        if self._is_in_line_comment(start - 1) and not re.match(r"[ \t\r]*\n", kept + self.text[end:]):
            start = member.start
        text = self.text[:start] + kept + self.text[end:]
        if not comma and len(siblings) > 1:
            before = self._uncommented.index(",", siblings[-2].end)
            text = text[:before] + text[before + 1 :]
        self._set(text)

    def _append(self, keys: Keys, key: str | int, value: Any) -> None:
        container = self._find(keys)
        members, close = self._members(container), container.end - 1
        label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        at = len(self.text[:close].rstrip())
        if members and "\n" not in self.text[container.value : close]:
            addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            outer, step = self._indent_at(container.start), self._indent_step()
            is_on_own_line = members and self._line_start(members[-1].start) > container.value
            indent = self._indent_at(members[-1].start) if is_on_own_line else outer + step
            lines = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}"
            addition = lines.replace("\n", f"\n{indent}")
            if not members and "\n" not in self.text[at:close]:
                addition += f"\n{outer}"
        if not members:
            self._splice(at, at, addition)
        elif "," in self._uncommented[members[-1].end : close]:
            self._splice(at, at, f"{addition},")
        else:
            self._splice(members[-1].end, at, f",{self.text[members[-1].end : at]}{addition}")

    def _find(self, keys: Keys) -> _Member:
        start = self._next_token(0)
        member = _Member("", start, start, len(self._plain.rstrip()))
        for key in keys:
            member = {child.key: child for child in self._members(member)}[key]
        return member

    def _members(self, container: _Member) -> list[_Member]:
        members: list[_Member] = []
        end = container.value + 1
        while (start := self._next_token(end)) < container.end - 1:
            key, value = len(members), start
            if self._plain[container.value] == "{":
                key, after = _DECODER.raw_decode(self._plain, start)
                value = self._next_token(after)
            end = _DECODER.raw_decode(self._plain, value)[1]
            members.append(_Member(key, start, value, end))
        return members

    def _next_token(self, position: int) -> int:
        return next(_TOKEN.finditer(self._plain, position)).start()

    def _is_in_line_comment(self, position: int) -> bool:
        return any(m[0].startswith("//") and position in range(*m.span()) for m in _COMMENT.finditer(self.text))

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def _indent_at(self, position: int) -> str:
        line = self.text[self._line_start(position) : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_step(self) -> str:
        first = re.search(r'^[ \t]+(?=")', self.text, re.MULTILINE)
        return first[0] if first else "  "

    def _splice(self, start: int, end: int, text: str) -> None:
        self._set(self.text[:start] + text + self.text[end:])

    def _set(self, text: str) -> None:
        # Blanking keeps every position, so the standard decoder can say where each value lies.
        self.text = text
        self._uncommented = _COMMENT.sub(_blank, text) if "comments" in self._dialect else text
        self._plain = _TRAILING_COMMA.sub(_blank, self._uncommented) if "commas" in self._dialect else self._uncommented
        self._data = json.loads(self._plain)


def _blank(match: re.Match[str]) -> str:
    return match[0] if match.lastindex else re.sub(r"[^\n]", " ", match[0])
