"""Kills commands at random moments, runs them again, and compares the result with that of an undisturbed run.

python benchmarks/faults.py [MOMENTS] [--seed N] [--only JOB...]
unshare -rm python benchmarks/faults.py --disk    # fills a tmpfs of its own instead
"""

import argparse
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
import time
import tomllib
from collections import Counter
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

PROJECT = Path(__file__).parents[1]
sys.path.append(str(PROJECT / "tests"))

import learned  # noqa: E402
import shop  # noqa: E402
from forked import Command  # noqa: E402
from loopback import Loopback  # noqa: E402

SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM]
SETTINGS = {".claude/settings.json": '{\n\t"model": "mine",\n\t"hooks": {}\n}\n', ".mcp.json": "{ }\n"}
CATALOGUE = {"van.csv": "name,description\nSpeed,How fast it goes\n", "guide.md": "# Guide\n\nAdd, then total.\n"}
JOBS = {
    "drills": (learned.FILES, [], ["learn"]),
    "model": (shop.FILES, [], ["learn", "--model", "openai:any", "--only", shop.ADD, "--base-url", "URL"]),
    "library": (shop.FILES | CATALOGUE, ["library", "add", "van.csv"], ["library", "add", "guide.md", "tomli_w"]),
    "install": (shop.FILES | SETTINGS, [], ["install", "claude"]),
    "uninstall": (shop.FILES | SETTINGS, ["install", "claude"], ["uninstall", "claude"]),
}
"""The project's files, a command that comes first, and the command that is killed."""
_DISK_SIZE = "32m"


class Rig:
    """One job's project, with a temporary folder and a scripted model of its own."""

    def __init__(self, job, folder, server):
        self.root, self.scratch, self._start = folder / "project", folder / "tmp", folder / "start"
        self.server = server
        files, first, command = JOBS[job]
        self.command = [server.openai_url if word == "URL" else word for word in command]
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(textwrap.dedent(text).lstrip("\n"))
        self.scratch.mkdir()
        subprocess.run(["git", "init", "-q", "--template="], cwd=self.root, check=True)
        if first:
            assert self.start(first).wait().code == 0
        shutil.copytree(self.root, self._start)

    def reset(self):
        for folder in (self.root, self.scratch):
            shutil.rmtree(folder)
        shutil.copytree(self._start, self.root)
        self.scratch.mkdir()
        self.server.requests.clear()

    def start(self, command):
        return Command(self.root, *command, TMPDIR=str(self.scratch))

    def files(self):
        """All but Tacitly's local ones."""
        found = {str(file.relative_to(self.root)): file for file in self.root.rglob("*") if file.is_file()}
        return {path: file.read_bytes() for path, file in found.items() if not path.startswith(".tacitly/local/")}

    def rows(self, database, query):
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self._address(database), uri=True)) as opened:
            return opened.execute(query).fetchall()
        return []

    def entries(self):
        return sorted(self.rows("library", "SELECT source, id FROM entries"))

    def leftovers(self):
        copies = [file for file in self.scratch.rglob("*") if file.is_file() and file.stat().st_size]
        return copies + list(self.root.rglob("*draft"))

    def survivors(self):
        """Processes that still work in this rig's folders after 10 s."""
        deadline = time.monotonic() + 10
        while True:
            places = ((process.pid, process.info["cwd"] or "") for process in psutil.process_iter(["cwd"]))
            alive = [pid for pid, place in places if place.startswith((str(self.root), str(self.scratch)))]
            if not alive or time.monotonic() > deadline:
                return alive
            time.sleep(0.1)

    def _address(self, database):
        return f"{(self.root / '.tacitly/local' / database).as_uri()}.db?mode=rw"


def kill(command, number):
    with suppress(ProcessLookupError):  # Ctrl-C goes to the whole group
        (os.killpg if number == signal.SIGINT else os.kill)(command.process.pid, number)
    return command.wait()


