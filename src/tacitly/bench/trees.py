"""Git, on the folders that a benchmark lays out."""

import os
from pathlib import Path

from tacitly.project.git import run_git

# None of the user's hooks, signing or line-end settings may act on a copy.
_PRIVATE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_AUTHOR = ("-c", "user.name=Tacitly", "-c", "user.email=")


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= _PRIVATE | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    given = stdin.encode("utf-8", "surrogateescape")
    return os.fsdecode(run_git(folder, *_AUTHOR, *arguments, feed=given, variables=variables))


def commit_all(folder: Path) -> None:
    """Make it a repository of its own, whose history holds nothing else."""
    git(folder, "init", "-q", "--template=")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")


def apply(folder: Path, diff: str, *options: str) -> None:
    if diff.strip():
        git(folder, "apply", "--whitespace=nowarn", *options, stdin=diff if diff.endswith("\n") else f"{diff}\n")


def paths_in(folder: Path, diff: str) -> list[str]:
    listing = git(folder, "apply", "--numstat", "-z", stdin=f"{diff}\n") if diff.strip() else ""
    return [path for row in listing.split("\0") if (path := row.rpartition("\t")[2])]
