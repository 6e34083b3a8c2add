"""The team's configuration, `.tacitly/config.toml`.

A committed file is someone else's input, so nothing here can choose a program, an address or a budget.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.stamps import checksum

_RANGES = {
    "threshold": (0, 1),
    "beta": (0, 1),
    "rounds": (1, 10),
    "depth": (0, 10),
    "probe_seconds": (0.1, 600),
    "brief_characters": (200, 9000),
}


class Settings(NamedTuple):
    threshold: float = 0.7
    beta: float = 0.8
    rounds: int = 3
    depth: int = 4
    probe_seconds: float = 30.0
    brief_characters: int = 1500
    exclude: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    """For the project's code, which can set them itself. They are set inside the sandbox, never for a program."""

    @classmethod
    def load(cls, repository: Repository) -> "Settings":
        path = repository.state_path("config.toml")
        if not path.exists():
            return cls()
        try:
            values = _parsed(path.read_bytes(), repository.local_folder / "config.json")
            return cls(**{name: _checked(name, value) for name, value in values.items()})
        except (OSError, ValueError) as error:
            raise TacitlyError(f"{path}: {error}") from error


def _parsed(content: bytes, cache: Path) -> dict[str, Any]:
    """Importing the TOML parser would take a quarter of a hook's time."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(cache.read_bytes())[checksum(content)])
    import tomllib

    from tacitly.project.conflicts import refuse_conflict

    refuse_conflict(text := content.decode("utf-8-sig"))
    values = tomllib.loads(text)
    with suppress(OSError, TypeError):  # a date is no setting, and is refused later
        cache.write_text(json.dumps({checksum(content): values}))
    return values


def _checked(name: str, value: Any) -> Any:
    kinds = Settings.__annotations__
    if name not in kinds:
        raise ValueError(
            f"`{name}` is not a setting; there are {', '.join(kinds)}. "
            "The model, interpreter, sandbox and budget are chosen on the command line."
        )
    if name == "exclude":
        if not isinstance(value, list) or not all(isinstance(pattern, str) for pattern in value):
            raise ValueError('`exclude` must be a list of patterns, such as ["legacy/"].')
        return tuple(value)
    if name == "variables":
        return _variables(value)
    low, high = _RANGES[name]
    if type(value) not in (int, kinds[name]) or not low <= value <= high:
        noun = "a whole number" if kinds[name] is int else "a number"
        raise ValueError(f"`{name}` must be {noun} from {low} to {high}, not {value!r}.")
    return value


def _variables(table: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(table, dict):
        raise ValueError('`variables` must be a table, with lines such as SECRET_KEY = "for tests".')
    for name, value in table.items():
        if not name.isidentifier() or name in ("HOME", "PATH", "PYTHONPATH", "TMPDIR"):
            raise ValueError(f"`variables` cannot set {name}.")
        if type(value) not in (str, int) or "\0" in str(value):
            raise ValueError(f"The variable {name} must be text. Put its value in quotes.")
    return tuple((name, str(value)) for name, value in table.items())
