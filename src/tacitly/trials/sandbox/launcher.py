"""Starts one program under its limits, and stays outside them to watch its process tree.

This runs as a script and imports nothing of Tacitly. Being a process of its own, it can clean up after a
Tacitly that was killed.
"""

import ctypes
import json
import os
import resource
import signal
import struct
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, TypedDict

if TYPE_CHECKING:
    from psutil import Process

_WATCH_SECONDS = 0.2
_LARGEST_FILE = 1 << 30
_CANNOT_START = 127
TRY_LOOPBACK = "--try-loopback"
_CLONE_NEWUSER, _CLONE_NEWNET, _AF_INET, _SOCK_DGRAM, _SIOCSIFFLAGS, _IFF_UP = 0x10000000, 0x40000000, 2, 2, 0x8914, 1
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_SECCOMP_MODE_FILTER, _LANDLOCK_RESTRICT_SELF, _CAPABILITY_VERSION_3 = 2, 446, 0x20080522


class Plan(TypedDict):
    argv: list[str]
    environment: dict[str, str]
    memory_bytes: int
    owner: int
    """Tacitly's process id."""
    psutil_folder: str
    landlock_ruleset: int | None
    seccomp_hex: str
    own_loopback: bool


def call_libc(name: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def _prctl(option: int, first: int, second: int | bytes = 0) -> None:
    if sys.platform == "linux":
        call_libc("prctl", option, first, second, 0, 0)


def _become_program(plan: Plan) -> NoReturn:
    try:
        if plan["own_loopback"]:
            _enter_own_network()
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if plan["landlock_ruleset"] is not None:
            _confine(plan["landlock_ruleset"], bytes.fromhex(plan["seccomp_hex"]))
        _set_limits(plan["memory_bytes"])
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.execvpe(plan["argv"][0], plan["argv"], plan["environment"])
    except Exception as error:
        print(f"cannot start {plan['argv'][0]}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(_CANNOT_START)


def _enter_own_network() -> None:
    """One with nothing in it but a loopback, which is not the machine's."""
    user, group = os.geteuid(), os.getegid()
    call_libc("unshare", _CLONE_NEWUSER | _CLONE_NEWNET)
    for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    handle = call_libc("socket", _AF_INET, _SOCK_DGRAM, 0)
    call_libc("ioctl", handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.close(handle)


def _confine(ruleset: int, seccomp: bytes) -> None:
    # Without this, root would get its capabilities back from exec.
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    call_libc("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    call_libc("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    steps = ctypes.create_string_buffer(seccomp)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(seccomp) // 8, ctypes.addressof(steps)))


def _set_limits(memory_bytes: int) -> None:
    # Not RLIMIT_AS: torch and JavaScript engines reserve far more addresses than they use.
    limits = {
        resource.RLIMIT_DATA: memory_bytes,
        resource.RLIMIT_FSIZE: _LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        with suppress(ValueError):  # The limit is lower already, or macOS refuses it.
            resource.setrlimit(kind, (limit, limit))


def _supervise(program: int, plan: Plan) -> int:
    """Waits for the program, kills what it leaves behind, and gives its exit code."""
    import threading

    import psutil

    def tree() -> list["Process"]:
        return psutil.Process().children(recursive=True)

    def kill_tree(*_: object) -> bool:
        processes = tree()
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        return bool(processes)

    def watch() -> None:
        while os.getppid() == plan["owner"]:
            time.sleep(_WATCH_SECONDS)
            with suppress(psutil.Error):
                if culprit := _memory_culprit(tree(), program, plan["memory_bytes"]):
                    culprit.kill()
        kill_tree()

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGTERM, kill_tree)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    while (ended := os.wait())[0] != program:
        pass
    with suppress(ChildProcessError):
        while kill_tree():
            os.wait()
    if os.getppid() != plan["owner"]:
        os.killpg(0, signal.SIGKILL)  # macOS gives orphans to launchd, so they are not in the tree.
    return os.waitstatus_to_exitcode(ended[1])


def _memory_culprit(tree: list["Process"], program: int, limit: int) -> "Process | None":
    """The largest process of a tree that is over its limit. A fork server is spared unless it alone is."""
    if sum(_memory(process, exact=False) for process in tree) <= limit:
        return None
    sizes = {process: _memory(process, exact=True) for process in tree}
    if sum(sizes.values()) <= limit:
        return None
    return max((p for p in tree if p.pid != program or sizes[p] > limit), key=sizes.__getitem__)


def _memory(process: "Process", *, exact: bool) -> int:
    """`exact` is slower, and counts the pages that forks share only once."""
    import psutil

    with suppress(psutil.Error):
        if exact:
            usage = process.memory_full_info()
            return int(getattr(usage, "pss", usage.uss))
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def main() -> None:
    if sys.argv[1] == TRY_LOOPBACK:
        return _enter_own_network()
    with open(int(sys.argv[1])) as file:
        plan: Plan = json.load(file)
    # Orphans stay in the tree, even those that start a session of their own.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    program = os.fork()
    if program == 0:
        _become_program(plan)
    # The pipes must close when the program closes them.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.path.append(plan["psutil_folder"])
    code = _supervise(program, plan)
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


if __name__ == "__main__":
    main()
