"""What differs from one coding agent to the next."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol

from tacitly.models.questions import Usage
from tacitly.models.replies import json_objects

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    variables: Mapping[str, str]
    files: Mapping[str, str]
    """The whole content of its scratch home folder, by relative path."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    error: str = ""
    usage: Usage = field(default_factory=Usage)


class Host(Protocol):
    package: str
    """Its name on npm."""
    sign_in: str
    """What to do when it is not signed in."""

    def folder(self) -> Path:
        """The user's own settings, sign-in and transcripts."""
        ...

    def launch(self, workspace: Path, *, writable: bool, confined: bool) -> Launch | None:
        """How to start it with a copy of the user's sign-in. None if there is none."""
        ...

    def reply(self, stdout: str) -> Reply: ...


def pick_variables(source: Mapping[str, str], *patterns: str) -> dict[str, str]:
    """Those that match, and those that any program needs to reach the network."""
    wanted = (*patterns, *_PROXY_VARIABLES, *CERTIFICATE_VARIABLES)
    return {
        name: str(value)
        for name, value in source.items()
        if value and any(fnmatchcase(name.upper(), pattern) for pattern in wanted)
    }


def pick(settings: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def read_text(path: Path) -> str:
    """Empty where there is no such file."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def read_json(path: Path) -> dict[str, Any]:
    return next(json_objects(read_text(path)), {})
