"""Which paths a confined program may use, whatever enforces it."""

import os
import pwd
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from glob import glob
from pathlib import Path


class Access(Enum):
    NONE = auto()
    READ = auto()
    WRITE = auto()


Rules = dict[Path, Access]
"""Real paths, outermost first. The most specific one decides."""

# /etc is listed piece by piece, because root owns the secrets in the rest of it.
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /home/linuxbrew/.linuxbrew
    /System/Library /System/Cryptexes/OS /System/Cryptexes/App /Library/Apple /Library/Frameworks
    /Library/Developer /Applications/Xcode.app /opt/homebrew /opt/local
    /var/db/timezone /var/db/dyld /var/select
    /proc /sys/devices/system /sys/fs/cgroup /sys/kernel/mm /dev/random /dev/urandom
    /etc/ld.so.* /etc/alternatives /etc/python3* /etc/fonts /var/cache/fontconfig /etc/terminfo /etc/magic
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/localtime /etc/timezone /etc/locale.alias /etc/shells
    /etc/*-release /etc/debian_version /etc/mime.types /etc/*/mime.types /etc/httpd/conf/mime.types
    /etc/hosts /etc/host.conf /etc/resolv.conf /etc/gai.conf /etc/services /etc/protocols
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf
"""
_SYSTEM_SECRETS = ("/usr/local/etc/ssl/private", "/usr/local/var", "/opt/homebrew/var")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts")


def access_rules(writable: Iterable[Path], readable: Iterable[Path], hidden: Iterable[Path]) -> Rules:
    system = [path for pattern in _SYSTEM.split() for path in glob(pattern)]
    # Where two name the same path, the later wins.
    groups: list[tuple[Access, list[str | Path]]] = [
        (Access.READ, [*system, *readable]),
        (Access.WRITE, [*_DEVICES, *writable]),
        (Access.NONE, [*_SYSTEM_SECRETS, *_real_homes(), *hidden]),
    ]
    rules = {Path(os.path.realpath(path)): access for access, paths in groups for path in paths}
    return {path: rules[path] for path in sorted(rules) if os.path.exists(path)}


def _real_homes() -> list[str]:
    homes = [os.path.expanduser("~")]
    with suppress(KeyError):  # A container's user may have no account.
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    return homes
