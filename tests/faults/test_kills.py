"""A few moments of benchmarks/faults.py, and the moments that chance seldom finds."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import learned
import pytest
from forked import Command, own_mounts, tacitly

from tacitly import Project
from tacitly.delivery.installing.changes import Changes
from tacitly.project.scratch import is_in_use, temporary_folder

BENCHMARK = [sys.executable, str(Path(__file__).parents[2] / "benchmarks/faults.py")]
SLOW = learned.FILES | {"tests/test_slow.py": "import time\ndef test_slow(): time.sleep(60)"}


def measured(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and " 0 faults" in done.stdout, done.stdout + done.stderr


def test_a_killed_command_is_finished_by_the_next():
    measured(*BENCHMARK, "1")


def test_a_full_disk_is_named_and_damages_nothing():
    measured(*own_mounts(), *BENCHMARK, "2", "--disk", "--only", "install")


def test_an_answer_that_arrives_on_a_full_disk_is_kept(tmp_path):
    script = """if True:
        import os, shutil
        from tacitly.models.questions import Question
        from tacitly.models.queue import Queue
        from tacitly.project.repository import Repository
        queue = Queue(Repository("."))
        queue.post("paid", Question("one", "task", "", "prompt", None))
        os.write(os.open("filler", os.O_CREAT | os.O_WRONLY), bytes(shutil.disk_usage(".").free))
        queue.record("one", "x" * 50_000)
        print(len(queue.answer_to("one")), flush=True)
        queue.post("paid", Question("two", "task", "", "prompt", None))
    """
    on_small_disk = ["sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0" && cd "$0" && exec "$@"', tmp_path]
    done = subprocess.run([*own_mounts(), *on_small_disk, sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "50000\n" and "No space left" in done.stderr, done.stderr


def learning(repository, scratch):
    command = Command(repository.root, "learn", TMPDIR=str(scratch))
    while not list(scratch.glob("*/running/*/0/log")) and command.process.is_alive():
        time.sleep(0.05)
    return command


def test_others_work_beside_a_learn_and_sigterm_clears_its_copies(make_repository, tmp_path_factory):
    repository, scratch = make_repository(SLOW | {"van.csv": "name\nSpeed\n"}), tmp_path_factory.mktemp("copies")
    learned.teach(repository)
    first = learning(repository, scratch)
    for second in ("learn", "verify"):
        assert "Another `tacitly learn`" in tacitly(repository, second, code=2, TMPDIR=str(scratch)).stderr
    tacitly(repository, "library", "add", "van.csv", "tomli_w", TMPDIR=str(scratch))
    assert len(list(scratch.glob("*/running/*/original"))) == 1
    first.process.terminate()
    assert (first.wait().code, first.crashed) == (-signal.SIGTERM, False)
    assert not list(scratch.glob("*/running/*"))


def test_an_abandoned_folder_goes_and_one_in_use_stays():
    with temporary_folder() as busy:
        (abandoned := busy.with_name("abandoned")).mkdir()
        with temporary_folder():
            assert (is_in_use(busy), abandoned.exists()) == (True, False)
    assert not busy.exists()


def test_an_install_that_dies_after_writing_is_still_undone_to_the_byte(make_repository, monkeypatch):
    settings = '{"hooks": { }}'
    hosts = Project((repository := make_repository({".claude/settings.json": settings})).root).hosts
    write = Changes._write
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Changes, "_write", lambda self: (write(self), sys.exit()))
        hosts.install("claude")
    assert json.loads((repository.root / ".claude/settings.json").read_text())["hooks"]
    hosts.uninstall("claude")
    assert (repository.root / ".claude/settings.json").read_text() == settings
