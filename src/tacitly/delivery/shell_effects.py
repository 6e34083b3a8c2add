"""What a shell command showed the agent, what it may have written, and whether it ran tests."""

import os
import re
from collections.abc import Iterator

from tacitly.delivery.shell import Stage

_PAGERS = {"cat", "nl", "less", "more", "bat", "batcat", "tac"}
SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep"}
_TEST_RUNNERS = {"pytest", "py.test", "unittest", "tox", "nox", "test", "runtests.py"}
_NEVER_TESTS = {*_PAGERS, *SEARCHERS, "test", "ls", "find", "git", "echo", "mkdir", "rm", "which", "ruff", "mypy"}
_MAX_FILES = 200
_MAX_LINES = 200_000


def files_named(stage: Stage) -> list[str]:
    files = []
    for argument in stage.arguments:
        if argument.endswith(".py") and "\0" not in argument + stage.folder:
            path = os.path.join(stage.folder, os.path.expanduser(argument))
            if "*" in argument or "?" in argument:
                from glob import iglob
                from itertools import islice

                files += sorted(islice(iglob(path), _MAX_FILES))
            else:
                files.append(path)
    return files


def files_written(stage: Stage) -> list[str]:
    """Some may be unchanged: of a script, it is only known that it names them."""
    arguments = stage.arguments
    in_place = stage.program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", a) for a in arguments)
    named = list(stage.outputs)
    if in_place or stage.program == "tee":
        named += arguments
    elif stage.program in ("cp", "mv"):
        named += arguments[-1:]
    elif stage.program.startswith("python") or stage.program in ("uv", "node"):
        script = " ".join([stage.document, *(arguments if "-c" in arguments else ())])
        named += re.findall(r"(?<![\w./-])[\w./-]+\.py\b", script) if "write" in script else []
    return files_named(stage._replace(arguments=named))


def lines_shown(stages: list[Stage], count: int) -> list[int] | None:
    """Of a file of `count` lines that the first stage reads. None where that takes more than counting."""
    lines: list[int] | None = list(range(1, count + 1))
    for stage in stages:
        if lines is None or stage.outputs:
            return None
        if stage.program in ("head", "tail"):
            lines = _cut(lines, stage)
        elif stage.program == "sed":
            lines = _printed(lines, stage)
        elif stage.program == "tac":
            lines.reverse()
        elif stage.program not in _PAGERS or any(a.startswith(("-r", "--line-range")) for a in stage.arguments):
            return None
    return lines


def runs_tests(stage: Stage) -> bool:
    words = [stage.program, *stage.arguments[:3]]
    is_other = stage.program in _NEVER_TESTS or not {"install", "add", "--version", "--collect-only"}.isdisjoint(words)
    return not is_other and any(os.path.basename(word) in _TEST_RUNNERS for word in words)


def reports_failure(output: str) -> bool:
    """A pipe into `tail` hides the exit code, but not the runner's summary."""
    return re.search(r"(?m)\b[1-9]\d{0,6} (failed|errors?)\b|^FAILED\b", output[-2000:]) is not None


def _cut(lines: list[int], stage: Stage) -> list[int] | None:
    options = " ".join(argument for argument in stage.arguments if not argument.endswith(".py"))
    match = re.fullmatch(r"(?:(?:-n ?|--lines[= ]|-)([+-]?)(\d{1,9}))?", options)
    if not match:
        return None
    sign, number = match[1], int(match[2] or 10)
    if stage.program == "head":
        return lines[: max(len(lines) - number, 0) if sign == "-" else number]
    return lines[max(number - 1 if sign == "+" else len(lines) - number, 0) :]


def _printed(lines: list[int], stage: Stage) -> list[int] | None:
    scripts = [argument for argument in stage.arguments if argument[:1] != "-" and not argument.endswith(".py")]
    if not {"-n", "-ne", "-nE", "--quiet"} & set(stage.arguments):
        return None
    chosen: list[int] = []  # places in `lines`
    for command in _commands(scripts):
        if not (match := re.fullmatch(r"(\d{1,9})(?:,(\+?)(\d{1,9}|\$))?p", command)):
            return None
        first = int(match[1])
        last = len(lines) if match[3] == "$" else int(match[3] or first) + first * bool(match[2])
        chosen += range(len(lines))[max(first - 1, 0) : max(first, last)]
        if len(chosen) > _MAX_LINES:
            return None
    return [lines[place] for place in sorted(chosen)]


def _commands(scripts: list[str]) -> Iterator[str]:
    commands = ("".join(command.split()) for script in scripts for command in script.split(";"))
    return (command for command in commands if command and not command.endswith("q"))
