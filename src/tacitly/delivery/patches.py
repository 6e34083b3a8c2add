"""Reads a patch, in Codex's form or as a unified diff."""

import os
import re

Change = tuple[str, str]
"""Old text and new text, each with the lines around it."""
_FILE = r"\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)|\+\+\+ ([^\t]+)"


def changes_in(patch: str) -> dict[str, list[Change]]:
    """By the path that the patch gives."""
    files: dict[str, list[list[str]]] = {}
    hunks: list[list[str]] = [[]]
    lines = patch.replace("\r\n", "\n").removesuffix("\n").split("\n")
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        # Alone, each of a diff's two header lines is a line of the file that starts with `--` or `++`.
        is_header = line.startswith("***") or (before.startswith("--- ") and line.startswith("+++ "))
        if is_header and (header := re.match(_FILE, line)):
            hunks = files.setdefault(header[1].strip() if header[1] else _path(header[2].strip()), [[]])
        elif line.startswith(("@@", "diff ", "***")) or (line.startswith("--- ") and after.startswith("+++ ")):
            hunks.append([])
        elif line[:1] in " +-":
            hunks[-1].append(line)
    return {path: [(_side(hunk, "+"), _side(hunk, "-")) for hunk in hunks if hunk] for path, hunks in files.items()}


def _path(written: str) -> str:
    """git quotes a name that is not plain ASCII."""
    if written.startswith('"'):
        escaped = written[1:-1].encode(errors="replace")
        written = os.fsdecode(re.sub(rb"\\([0-3][0-7]{2})", lambda code: bytes([int(code[1], 8)]), escaped))
    return written.removeprefix("b/")


def _side(hunk: list[str], without: str) -> str:
    return "\n".join(line[1:] for line in hunk if not line.startswith(without))
