"""Times the commands that index a copy of a repository, refresh it after an edit, and look up a function.

With --codegraph, that tool does the same jobs in the same run, so that the times can be compared as ratios.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from tacitly.graph import Function, Graph
from tacitly.project.repository import Repository

EDITS = 9
SAMPLING_SECONDS = 0.2


class Stopwatch:
    def __init__(self, root: Path, home: Path) -> None:
        self.seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.megabytes: dict[tuple[str, str], float] = defaultdict(float)
        self._root = root
        self._environment = {**os.environ, "HOME": str(home), "DO_NOT_TRACK": "1"}

    def time(self, job: str, tool: str, command: list[str], watch_memory: bool = False) -> None:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=self._root, env=self._environment, stdout=subprocess.DEVNULL)
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired, psutil.Error):
                if watch_memory:
                    self.megabytes[job, tool] = max(self.megabytes[job, tool], megabytes(process.pid))
                process.wait(SAMPLING_SECONDS if watch_memory else None)
        if process.returncode:
            sys.exit(f"{tool} failed in {job}.")
        self.seconds[job, tool].append(time.perf_counter() - start)


def megabytes(pid: int) -> float:
    """The resident memory of a process and its children."""
    parent = psutil.Process(pid)
    return sum(process.memory_info().rss for process in [parent, *parent.children(recursive=True)]) / 1e6


def copy_sources(repository: Repository, root: Path, copies: int) -> None:
    """Each copy is a project of its own, side by side in one repository."""
    for path in repository.files():
        if path.endswith(".py"):
            for number in range(copies):
                target = root / f"copy{number}" / path
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(repository.root / path, target)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def edit(root: Path, function: Function) -> None:
    """Make `function` return an object of a new class. That moves lines, and may change what callers get."""
    path = root / function.path
    lines = path.read_bytes().splitlines()
    margin = lines[function.line - 1].removesuffix(lines[function.line - 1].lstrip())
    lines.insert(function.end_line, margin + b"    return added()")
    path.write_bytes(b"\n".join([*lines, b"def added(): return Added()", b"class Added: ...", b""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--codegraph", help="the path of its executable")
    parser.add_argument("--copies", type=int, default=1, help="index this many copies at once")
    parser.add_argument("--cold-runs", type=int, default=3)
    options = parser.parse_args()
    tacitly, peer = [str(Path(sys.executable).with_name("tacitly"))], options.codegraph
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "repository")
        copy_sources(Repository(options.repository), root, options.copies)
        stopwatch = Stopwatch(root, Path(scratch))

        def race(job: str, arguments: list[str], peer_arguments: list[str]) -> None:
            stopwatch.time(job, "tacitly", [*tacitly, *arguments], job == "cold index")
            if peer:
                stopwatch.time(job, "codegraph", [peer, *peer_arguments], job == "cold index")

        for _ in range(options.cold_runs):
            for cache in (".tacitly", ".codegraph"):
                shutil.rmtree(root / cache, ignore_errors=True)
            race("cold index", ["index"], ["init", "-y", "."])
        graph = Graph.load(Repository(root))
        by_file = {f.path: f for f in random.Random(0).sample(graph.functions(), EDITS) if f.end_line > f.line}
        for function in by_file.values():
            edit(root, function)
            race("refresh after one edit", ["index"], ["sync"])
        for function in by_file.values():
            race("one function's edges", ["graph", function.id], ["callers", function.name])
    for (job, tool), seconds in stopwatch.seconds.items():
        memory = f", {stopwatch.megabytes[job, tool]:.0f} MB" if stopwatch.megabytes[job, tool] else ""
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{job}, {tool}: median {median(seconds):.2f} s ({spread}){memory}")


if __name__ == "__main__":
    main()
