"""A system call filter for what Landlock leaves open."""

import errno
import os
import platform
import socket
import struct
import sys

# Each call's number on x86_64 and on aarch64.
_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_Call = tuple[int | None, int | None]
_SOCKET, _SOCKETPAIR, _IOCTL = (41, 198), (53, 199), (16, 29)
_OPEN, _OPENAT, _OPENAT2, _TRUNCATE = (2, None), (257, 56), (437, 437), (76, 45)
_IO_URING_SETUP = (425, 425)
_KEYRING = [(248, 217), (249, 218), (250, 219)]
_CHMOD = [(90, None), (91, 52), (268, 53), (452, 452)]
_CHOWN = [(92, None), (93, 55), (94, None), (260, 54)]
_SET_XATTR = [(188, 5), (189, 6), (190, 7), (463, 463)]
_REMOVE_XATTR = [(197, 14), (198, 15), (199, 16), (466, 466)]
_X32_CALLS = 0x40000000
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C

# Classic BPF over `struct seccomp_data`.
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_DENY, _ABSENT, _PRETEND = _ERRNO | errno.EACCES, _ERRNO | errno.ENOSYS, _ERRNO | 0


def is_supported() -> bool:
    return platform.machine() in _MACHINES and sys.maxsize > 2**32


def program(*, network: bool, landlock_abi: int) -> bytes:
    # Never AF_UNIX: Docker, D-Bus and ssh-agent would act for the program, outside the sandbox.
    families: list[int] = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] if network else []
    verdicts: dict[_Call, bytes] = {
        _SOCKET: _by_argument(0, families, _ALLOW, _DENY),
        # A datagram pair could send to any address.
        _SOCKETPAIR: _by_argument(1, [socket.SOCK_STREAM, socket.SOCK_SEQPACKET], _ALLOW, _DENY, mask=0xF),
        # These type into a terminal.
        _IOCTL: _by_argument(1, [_TIOCSTI, _TIOCLINUX], _DENY, _ALLOW),
        # io_uring opens sockets without a system call.
        **dict.fromkeys([_IO_URING_SETUP, *_KEYRING], _step(_RETURN, _ABSENT)),
        # A filter cannot see which file is meant, and an error would break shutil.copy and git.
        **dict.fromkeys(_CHMOD + _CHOWN, _step(_RETURN, _PRETEND)),
        **dict.fromkeys(_SET_XATTR + _REMOVE_XATTR, _step(_RETURN, _ERRNO | errno.ENOTSUP)),
    }
    if landlock_abi < 3:  # It lets a file be emptied without being opened for writing.
        unwritable, mask = [os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE], os.O_TRUNC | os.O_ACCMODE
        verdicts[_OPEN] = _by_argument(1, unwritable, _DENY, _ALLOW, mask)
        verdicts[_OPENAT] = _by_argument(2, unwritable, _DENY, _ALLOW, mask)
        verdicts[_OPENAT2] = _step(_RETURN, _ABSENT)
        verdicts[_TRUNCATE] = _step(_RETURN, _DENY)

    machine = platform.machine()
    steps = [
        _step(_LOAD, _ARCHITECTURE_AT),
        _step(_IF_EQUAL, _MACHINES[machine], skip_if_true=1),
        _step(_RETURN, _ABSENT),
        _step(_LOAD, _NUMBER_AT),
        _when(_IF_AT_LEAST, _X32_CALLS, _step(_RETURN, _ABSENT)),
    ]
    for call, verdict in verdicts.items():
        if (number := call[list(_MACHINES).index(machine)]) is not None:
            steps.append(_when(_IF_EQUAL, number, verdict))
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _by_argument(position: int, values: list[int], then: int, otherwise: int, mask: int = 2**32 - 1) -> bytes:
    load = _step(_LOAD, _ARGUMENTS_AT + 8 * position) + _step(_AND, mask)
    matches = b"".join(_when(_IF_EQUAL, value, _step(_RETURN, then)) for value in values)
    return load + matches + _step(_RETURN, otherwise)


def _when(test: int, value: int, steps: bytes) -> bytes:
    return _step(test, value, skip_if_false=len(steps) // 8) + steps


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, value)
