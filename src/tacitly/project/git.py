"""Runs git."""

import os
from collections.abc import Mapping
from pathlib import Path

from tacitly.project.errors import TacitlyError


class GitFailed(TacitlyError):
    """Its message holds git's own."""


def run_git(
    folder: str | Path,
    *arguments: str,
    feed: bytes = b"",
    variables: Mapping[str, str] | None = None,
    accepted: tuple[int, ...] = (0,),
) -> bytes:
    """What it prints. `variables` replace the environment, and `accepted` are the exit codes that mean success."""
    import subprocess  # A hook seldom gets here.

    # A cloned repository's monitor is a program of someone else's, and a lock could fail the user's own git.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=variables, input=feed, capture_output=True)
    except FileNotFoundError as error:
        raise GitFailed(f"git cannot be run in {folder}: {error}. Is it installed?") from error
    if done.returncode not in accepted:
        raise GitFailed(f"git failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return done.stdout
