"""The team's configuration, `.tacitly/config.toml`.

A committed file is someone else's input, so nothing here can choose a program, an address or a budget.
"""

import tomllib
from dataclasses import dataclass, fields
from typing import Any

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_RANGES = {
    "threshold": (0, 1),
    "rounds": (1, 10),
    "depth": (0, 10),
    "probe_seconds": (0.1, 600),
    "brief_characters": (200, 9000),
}


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.7
    rounds: int = 3
    depth: int = 4
    probe_seconds: float = 30.0
    brief_characters: int = 1500
    exclude: tuple[str, ...] = ()

    @classmethod
    def load(cls, repository: Repository) -> "Settings":
        path = repository.state_path("config.toml")
        if not path.exists():
            return cls()
        try:
            values = tomllib.loads(path.read_text("utf-8-sig"))
            return cls(**{name: _checked(name, value) for name, value in values.items()})
        except (OSError, ValueError) as error:
            raise TacitlyError(f"{path}: {error}") from error


def _checked(name: str, value: Any) -> Any:
    kinds = {field.name: field.type for field in fields(Settings)}
    if name not in kinds:
        raise ValueError(
            f"`{name}` is not a setting; there are {', '.join(kinds)}. "
            "The model, interpreter, sandbox and budget are chosen on the command line."
        )
    if name == "exclude":
        if not isinstance(value, list) or not all(isinstance(pattern, str) for pattern in value):
            raise ValueError('`exclude` must be a list of patterns, such as ["legacy/"].')
        return tuple(value)
    low, high = _RANGES[name]
    if type(value) not in (int, kinds[name]) or not low <= value <= high:
        noun = "a whole number" if kinds[name] is int else "a number"
        raise ValueError(f"`{name}` must be {noun} from {low} to {high}, not {value!r}.")
    return value
