import asyncio
import errno
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tacitly.project.errors import TacitlyError
from tacitly.trials.sandbox import Finished, Sandbox, has_own_loopback, landlock, mechanism, seatbelt
from tacitly.trials.sandbox.access import access_rules

pytestmark = pytest.mark.skipif(mechanism() is None, reason="no sandbox on this machine")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Landlock and seccomp")
PYTHON = (Path(sys.prefix), Path(sys.base_prefix))
PRELUDE = """
import os, socket, sys, time
def attempt(action):
    try: action(); print("allowed")
    except PermissionError: print("denied")
"""
DAEMON = "if os.fork() == 0: os.setsid(); print(os.getpid(), flush=True); time.sleep(60)\n"


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path / "home", readable=PYTHON)


def python(code):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]


def run(box, code, timeout=30, **options):
    return asyncio.run(box.run(python(code), box.home, timeout=timeout, **options))


def words(box, code):
    finished = run(box, code)
    assert (finished.code, finished.stderr) == (0, "")
    return finished.stdout.split()


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def ends(pid):
    deadline = time.monotonic() + 5
    while psutil.pid_exists(pid) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not psutil.pid_exists(pid)


def test_passes_input_output_and_exit_code(box):
    code = "print(input().upper()); print('oops', file=sys.stderr); sys.exit(3)"
    assert run(box, code, input="é\n") == Finished(3, "É\n", "oops\n")
    assert run(box, "os.kill(os.getpid(), 15)").code == -15
    assert run(box, "", input="unread" * 500_000).code == 0


def test_reports_a_missing_program(box):
    finished = asyncio.run(box.run(["no-such-program"], box.home, timeout=30))
    assert finished.code == 127
    assert "cannot start no-such-program" in finished.stderr or sys.platform == "darwin"


@pytest.mark.parametrize("enforced", [True, False])
def test_inherits_no_variables(box, monkeypatch, enforced):
    monkeypatch.setenv("SOME_KEY", "secret")
    box = replace(box, variables={"GIVEN": "yes"}, enforced=enforced)
    code = "print(*map(os.environ.get, ['SOME_KEY', 'GIVEN', 'HOME', 'TMPDIR']))"
    assert words(box, code) == ["None", "yes", str(box.home), str(box.home / "tmp")]


def test_the_most_specific_path_decides(box, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "usr/me"))
    expected = {
        "elsewhere/a": ["denied", "denied"],
        "usr/lib/a": ["allowed", "denied"],
        "usr/me/.netrc": ["denied", "denied"],
        "usr/app/a": ["denied", "denied"],
        "usr/app/.venv/a": ["allowed", "denied"],
        "usr/app/.venv/installed.py": ["denied", "denied"],
        "usr/app/copy/a": ["allowed", "allowed"],
    }
    files = [write(tmp_path / name) for name in expected]
    app = tmp_path / "usr/app"
    (tmp_path / "usr/link").symlink_to(app)
    box = replace(
        box,
        readable=(*PYTHON, tmp_path / "usr", app / ".venv", tmp_path / "missing"),
        hidden=(app, app / ".venv/installed.py"),
        writable=(app / "copy",),
    )
    files.append(str(tmp_path / "usr/link/a"))
    code = f"for f in {files}: attempt(lambda: open(f)); attempt(lambda: open(f, 'a'))"
    assert words(box, code) == [word for pair in expected.values() for word in pair] + ["denied"] * 2


@linux_only
@pytest.mark.parametrize("abi", [1, 2, 3, 5, 6])
def test_a_readable_file_cannot_be_altered_on_any_abi(box, tmp_path, monkeypatch, abi):
    abi = min(abi, landlock.abi())
    monkeypatch.setattr(landlock, "abi", lambda: abi)
    file = tmp_path / "source/a.py"
    write(file)
    mode = file.stat().st_mode
    code = f"""
        f = {str(file)!r}
        attempt(lambda: os.truncate(f, 0))
        attempt(lambda: os.open(f, os.O_RDONLY | os.O_TRUNC))
        attempt(lambda: os.remove(f))
        os.chmod(f, 0)
        attempt(lambda: open("mine", "w"))
    """
    assert words(replace(box, readable=(*PYTHON, file.parent)), code) == ["denied"] * 3 + ["allowed"]
    assert (file.read_text(), file.stat().st_mode) == ("text", mode)


