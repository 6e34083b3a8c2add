"""Finding the Python in which the project's code runs."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_OLDEST = (3, 9)
_ANSWER_SECONDS = 30
_USUAL_NAMES = (".venv", "venv", "env")
_HINT = "Name the project's Python with --python."

# `site` finds the environment. Its .pth files and sitecustomize could run the repository's code.
_DESCRIBE = """
import json, site, sys
sites = []
site.addsitedir = lambda folder, known=None: sites.append(folder)
site.execsitecustomize = lambda: None
site.main()
prefixes = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix]
print(json.dumps([sys.executable, sys.version_info[:3], prefixes, sites]))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    """With links unresolved, because a virtual environment is found from the link."""
    version: tuple[int, int, int]
    folders: tuple[Path, ...]
    """What it must read to run. Never the repository's source or the whole home folder."""
    site_folders: tuple[Path, ...]
    has_pytest: bool
    found_by: str


def find_interpreter(repository: Repository, python: str | None = None) -> Interpreter:
    if python:
        return _describe(_named(repository, python), "--python", repository)
    for executable, found_by in _candidates(repository):
        if os.path.isfile(executable):
            return _describe(executable, found_by, repository)
    raise TacitlyError(f"There is no virtual environment, and no python3 on PATH. {_HINT}")


def _named(repository: Repository, python: str) -> Path:
    # A bare name is a command first, so that a file of that name in the repository cannot stand in for it.
    if command := shutil.which(python):
        return Path(command).absolute()
    for base in (Path.cwd(), repository.root):
        path = base / os.path.expanduser(python)
        executable = path / "bin/python" if path.is_dir() else path
        if executable.is_file():
            return executable
    raise TacitlyError(f"--python {python} is not a program, a command on PATH or a virtual environment.")


def _candidates(repository: Repository) -> Iterator[tuple[Path, str]]:
    root = repository.root
    marked = sorted(marker.parent.name for marker in root.glob("*/pyvenv.cfg"))
    yield from _in_repository(repository, dict.fromkeys([*_USUAL_NAMES, *marked]))
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        # pre-commit activates the environment that it made for Tacitly.
        if (folder := os.environ.get(variable)) and not ("PRE_COMMIT" in os.environ and folder == sys.prefix):
            yield Path(folder, "bin/python").absolute(), variable
    yield from _managed_environments(root)
    # In a monorepo, it is at the top of the workspace, or in the one Python project among others.
    above = ["../" * depth + name for depth in range(1, repository.git_prefix.count("/") + 1) for name in _USUAL_NAMES]
    nested = [marker.parent for name in _USUAL_NAMES for marker in root.glob(f"*/{name}/pyvenv.cfg")]
    # Git cannot be asked whether it tracks what is in a submodule or behind a link.
    below = [str(f.relative_to(root)) for f in nested if not (f.parent.is_symlink() or (f.parent / ".git").exists())]
    yield from _in_repository(repository, above + below * (len(below) == 1))
    if command := shutil.which("python3"):
        yield Path(command).absolute(), "python3 on PATH"


def _in_repository(repository: Repository, names: Iterable[str]) -> Iterator[tuple[Path, str]]:
    for name in names:
        folder = Path(os.path.normpath(repository.root / name))
        # One that came with a clone is someone else's program.
        if os.path.isfile(folder / "bin/python") and not repository.tracks(folder):
            yield folder / "bin/python", f"{name} in the repository"


def _managed_environments(root: Path) -> Iterator[tuple[Path, str]]:
    """Found by their folders: asking either tool is slow, and Poetry would load the project's plugins."""
    home = Path.home()
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(root)).digest()).decode()[:8]
    for cache in (Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache"), home / "Library/Caches"):
        poetry = Path(os.environ.get("POETRY_CACHE_DIR") or cache / "pypoetry", "virtualenvs")
        for folder in sorted(poetry.glob(f"*-{digest}-py*"), key=os.path.getmtime, reverse=True):
            yield folder / "bin/python", "Poetry"
    pipenv = Path(os.environ.get("WORKON_HOME") or home / ".local/share/virtualenvs").expanduser()
    for marker in sorted(pipenv.glob("*/.project")):
        if _read(marker).strip() == str(root):
            yield marker.parent / "bin/python", "Pipenv"


def _describe(program: Path, found_by: str, repository: Repository) -> Interpreter:
    # Run from /, where a version manager's shim finds none of the repository's settings.
    command = [str(program), "-I", "-S", "-c", _DESCRIBE]
    try:
        reply = subprocess.run(command, cwd="/", input=b"", capture_output=True, timeout=_ANSWER_SECONDS)
        executable, (major, minor, micro), prefixes, sites = json.loads(reply.stdout)
    except (OSError, subprocess.TimeoutExpired, ValueError, TypeError) as error:
        raise TacitlyError(f"{program} ({found_by}) does not run as Python 3.9 or later. {_HINT}") from error
    if (major, minor) < _OLDEST:
        raise TacitlyError(f"{program} ({found_by}) is Python {major}.{minor}; 3.9 or later is needed. {_HINT}")

    root = repository.root
    site_folders = tuple(dict.fromkeys(map(Path, sites)))
    linked = [path for site in site_folders for path in _linked_folders(site)]
    folders = [
        *(part for prefix in prefixes for part in _prefix_parts(Path(prefix), root)),
        *site_folders,
        *(path for path in linked if not path.is_relative_to(root) and not _is_too_wide(path, root)),
    ]
    return Interpreter(
        executable=Path(executable),
        version=(major, minor, micro),
        folders=tuple(folder for folder in dict.fromkeys(folders) if os.path.exists(folder)),
        site_folders=site_folders,
        has_pytest=any(os.path.isdir(folder / "pytest") for folder in (*site_folders, *linked)),
        found_by=found_by,
    )


def _prefix_parts(prefix: Path, root: Path) -> list[Path]:
    if _is_too_wide(prefix, root):
        return [prefix / "bin", prefix / "pyvenv.cfg", *prefix.glob("lib*/*python*")]
    return [prefix]


def _is_too_wide(folder: Path, root: Path) -> bool:
    return any(private.is_relative_to(folder.resolve()) for private in (root, Path.home().resolve() / ".local"))


def _linked_folders(site: Path) -> list[Path]:
    """Where .pth files and editable installs lead."""
    lines = [line.rstrip() for file in sorted(site.glob("*.pth")) for line in _read(file).splitlines()]
    paths = [site / line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]
    folders = [path.resolve() for path in paths if os.path.exists(path)]
    # An install that works through an import hook names only its project.
    for record in sorted(site.glob("*.dist-info/direct_url.json")):
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(_read(record))
            project = Path(unquote(urlsplit(origin["url"]).path)).resolve()
            if origin["dir_info"]["editable"] and not any(path.is_relative_to(project) for path in folders):
                folders.append(project)
    return folders


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
