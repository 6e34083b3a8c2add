import json
import signal
import subprocess
import sys
import tempfile
import textwrap

import pytest
from loopback import clear_provider_variables

from tacitly.project.repository import Repository

# A shell's `&` has Ctrl-C ignored, which the commands that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def make_repository(tmp_path):
    """Builds a repository from `{path: text}`; texts are dedented, bytes are written as they are."""

    def make(files, git=True, name="repo"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            (root / path).write_bytes(data)
        if git:
            subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        return Repository(root)

    return make


@pytest.fixture(autouse=True)
def _private_machine(tmp_path_factory, monkeypatch):
    """Scratch copies go to the test's own folder, and no key or setting of the developer's is seen."""
    scratch = str(tmp_path_factory.mktemp("tmp"))
    monkeypatch.setenv("TMPDIR", scratch)
    monkeypatch.setattr(tempfile, "tempdir", scratch)
    clear_provider_variables(monkeypatch)
    monkeypatch.delenv("TACITLY_MODEL", raising=False)
    monkeypatch.setenv("TACITLY_EMBEDDINGS", "none")
    monkeypatch.setenv("TACITLY_PYTHON", sys.executable)


@pytest.fixture
def cli():
    """Runs the real command in a repository; `.data` is its JSON output."""

    def run(repository, *arguments, code=0, stdin=""):
        command = [sys.executable, "-m", "tacitly", "-C", str(repository.root), *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stderr
        done.data = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run
