"""Runs the real command in a process whose libraries are already imported, which is ten times as quick."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_SECONDS = 600
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [f"tacitly.{name}" for name in ("cli.running", "api.runs", "api.hosts", "models.api", "library.sources.packages")]
    + [f"tacitly.{name}" for name in ("api.project", "api.cases", "api.doctor", "api.work", "server.hook")]
    + ["__main__", "bs4.dammit", "pydantic_ai.models.openai", "openai.resources", "tacitly.lessons.files"]
)


class Command:
    """It starts at once, in a process group of its own, and sees no variable of the developer's."""

    def __init__(self, root, *arguments, stdin="", **variables):
        self._streams = [tempfile.NamedTemporaryFile() for _ in range(3)]  # noqa: SIM115
        Path(self._streams[0].name).write_text(stdin)
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
        variables = kept | {"TACITLY_EMBEDDINGS": "none", "TACITLY_PYTHON": sys.executable} | variables
        names = [stream.name for stream in self._streams]
        self.process = _FORKS.Process(target=_run, args=(root, arguments, variables, names))
        self.process.start()

    def wait(self):
        self.process.join(_SECONDS)
        self.code = self.process.exitcode
        self.stdout, self.stderr = (stream.read().decode(errors="replace") for stream in self._streams[1:])
        if self.code is None:
            self.process.kill()
            raise TimeoutError(f"It hangs: {self.stderr}")
        return self

    @property
    def crashed(self):
        return any(sign in self.stderr for sign in ("Traceback", "fault in Tacitly", "Warning:", "Exception ignored"))


def tacitly(repository, *arguments, code=0, **options):
    done = Command(repository.root, *arguments, **options).wait()
    assert not done.crashed and code in (None, done.code), f"{arguments}: {done.code}: {done.stderr}{done.stdout}"
    return done


def hook(repository, conversation="one", **payload):
    """What Claude Code is told."""
    payload = json.dumps({"session_id": conversation, "cwd": str(repository.root), **payload})
    return tacitly(repository, "hook", "claude", stdin=payload).stdout


def own_mounts():
    """The start of a command line whose mounts no other process sees."""
    import pytest

    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("no mount namespace")
    return ["unshare", "-rm"]


def _run(root, arguments, variables, streams):
    from tacitly.__main__ import main

    os.setsid()
    os.chdir(root)
    for number, name in enumerate(streams):
        os.dup2(os.open(name, os.O_RDWR | os.O_APPEND), number)
    os.environ.clear()
    os.environ.update(variables)
    sys.stdin, sys.argv, tempfile.tempdir = open(0), ["-m", *arguments], variables.get("TMPDIR")  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    main()
