"""Imports the project once, then forks a child for each trial. Speaks JSON lines on stdin and stdout."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import select
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

from . import snapshot, swap
from .modules import describe_error, import_file, loaded_from
from .shared_state import SharedState
from .suites import Suite, open_suite
from .trial import Stage, run_probes

_IMPORT_SECONDS = 120
_MAX_DEATHS = 2


def main() -> None:
    server = Server(os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"))
    # Project code may print or read; it must not reach the protocol.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.argv[1:] = []
    os.environ.update(server.settings["variables"])
    snapshot.aliases.update({server.root[:-1]: "<repository>", os.environ["HOME"]: "<home>"})
    open_suite(server.root, server.sources, server.settings, server.serve)


class Server:
    def __init__(self, requests: Any, replies: Any) -> None:
        self.requests = requests
        self.replies = replies
        self.root = os.getcwd() + os.sep
        self.settings = json.loads(requests.readline())
        self.sources = {self.root + path for path in self.settings["sources"]}
        self.imports: dict[str, dict[str, str]] = {}

    def serve(self, suite: Suite) -> None:
        try:
            self.set_stage(suite)
            self.reply({"framework": suite.framework, "tests": list(suite.tests), "problems": suite.problems})
            for line in self.requests:
                request = json.loads(line)
                self.reply(getattr(self, request.pop("do"))(**request))
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)  # no teardown: threads that the project started must not keep it alive

    def reply(self, message: Any) -> None:
        self.replies.write(json.dumps(message) + "\n")
        self.replies.flush()

    def set_stage(self, suite: Suite) -> None:
        modules = loaded_from(self.sources)
        self.stage = Stage(self.root, suite, modules, SharedState(modules))
        self.has_new_modules = False
        swap.index_functions(self.root)

    def load(self, paths: list[str], libraries: list[str]) -> dict[str, dict[str, str]]:
        """Import here, once, what every child would otherwise import for itself."""
        known_modules = len(sys.modules)
        for path in paths:
            if path not in self.imports:
                try:
                    with _importing():
                        self.imports[path] = {"module": import_file(self.root + path).__name__}
                except BaseException as error:
                    self.imports[path] = {"error": describe_error(error)}
        for name in libraries:
            with contextlib.suppress(BaseException), _importing():
                importlib.import_module(name)
        self.has_new_modules |= len(sys.modules) != known_modules
        return {path: self.imports[path] for path in paths}

    def run(
        self,
        edits: list[Any],
        survey: list[str],
        trace: list[str],
        probes: list[Any],
        timeout: float,
        max_failures: int,
        seconds: float,
    ) -> list[Any]:
        """One result for each probe, or fewer after `max_failures`, `seconds` or too many deaths."""
        if self.has_new_modules:  # not after each import, since it goes through them all
            self.set_stage(self.stage.suite)
        surveyed = {self.root + path: number for number, path in enumerate(survey)}
        swap.compile_survey(surveyed)  # once for all forks
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for edit in edits:
                swap.parsed(self.root + edit["path"])
        results: list[Any] = []
        failures = deaths = 0
        deadline = time.monotonic() + seconds
        while len(results) < len(probes) and failures < max_failures and deaths < _MAX_DEATHS:
            batch = _next_batch(probes[len(results) :])
            with contextlib.closing(self._fork(edits, surveyed, trace, batch, timeout)) as reports:
                for report in reports:
                    swap.imported_late.update(report.pop("imported_late", ()))
                    results.append(report)
                    failures += report["seen"]["outcome"] != "passes"
                    deaths += report["seen"]["outcome"] in ("hangs", "crashes")
                    if failures == max_failures or time.monotonic() > deadline:
                        return results
        return results

    def _fork(self, edits: list[Any], surveyed: Any, trace: list[str], batch: list[Any], timeout: float) -> Any:
        reader, writer = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # 3.12 warns of forking beside threads
            child = os.fork()
        if child == 0:
            try:
                os.setpgid(0, 0)
                for descriptor in (reader, self.requests.fileno(), self.replies.fileno()):
                    os.close(descriptor)
                me = os.getpid()
                with os.fdopen(writer, "w") as reports:
                    signal.alarm(int(timeout * len(batch)) + 5)  # ends it even if the server is gone
                    for report in run_probes(self.stage, edits, surveyed, trace, batch):
                        if os.getpid() != me:  # the probe forked and both halves came back
                            break
                        reports.write(json.dumps(report) + "\n")
                        reports.flush()
            finally:
                os._exit(0)
        os.close(writer)
        try:
            yield from _read_reports(reader, len(batch), timeout)
        finally:
            os.close(reader)
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(OSError):
                    kill(child, signal.SIGKILL)
            _reap_ended_children()


def _next_batch(probes: list[Any]) -> list[Any]:
    """Tests share a process, as they do under their own runner. A snippet may patch anything, so runs alone."""
    tests = next((index for index, probe in enumerate(probes) if probe["code"]), len(probes))
    return probes[: max(tests, 1)]


def _read_reports(reader: int, count: int, timeout: float) -> Iterator[Any]:
    pending = bytearray()
    for _ in range(count):
        while b"\n" not in pending:
            is_ready = select.select([reader], [], [], timeout)[0]
            chunk = os.read(reader, 1 << 20) if is_ready else b""
            if not chunk:
                yield {"seen": {"outcome": "crashes" if is_ready else "hangs"}, "altered_copy": True}
                return
            pending += chunk
        line, _newline, pending = pending.partition(b"\n")
        yield json.loads(line)


def _reap_ended_children() -> None:
    """Without waiting: tearing a large process down takes longer than a probe."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    def give_up(*_: Any) -> None:
        raise TimeoutError(f"importing took over {_IMPORT_SECONDS} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_IMPORT_SECONDS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
