"""What several hosts have in common."""

import os
import re
from typing import Any

from tacitly.delivery.events import Event

Json = dict[str, Any]

# Some hosts hand a stop's answer back as a prompt. This heading tells it from a new task.
FORCED = "[Tacitly check]\n"
_FIRST_TAIL, _LONGEST_TAIL = 1 << 16, 1 << 24


def prompt(event: Event, text: str) -> Event | None:
    return None if FORCED in text else event._replace(kind="prompt", text=text)


def read(event: Event, path: str, first: int | None, last: int | None) -> Event:
    return event._replace(kind="read", path=path, first=max(1, int(first or 1)), last=max(0, int(last or 0)))


def read_some(event: Event, path: str, first: int | None, count: int | None) -> Event:
    start = max(1, int(first or 1))
    return read(event, path, start, count and start + int(count) - 1)


def edit(event: Event, path: str, old: str | None, new: str | None) -> Event:
    return event._replace(kind="edit", path=path, replaced=old or "", text=new or "")


def shell(event: Event, command: str, output: str, failed: bool, folder: str | None = None) -> Event:
    folder = os.path.join(event.folder, folder) if folder else event.folder
    return event._replace(kind="shell", folder=folder, text=command, output=output, failed=failed)


def without_finished_cd(command: str, folder: str) -> str:
    """For a host that names the folder in which a command ended, where its first `cd` must not count again."""
    if match := re.match(r"""\s*cd\s++(["']?)([^"'\n;&]++)\1\s*(?:&&|;|\n)\s*""", command):
        below = os.path.normpath(match[2].rstrip()).rpartition("../")[2]
        if below == ".." or folder.endswith(f"/{below}"):
            return command[match.end() :]
    return command


def editor(event: Event, command: str, given: Json) -> Event | None:
    """The `str_replace` editor, as Copilot and OpenHands have it."""
    if command == "view":
        return read(event, given["path"], *(given.get("view_range") or (1, 0)))
    if command == "create":
        return edit(event, given["path"], "", given.get("file_text"))
    if command in ("edit", "str_replace"):
        return edit(event, given["path"], given.get("old_str"), given.get("new_str"))
    if command == "insert":  # with no old text, an edit would stand for the whole file
        return edit(event, given["path"], given.get("new_str"), given.get("new_str"))
    return None


def ripgrep(event: Event, given: Json, path: str, output: str, is_numbered: bool) -> Event:
    """ripgrep leaves out the name of a lone file, and the line numbers unless it is asked for them."""
    lines = output.split("\n")
    is_file = os.path.isfile(os.path.join(event.folder, path))
    if given.get("output_mode") == "count":
        lines = [line.rpartition(":")[0] or path for line in lines]
    elif given.get("output_mode") == "content" and not is_numbered:
        named = [f"{path}:{line}" if is_file and not re.match(r".*?\.py:", line) else line for line in lines]
        lines = _numbered(event.folder, named)
    elif is_file:
        lines = [path + match[1] + line if (match := re.match(r"\d+([:-])", line)) else line for line in lines]
    return event._replace(kind="search", text=given["pattern"], path=path, output="\n".join(lines))


def _numbered(folder: str, lines: list[str]) -> list[str]:
    matched: dict[str, set[str]] = {}
    for line in lines:
        stem, suffix, text = line.partition(".py:")
        if suffix and os.path.isfile(os.path.join(folder, f"{stem}.py")):
            matched.setdefault(f"{stem}.py", set()).add(text.rstrip())
    numbered = []
    for path, texts in matched.items():
        with open(os.path.join(folder, path), encoding="utf-8-sig", errors="replace") as file:
            numbered += [f"{path}:{n}:{text}" for n, text in enumerate(map(str.rstrip, file), 1) if text in texts]
    return numbered


def grouped_search(event: Event, given: Json, path: str, output: str, heading: str, match: str) -> Event:
    """For output with a `heading` that names each file, above lines that `match` as number and text."""
    base = os.path.join(event.folder, path)
    base = os.path.dirname(base) if os.path.isfile(base) else base
    file, lines = "", []
    for line in output.split("\n"):
        if found := re.fullmatch(match, line):
            lines.append(f"{file}:{found[1]}:{found[2]}")
        elif found := re.fullmatch(heading, line):
            file = os.path.join(base, found[1])
    return event._replace(kind="search", text=given["pattern"], path=path, output="\n".join(lines))


def transcript_after(path: str, mark: str) -> bytes:
    """What follows the last `mark` in a host's transcript, which is too long to read whole."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        size, length = file.seek(0, os.SEEK_END), _FIRST_TAIL
        while True:
            file.seek(max(0, size - length))
            _, found, after = file.read().rpartition(mark.encode())
            if found or length >= min(size, _LONGEST_TAIL):
                return after if found else b""
            length *= 4