def fill(command, folder):
    """Whatever the command frees is taken too."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as filler:
        while command.process.is_alive():
            with suppress(OSError):
                filler.write(bytes(max(shutil.disk_usage(folder).free, 1)))
            command.process.join(0.05)
    return command.wait()


def disturb_once(rig, delay, number, before, after, entries):
    """What went wrong, and how many questions were asked again. None where the command ended first.

    With no signal's `number`, the disk is filled.
    """
    rig.reset()
    command = rig.start(rig.command)
    command.process.join(delay)
    if not command.process.is_alive():
        return None
    done = kill(command, number) if number else fill(command, rig.root.parent)
    if number and done.code == 0 and not done.crashed:
        return None
    faults = [f"processes stay: {alive}"] if (alive := rig.survivors()) else []
    is_explained = "full" in done.stderr or "No space" in done.stderr
    is_bad = done.crashed or ("Error" in done.stderr if number else done.code and not is_explained)
    faults += [f"it ends badly: {done.stderr}"] * bool(is_bad)
    then, answered = rig.files(), rig.rows("questions", "SELECT prompt FROM questions WHERE answer IS NOT NULL")
    for path in (then.keys() | before.keys()) & (before.keys() | after.keys()):
        if path.startswith(".tacitly/lessons/"):
            faults += [f"{path} is damaged"] * ("content" not in tomllib.loads(then[path].decode()))
        else:
            faults += [f"{path} is damaged"] * (then.get(path) not in (before.get(path), after.get(path)))
    again = rig.start(rig.command).wait()
    faults += [f"the next run fails: {again.stderr}"] * bool(again.code or again.crashed)
    now = rig.files()
    faults += [f"{path} differs" for path in sorted(now.keys() | after.keys()) if now.get(path) != after.get(path)]
    faults += ["the library differs"] * (rig.entries() != entries)
    faults += [f"{left[0]} stays"] if (left := rig.leftovers()) else []
    asked = Counter(request.prompt for request in rig.server.requests)
    faults += ["an answer was paid for twice" for (prompt,) in answered if asked[prompt] > 1]
    if rig.command[0] == "install":
        rig.start(["uninstall", *rig.command[1:]]).wait()
        faults += ["uninstalling does not restore the files"] * (rig.files() != before)
    return faults, asked.total() - len(asked)


@contextmanager
def small_disk(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_DISK_SIZE}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def measure(job, moments, seed, say=lambda line: None, disk=False):
    """Every fault, and the number of questions that were in flight at a kill, and so asked again."""
    chance, faults, repeated = random.Random(f"{job} {seed}"), [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        small_disk(folder) if disk else nullcontext(),
        Loopback(shop.script()) as server,
    ):
        rig = Rig(job, Path(folder).resolve(), server)
        rig.start(["--version"]).wait()  # the libraries are imported now
        before, began = rig.files(), time.monotonic()
        done = rig.start(rig.command).wait()
        seconds, after, entries = time.monotonic() - began, rig.files(), rig.entries()
        assert done.code == 0 and (after != before or entries), done.stderr
        while moments:
            delay, number = seconds * chance.random(), None if disk else chance.choice(SIGNALS)
            result = disturb_once(rig, delay, number, before, after, entries)
            seconds *= 1.02 if result else 0.85  # it follows the machine's load, and keeps the end within reach
            if not result:
                continue
            for fault in result[0]:
                faults.append(f"{job}, {number.name if number else 'a full disk'} at {delay:.2f} s: {fault}")
                say(faults[-1])
            moments, repeated = moments - 1, repeated + result[1]
    return faults, repeated


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("moments", type=int, nargs="?", default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--disk", action="store_true", help="Fill the disk in place of a kill.")
    arguments, failed = parser.parse_args(), False
    for job in arguments.only:
        faults, repeated = measure(job, arguments.moments, arguments.seed, print, arguments.disk)
        print(f"{job}: {arguments.moments} moments, {len(faults)} faults, {repeated} questions asked again", flush=True)
        failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
