"""Confinement for macOS."""

from tacitly.trials.sandbox.access import Access, Rules

PROGRAM = "/usr/bin/sandbox-exec"

_BASE = """(version 1)
(deny default)
(deny process-info*)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "sysctl.") (sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.boottime"
  "kern.ngroups" "kern.usrstack64" "kern.secure_kernel" "kern.sysv.semmns"))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))"""
# Name look-up and certificate checks are done by system services.
_NETWORK = """(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow sysctl-read (sysctl-name-prefix "net.routetable"))
(allow mach-lookup (global-name "com.apple.SecurityServer" "com.apple.trustd.agent" "com.apple.ocspd"
  "com.apple.networkd" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.SystemConfiguration.configd"))"""
_VERDICTS = {
    Access.NONE: "deny file-read* file-map-executable file-write*",
    Access.READ: "allow file-read* file-map-executable",
    Access.WRITE: "allow file-read* file-map-executable file-write*",
}


def command_prefix(rules: Rules, *, network: bool) -> list[str]:
    """The last rule that matches wins. Paths are parameters, so no folder name can alter the profile."""
    files = [f'({_VERDICTS[access]} (subpath (param "P{n}")))' for n, access in enumerate(rules.values())]
    # Resolving a path looks at each folder above it.
    profile = [_BASE, *([_NETWORK] if network else []), *files, "(allow file-read-metadata)"]
    return [PROGRAM, "-p", "\n".join(profile), *(f"-DP{n}={path}" for n, path in enumerate(rules)), "--"]
