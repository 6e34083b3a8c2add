"""Copies of the repository, in which its code can run without touching the original."""

import glob
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from tacitly.project.repository import Repository, is_product_path

MAX_FILE_BYTES = 50_000_000
_VERSION_FILE = re.compile(r"(^|_)(version|VERSION)_*(\.py|\.txt)?$")
# A deploy script also writes "generated", above its passwords, so only these tools' word is taken.
_BUILD_TOOL = re.compile(
    rb"(?is)(generated|created).{0,80}\b(setuptools|hatch|versioneer|poetry|pdm|cython|swig|cffi|protocol buffer|grpc"
    rb"|thrift|flatbuffers|antlr|lark|pyqt|qt|parser generator)"
)
_HEADING = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*(?:#.*)?\r?\n|#.*)*")
_MAY_HOLD_SECRETS = re.compile(r"(?i)setting|conf|secret|key|cred|token|pass|env|local")
_SUBMODULE_MODE = "160000"
_LEFT_OUT = re.compile(r"(^|/)\.env(\.(?!example|sample|template)[^/]*)?$|\.py[co]$")


def files_to_copy(repository: Repository) -> list[str]:
    """What git would commit, less `.env` files, plus the ignored build products that imports need."""
    files = [path for path in _with_submodules(repository) if not is_left_out(path)]
    listed = set(files)
    for package in {os.path.dirname(path) for path in files if path.endswith("/__init__.py")}:
        for entry in os.scandir(repository.root / package):
            if (path := f"{package}/{entry.name}") not in listed and _is_build_product(entry):
                files.append(path)
    sizes = {path: os.path.getsize(f"{repository.root}/{path}") for path in files}
    return sorted(path for path, size in sizes.items() if size <= MAX_FILE_BYTES or path.endswith(".so"))


def _is_build_product(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    if not entry.is_file(follow_symlinks=False):
        return False
    if name.endswith((".so", "_pb2.py", "_pb2_grpc.py")):
        return True
    return not _MAY_HOLD_SECRETS.search(name) and bool(
        _VERSION_FILE.search(name) or (name.endswith(".py") and _BUILD_TOOL.search(heading_of(Path(entry))))
    )


def heading_of(file: Path) -> bytes:
    """The comments with which a Python file starts."""
    with file.open("rb") as stream:
        return next(_HEADING.finditer(stream.read(1500)))[0]


def is_left_out(path: str) -> bool:
    return _LEFT_OUT.search(path) is not None


def _with_submodules(repository: Repository) -> Iterator[str]:
    yield from repository.files()
    for entry in repository.git_files("--stage") or () if (repository.root / ".gitmodules").exists() else ():
        folder = entry.partition("\t")[2]
        if entry.startswith(_SUBMODULE_MODE) and (repository.root / folder / ".git").exists():
            yield from (f"{folder}/{path}" for path in _with_submodules(Repository(repository.root / folder)))


def mirror(source: Path, files: Iterable[str], destination: Path) -> None:
    """Make `destination` hold just these files, copying only those that differ. Bytecode may stay."""
    missing = set(files)
    folders_wanted = {str(folder) for folder in _with_parents(map(os.path.dirname, missing))}
    destination.mkdir(parents=True, exist_ok=True)
    for folder, folders, names in os.walk(destination):
        prefix = f"{folder}/".removeprefix(f"{destination}/")
        for name in [*folders, *names]:
            copy, path = f"{folder}/{name}", prefix + name
            status = os.lstat(copy)
            # Sandboxed code may have left a link where a file or folder was: never write through it.
            if not stat.S_ISDIR(status.st_mode):
                if path in missing and _stamp(status) == _stamp(os.stat(f"{source}/{path}")):
                    missing.remove(path)
                else:
                    os.unlink(copy)
                    _forget_bytecode(Path(copy))
            elif name == "__pycache__":
                folders.remove(name)
            elif path not in folders_wanted:
                shutil.rmtree(copy, ignore_errors=True)
    for folder in set(map(os.path.dirname, missing)):
        (destination / folder).mkdir(parents=True, exist_ok=True)
    for path in missing:
        shutil.copy2(f"{source}/{path}", f"{destination}/{path}")


def _with_parents(folders: Iterable[str]) -> set[PurePosixPath]:
    return {one for folder in map(PurePosixPath, set(folders)) for one in (folder, *folder.parents)}


def _forget_bytecode(source: Path) -> None:
    """Python would take it for that of any new file of the same size, written in the same second."""
    cache = source.with_name("__pycache__")
    if source.suffix == ".py" and not cache.is_symlink():
        for compiled in cache.glob(f"{glob.escape(source.stem)}.*.pyc"):
            compiled.unlink()


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, status.st_mtime_ns


def import_roots(files: list[str]) -> list[str]:
    """The folders from which the project's packages are imported; `""` is the root."""
    sources = [os.path.split(path) for path in files if is_product_path(path)]
    packages = {PurePosixPath(folder) for folder, name in sources if name == "__init__.py"}
    tops = {package for package in packages if packages.isdisjoint(package.parents)}
    projects = {PurePosixPath(p).parent for p in files if p.endswith(("pyproject.toml", "setup.py", "manage.py"))}
    roots = {top.parent for top in tops if len(top.parts) == 2 or top.parent in projects}
    roots -= {top.parent for top in tops if top.name in sys.stdlib_module_names}
    source_folders = {project / "src" for project in {*projects, PurePosixPath()}} - packages
    roots |= source_folders & _with_parents(folder for folder, _ in sources)
    return ["", *sorted(str(root) for root in roots if root.parts)]
