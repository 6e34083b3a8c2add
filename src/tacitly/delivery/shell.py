"""Splits a shell command into the programs that it runs. Nothing is ever run or expanded but `*` and `?`."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

_MAX_CHARACTERS = 20_000
_MAX_DEPTH = 3
_WORD = r"""(?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++"""
_TOKEN = rf"(?s)\\\n|#[^\n]*|(\|\||&&|\d?[<>]&[\d-]|&?\d?>>?|<<<|<<-?|\|&?|[;&<()\n])|({_WORD})"
_QUOTED = r"""(?s)\\\n|\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*+)\""""
_WRAPPERS = {"env", "command", "time", "sudo", "nice", "exec", "then", "do", "else", "if", "{", "!"}
_SHELLS = {"sh", "bash", "zsh", "dash"}


class Stage(NamedTuple):
    """One program in a pipeline."""

    program: str
    arguments: list[str]
    folder: str
    outputs: list[str]
    """The files that its standard output goes to."""
    document: str
    """A here-document."""


def pipelines(command: str, folder: str, depth: int = 0) -> Iterator[list[Stage]]:
    stages: list[Stage] = []
    outer: list[str] = []
    for words, outputs, document, ending in _commands(command):
        while words and (words[0] in _WRAPPERS or words[0].partition("=")[1]):
            words = words[1:]
        program = os.path.basename(words[0]) if words else ""
        if program in ("cd", "pushd") and len(words) > 1:
            folder = os.path.join(folder, os.path.expanduser(words[-1]))
        elif program in _SHELLS and len(words) > 2 and words[1].endswith("c") and depth < _MAX_DEPTH:
            yield from pipelines(words[2], folder, depth + 1)
        elif program or outputs:
            stages.append(Stage(program, words[1:], folder, outputs, document))
        if ending == "(":
            outer.append(folder)
        elif ending == ")" and outer:
            folder = outer.pop()
        if stages and ending not in ("|", "|&"):
            yield stages
            stages = []


def _commands(text: str) -> Iterator[tuple[list[str], list[str], str, str]]:
    """The words, output files and here-document of each, and the operator that ends it."""
    token, text = re.compile(_TOKEN), f"{text}\n"
    words: list[str] = []
    outputs: list[str] = []
    document = redirection = ""
    position = 0
    while position < _MAX_CHARACTERS and (match := token.search(text, position)):
        position, operator = match.end(), match[1]
        if match[2] and redirection in ("<<", "<<-"):
            text, document = _without_document(text, position, _unquoted(match[2]))
        elif match[2] and ">" in redirection:
            outputs += [] if redirection.startswith("2") else [_unquoted(match[2])]
        elif match[2]:
            words.append(_unquoted(match[2]))
        elif operator and "<" not in operator and ">" not in operator:
            yield words, outputs, document, operator
            words, outputs, document = [], [], ""
        redirection = operator if (operator and operator[-1] in "<>") or operator == "<<-" else ""


def _without_document(text: str, position: int, marker: str) -> tuple[str, str]:
    start = text.find("\n", position) + 1
    end = re.compile(rf"(?m)^[ \t]*{re.escape(marker)}\r?$|\Z").search(text, start)
    assert end
    return text[:start] + text[end.end() :], text[start : end.start()]


def _unquoted(word: str) -> str:
    def bare(part: re.Match[str]) -> str:
        return re.sub(r'\\\n|\\([$`"\\])', r"\1", part[3]) if part[3] else part[1] or part[2] or ""

    return re.sub(_QUOTED, bare, word) if "'" in word or '"' in word or "\\" in word else word
