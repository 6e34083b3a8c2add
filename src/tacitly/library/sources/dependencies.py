"""The distributions that a project names as its direct dependencies."""

import configparser
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tacitly.library.sources.files import read_text
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import is_worth_learning

_NAME = re.compile(r"\s*([A-Za-z0-9](?:[\w.-]*\w)?)\s*(?:$|[\[(<>=!~;@\\]|\s[#-])")
_EGG = re.compile(r"#egg=([\w.-]+)")
_INCLUDE = re.compile(r"\s*(?:-r|--requirement)[ =]*(\S+)")
_REQUIREMENTS = ("requirements.in", "requirements.txt", *(f"requirements/{n}.txt" for n in ("base", "main", "prod")))


def direct_dependencies(root: Path) -> list[str]:
    """Where it names none itself, those of the projects in it, such as `backend/` or `libs/api/`."""
    if own := _named_in(root):
        return own
    folders = sorted(folder for pattern in ("*/", "*/*/") for folder in root.glob(pattern) if folder.is_dir())
    members = [folder for folder in folders if is_worth_learning(f"{folder.relative_to(root)}/any.py")]
    return list(dict.fromkeys(name for member in members for name in _named_in(member)))


def _named_in(root: Path) -> list[str]:
    """From the first kind of file that names any: one that comes later is often a lock with the indirect ones too."""
    for reader in (_from_pyproject, _from_setup, _from_pipfile, _from_requirements):
        try:
            lines = list(reader(root))
        except (ValueError, TypeError, AttributeError, configparser.Error) as error:
            raise TacitlyError(f"The project's list of dependencies cannot be read: {error}") from error
        found = [_EGG.search(line) or _NAME.match(line) for line in lines if not line.lstrip().startswith("#")]
        if names := [name[1] for name in found if name and not name[1].endswith((".whl", ".gz", ".zip"))]:
            return list(dict.fromkeys(names))
    return []


def _from_pyproject(root: Path) -> Iterator[str]:
    pyproject = _toml(root / "pyproject.toml")
    tool = pyproject.get("tool", {})
    yield from map(str, pyproject.get("project", {}).get("dependencies", ()))
    yield from (name for name in tool.get("poetry", {}).get("dependencies", ()) if name != "python")
    yield from map(str, tool.get("flit", {}).get("metadata", {}).get("requires", ()))
    files = tool.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", ())
    for name in [files] if isinstance(files, str) else files:
        yield from _lines(root / name, set())
    for pattern in tool.get("uv", {}).get("workspace", {}).get("members", ()):
        for member in sorted(root.glob(f"{pattern.rstrip('/')}/pyproject.toml")):
            yield from map(str, _toml(member).get("project", {}).get("dependencies", ()))


def _from_setup(root: Path) -> Iterator[str]:
    if (root / "setup.cfg").is_file():
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(read_text(root / "setup.cfg"), "setup.cfg")
        yield from parser.get("options", "install_requires", fallback="").splitlines()
    if (root / "setup.py").is_file():
        script = read_text(root / "setup.py")
        variable = re.search(r"install_requires\s*=\s*(\w+)", script)
        name = variable[1] if variable else "install_requires"
        listed = re.search(rf"""\b{name}\s*=\s*[\[(]((?:"[^"]*"|'[^']*'|#.*|[\s,])*)[\])]""", script)
        yield from re.findall(r"""(?:^|,)\s*["']([^"']+)""", re.sub(r"#.*", "", listed[1])) if listed else ()


def _from_pipfile(root: Path) -> Iterator[str]:
    yield from _toml(root / "Pipfile").get("packages", ())


def _from_requirements(root: Path) -> Iterator[str]:
    if path := next((root / name for name in _REQUIREMENTS if (root / name).is_file()), None):
        yield from _lines(path, set())


def _lines(path: Path, seen: set[Path]) -> Iterator[str]:
    if path.is_file() and path.resolve() not in seen:
        seen.add(path.resolve())
        for line in read_text(path).splitlines():
            yield from _lines(path.parent / included[1], seen) if (included := _INCLUDE.match(line)) else [line]


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path)) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise TacitlyError(f"{path}: {error}") from error