@pytest.mark.parametrize(("network", "verdict"), [(False, "denied"), (True, "allowed")])
def test_network_is_a_choice_but_unix_sockets_are_not(box, network, verdict):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
        tempfile.TemporaryDirectory() as short,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"{short}/s")
        unix.listen()
        code = f"""
            attempt(lambda: socket.socket().connect({tcp.getsockname()}))
            attempt(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {udp.getsockname()}))
            attempt(lambda: socket.socket(socket.AF_UNIX).connect("{short}/s"))
            attempt(lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", "{short}/s"))
        """
        assert words(replace(box, network=network), code) == [verdict, verdict, "denied", "denied"]


@linux_only
def test_has_no_power_over_other_processes(box):
    code = f"""
        attempt(lambda: open("/proc/{os.getpid()}/environ").read())
        attempt(lambda: os.kill({os.getpid()}, 0))
        print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith("CapPrm")])
    """
    assert words(box, code) == ["denied", "denied" if landlock.abi() >= 6 else "allowed", "0" * 16]


def test_ordinary_programs_work(box):
    code = """
        import asyncio, mimetypes, multiprocessing, shutil, ssl, subprocess, tempfile, numpy
        print(asyncio.run(asyncio.sleep(0, "async")), numpy.ones(3) @ numpy.ones(3))
        with multiprocessing.get_context("fork").Pool(2) as pool: print(sum(pool.map(abs, [-1, -2])))
        print(os.isatty(os.openpty()[1]), mimetypes.guess_type("a.png")[0])
        shutil.copy2(os.__file__, tempfile.mkdtemp())
        ssl.create_default_context()
        print(subprocess.call("git init -q repo > /dev/null", shell=True))
    """
    assert words(box, code) == ["async", "3.0", "3", "True", "image/png", "0"]


@pytest.mark.parametrize(
    "greed",
    ["b'x' * (600 << 20)", "m = mmap.mmap(-1, 600 << 20); [m.write(b'x' * 2**20) for _ in range(600)]"],
    ids=["heap", "shared"],
)
def test_a_greedy_child_dies_and_its_server_survives(box, greed):
    code = f"""
        import mmap
        if os.fork() == 0:
            try: {greed}; time.sleep(20)
            except MemoryError: os.kill(os.getpid(), 9)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert words(replace(box, memory_mb=150), code) == ["-9"]


def test_memory_that_forks_share_counts_once(box):
    code = """
        data = b"x" * (80 << 20)
        for _ in range(3):
            if os.fork() == 0: time.sleep(0.7); os._exit(0)
        print(*[os.wait()[1] for _ in range(3)])
    """
    assert words(replace(box, memory_mb=150), code) == ["0", "0", "0"]


def test_caps_files_and_output(box):
    assert "File too large" in run(box, "open('big', 'w').truncate(2 << 30)").stderr
    output = run(box, "print('first', 'x' * 20_000_000, 'last')").stdout
    assert (output[:5], output[-5:], len(output) < 5_000_000) == ("first", "last\n", True)


def test_a_timeout_keeps_the_output_and_kills_the_tree(box):
    finished = run(box, DAEMON + "time.sleep(60)", timeout=1.5)
    assert finished.code is None
    assert ends(int(finished.stdout))


@linux_only
def test_a_daemon_ends_with_its_program(box):
    finished = run(box, "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)")
    assert finished.code == 0
    assert ends(int(finished.stdout))


def test_reads_long_lines_and_kills_the_tree_on_cancellation(box):
    async def main():
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as limit, box.start(python(code), box.home) as process:
                assert len(await process.stdout.readline()) == 1_000_001
                pid = int(await process.stdout.readline())
                process.stdin.write(b"unread" * 500_000)
                limit.reschedule(0)
                await asyncio.sleep(60)
        return pid

    code = "print('x' * 1_000_000, flush=True)\n" + DAEMON + "time.sleep(60)"
    started = time.monotonic()
    assert ends(asyncio.run(main()))
    assert time.monotonic() - started < 4.5


def test_cancellation_during_the_start_leaves_nothing(box):
    async def main(steps):
        task = asyncio.create_task(box.run(python(DAEMON + "time.sleep(60)"), box.home, timeout=30))
        for _ in range(steps):
            await asyncio.sleep(0)
        time.sleep(0.3)  # The program starts while the event loop is busy elsewhere.
        started = psutil.Process().children(recursive=True)
        task.cancel()
        await asyncio.wait([task], timeout=5)
        assert task.cancelled()
        assert all(ends(process.pid) for process in started if process not in before)

    before = psutil.Process().children(recursive=True)
    for steps in (1, 2, 3):
        asyncio.run(main(steps))


def test_nothing_outlives_a_killed_tacitly(box):
    owner = f"""
