"""Starting a confined program, and making sure that it ends."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

import psutil

from tacitly.project.errors import TacitlyError
from tacitly.trials.sandbox import landlock, launcher, seatbelt, seccomp
from tacitly.trials.sandbox.access import access_rules

_LONGEST_LINE = 64 << 20
_KEPT_OUTPUT = 4 << 20
_STOP_SECONDS = 5
_Stream = int | IO[Any] | None
_Launched = tuple[Process, asyncio.SubprocessTransport]


def mechanism() -> str | None:
    """What confines programs on this machine, if anything can."""
    if sys.platform == "linux" and seccomp.is_supported() and landlock.abi():
        return f"Landlock {landlock.abi()} and seccomp"
    if sys.platform == "darwin" and os.path.exists(seatbelt.PROGRAM):
        return "Seatbelt"
    return None


@cache
def has_own_loopback() -> bool:
    """Whether a program can be given a network of its own. Docker and Ubuntu's AppArmor forbid it by default."""
    command = [sys.executable, "-I", "-S", launcher.__file__, launcher.TRY_LOOPBACK]
    return sys.platform == "linux" and subprocess.run(command, stdin=DEVNULL, capture_output=True).returncode == 0


def require_mechanism(enforced: bool) -> None:
    if enforced and mechanism() is None:
        raise TacitlyError(
            "There is no sandbox here: it needs Linux 5.13 or later with Landlock enabled, or macOS. "
            "Pass --no-sandbox to run the project's code, and what a model wrote, with your own rights."
        )


@dataclass(frozen=True)
class Finished:
    """Of more than 4 MB of output, the start and the end are kept."""

    code: int | None
    """None if it timed out; minus the signal's number if one killed it."""
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Sandbox:
    home: Path
    """A writable scratch folder. It becomes HOME, and its `tmp` becomes TMPDIR."""
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Besides the system's own folders."""
    hidden: tuple[Path, ...] = ()
    """Unreadable, like the user's real home, except for more specific paths in the two lists above."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Added to a minimal environment. Nothing is inherited."""
    network: bool = False
    loopback: bool = False
    """Without `network`, a loopback of its own where it can have one. The machine's stays out of reach."""
    memory_mb: int = 4096
    enforced: bool = True
    """False leaves only the clean environment and the caps."""

    def __post_init__(self) -> None:
        require_mechanism(self.enforced)

    @asynccontextmanager
    async def start(
        self, argv: Sequence[str | Path], cwd: Path, *, stderr: _Stream = DEVNULL
    ) -> AsyncIterator[Process]:
        """Leaving the block kills the whole tree. So does `terminate()`; `kill()` would hit its watchdog."""
        # Both shielded: cancelled midway, asyncio would kill the launcher and leave its tree running.
        starting = asyncio.create_task(self._launch(argv, cwd, stderr))
        try:
            process, _ = await asyncio.shield(starting)
            yield process
        finally:
            await asyncio.shield(_stop(starting))

    async def run(self, argv: Sequence[str | Path], cwd: Path, *, timeout: float, input: str = "") -> Finished:
        code = None
        stdout, stderr = _Output(), _Output()
        async with self.start(argv, cwd, stderr=PIPE) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write(input.encode(errors="replace"))
            process.stdin.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout), asyncio.TaskGroup() as readers:
                    readers.create_task(stdout.read(process.stdout))
                    readers.create_task(stderr.read(process.stderr))
                    code = await process.wait()
        return Finished(code, stdout.text(), stderr.text())

    async def _launch(self, argv: Sequence[str | Path], cwd: Path, stderr: _Stream) -> _Launched:
        loop = asyncio.get_running_loop()
        with self._plan(argv) as descriptors:
            transport, protocol = await loop.subprocess_exec(
                lambda: SubprocessStreamProtocol(_LONGEST_LINE, loop),
                *(sys.executable, "-I", "-S", launcher.__file__, str(descriptors[0])),
                cwd=cwd,
                stderr=stderr,
                pass_fds=descriptors,
                start_new_session=True,
            )
        return Process(transport, protocol, loop), transport

    @contextmanager
    def _plan(self, argv: Sequence[str | Path]) -> Iterator[list[int]]:
        """The descriptors that the launcher needs: its plan, then any that the plan names."""
        home = self.home.absolute()
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        plan = launcher.Plan(
            argv=[str(word) for word in argv],
            environment={
                "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
                "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
                "HOME": str(home),
                "TMPDIR": str(home / "tmp"),
                "GIT_CONFIG_NOSYSTEM": "1",  # git stops at a configuration file that it cannot read.
                **self.variables,
            },
            memory_bytes=self.memory_mb << 20,
            owner=os.getpid(),
            psutil_folder=str(Path(psutil.__file__).parents[1]),
            landlock_ruleset=None,
            seccomp_hex="",
            own_loopback=self.enforced and self.loopback and not self.network and has_own_loopback(),
        )
        # A file, because anyone can read a command line and the variables may hold a key.
        with tempfile.TemporaryFile("w+") as file, ExitStack() as stack:
            descriptors = [file.fileno()]
            rules = access_rules((home, *self.writable), self.readable, self.hidden)
            if self.enforced and sys.platform == "darwin":
                plan["argv"][:0] = seatbelt.command_prefix(rules, network=self.network)
            elif self.enforced:
                plan["landlock_ruleset"] = ruleset = stack.enter_context(landlock.ruleset(rules))
                has_sockets = self.network or plan["own_loopback"]
                plan["seccomp_hex"] = seccomp.program(network=has_sockets, landlock_abi=landlock.abi()).hex()
                descriptors.append(ruleset)
            json.dump(plan, file)
            file.seek(0)
            yield descriptors


async def _stop(starting: asyncio.Task[_Launched]) -> None:
    process, transport = await starting
    assert process.stdin
    if process.returncode is None:
        # Not terminate(), which may reap the process behind asyncio's back.
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGTERM)
    # wait() also waits for the pipes, which may be full.
    for stream in (0, 1, 2):
        if pipe := transport.get_pipe_transport(stream):
            pipe.close()
    with suppress(TimeoutError, ConnectionError):
        async with asyncio.timeout(_STOP_SECONDS):
            await process.wait()
            await process.stdin.wait_closed()  # Or asyncio logs the input that was never read.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    transport.close()


class _Output:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    async def read(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(_KEPT_OUTPUT):
            self._kept += chunk
            excess = max(0, len(self._kept) - _KEPT_OUTPUT)
            del self._kept[_KEPT_OUTPUT // 2 : _KEPT_OUTPUT // 2 + excess]
            self._dropped += excess

    def text(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[: _KEPT_OUTPUT // 2] + gap + self._kept[_KEPT_OUTPUT // 2 :]).decode(errors="replace")
