"""Whether this user lets a hook run the repository's code."""

from pathlib import Path

from tacitly.project.repository import Repository


def allow_checks(repository: Repository, allowed: bool) -> None:
    if allowed:
        _file(repository).write_text(_token(repository))
    else:
        _file(repository).unlink(missing_ok=True)


def checks_allowed(repository: Repository) -> bool:
    return _file(repository).is_file() and _file(repository).read_bytes() == _token(repository).encode()


def _file(repository: Repository) -> Path:
    return repository.local_folder / "checks-allowed"


def _token(repository: Repository) -> str:
    """Ties the consent to this very folder, so that one which came in an archive is worth nothing."""
    return f"{repository.root!a} {repository.local_folder.stat().st_ino}\n"