import asyncio
from pathlib import PosixPath
from tacitly.trials.sandbox import Sandbox
async def main(box={box!r}):
    async with box.start({python(DAEMON + "time.sleep(60)")!r}, box.home) as process:
        print(process.pid, int(await process.stdout.readline()), flush=True)
        await process.wait()
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", owner], stdout=subprocess.PIPE) as tacitly:
        pids = [int(pid) for pid in tacitly.stdout.readline().split()]
        tacitly.send_signal(signal.SIGKILL)
    assert [ends(pid) for pid in pids] == [True, True]


def test_refuses_without_a_mechanism(box, monkeypatch):
    monkeypatch.setattr("tacitly.trials.sandbox.process.mechanism", lambda: None)
    with pytest.raises(TacitlyError, match="--no-sandbox"):
        Sandbox(box.home)
    assert words(replace(box, enforced=False), "print('ran')") == ["ran"]


def test_seatbelt_gets_paths_as_parameters_with_the_most_specific_last(tmp_path):
    repository = tmp_path / 'odd") (allow default'
    write(repository / ".venv/a")
    rules = access_rules([], [repository / ".venv"], [repository])
    _, _, profile, *parameters = seatbelt.command_prefix(rules, network=False)
    number = list(rules).index(repository)
    assert parameters[number : number + 2] == [
        f"-DP{number}={repository}",
        f"-DP{number + 1}={repository}/.venv",
    ]
    assert f'file-write* (subpath (param "P{number}")))\n(allow file-read*' in profile
    assert "odd" not in profile
    assert "network" not in profile


@pytest.mark.skipif(not has_own_loopback(), reason="no network namespaces here")
def test_a_loopback_of_its_own_does_not_lead_to_the_machines(box):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        code = f"""
            print(socket.socket().connect_ex({tcp.getsockname()}))
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {udp.getsockname()})
            own = socket.create_server({tcp.getsockname()})
            socket.create_connection(("localhost", own.getsockname()[1])).sendall(b"mine")
            print(own.accept()[0].recv(4).decode(), os.getuid(), len(open("/proc/net/route").readlines()[1:]))
            attempt(lambda: socket.socket(socket.AF_UNIX))
            print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith("CapPrm")])
        """
        seen = words(replace(box, loopback=True), code)
        assert seen == [str(errno.ECONNREFUSED), "mine", str(os.getuid()), "0", "denied", "0" * 16]
        assert select.select([tcp, udp], [], [], 0)[0] == []


@linux_only
def test_without_a_namespace_there_is_no_socket_at_all(box, monkeypatch):
    monkeypatch.setattr("tacitly.trials.sandbox.process.has_own_loopback", lambda: False)
    assert words(replace(box, loopback=True), "attempt(socket.socket)") == ["denied"]
