"""File rules for Linux. The ruleset is built here, and binds nobody until the launcher applies it."""

import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from tacitly.trials.sandbox.access import Access, Rules
from tacitly.trials.sandbox.launcher import call_libc

# From <linux/landlock.h>.
_CREATE_RULESET, _ADD_RULE = 444, 445
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_FILE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 5
_MAKE_CHAR, _MAKE_REG, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = 1 << 6, 1 << 8, 1 << 11, 1 << 14, 1 << 15
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

_RIGHTS_COUNT_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_RIGHTS = {Access.READ: _EXECUTE | _READ_FILE | _READ_DIR, Access.WRITE: ~(_MAKE_CHAR | _MAKE_BLOCK)}
# multiprocessing keeps its locks in /dev/shm. Other programs' files are there too, so it cannot be listed.
_SHARED_MEMORY = {Path("/dev/shm"): _READ_FILE | _WRITE_FILE | _TRUNCATE | _MAKE_REG | _REMOVE_FILE}


@cache
def abi() -> int:
    """The kernel's Landlock version; 0 where it has none."""
    try:
        return call_libc("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
    except OSError:
        return 0


@contextmanager
def ruleset(rules: Rules) -> Iterator[int]:
    """A file descriptor for `landlock_restrict_self`."""
    known = (1 << _RIGHTS_COUNT_BY_ABI.get(abi(), 16)) - 1
    attributes = struct.pack("=QQQ", known, 0, _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if abi() >= 6 else 0)
    descriptor = call_libc("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        hidden = [path for path, access in rules.items() if access is Access.NONE]
        granted = {path: _RIGHTS[access] for path, access in rules.items() if access is not Access.NONE}
        for path, rights in (_SHARED_MEMORY | granted).items():
            _grant_around(descriptor, path, rights & known, hidden)
        yield descriptor
    finally:
        os.close(descriptor)


def _grant_around(descriptor: int, path: Path, rights: int, hidden: list[Path]) -> None:
    """Landlock cannot take a right away further down, so grant each sibling on the way to what is hidden."""
    inside = [other for other in hidden if other.is_relative_to(path)]
    if path in inside:
        return
    with suppress(FileNotFoundError, PermissionError):
        # Python lists a folder to import from it.
        _grant(descriptor, path, rights & _READ_DIR if inside else rights)
        for child in path.iterdir() if inside else ():
            _grant_around(descriptor, child, rights, inside)


def _grant(descriptor: int, path: Path, rights: int) -> None:
    target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        mode = os.fstat(target).st_mode
        if not stat.S_ISDIR(mode):
            rights &= _FILE_RIGHTS
        if rights and not stat.S_ISLNK(mode):
            call_libc("syscall", _ADD_RULE, descriptor, _PATH_BENEATH, struct.pack("=Qi", rights, target), 0)
    finally:
        os.close(target)
