"""Where things are in the user's repository, and which files belong to it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tacitly.project.errors import TacitlyError
from tacitly.project.git import GitFailed, run_git
from tacitly.project.stamps import identity
from tacitly.project.writing import can_write

STATE_FOLDER = ".tacitly"
MAX_SOURCE_BYTES = 5_000_000
"""A larger Python file is not parsed: its tree would take a hundred times that in memory."""
_NEVER_SOURCE = {
    STATE_FOLDER,
    ".openhands",
    ".git",
    ".hg",
    ".tox",
    ".nox",
    "__pycache__",
    "node_modules",
    "site-packages",
}
_MAX_DEPTH = 100
"""Of folders. The standard library copies and removes them by recursion."""
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
# Compiled on first use, which a hook seldom reaches.
_TEST_PATH = (
    r"(^|/)(tests/|test_(code|cases|suite|data|apps?)/|test_[^/]*\.py$|[^/]*_tests?\.py$|(conftest|tests)\.py$)"
    r"|^test(ing/|/|\.py$)"
)
_PERIPHERAL_PATH = r"^(docs?|examples?|samples?|benchmarks?|scripts)/|(^|/)migrations/|^(setup|noxfile)\.py$"
# A folder with a hyphen in its name is no package, so it is a monorepo's member.
_LIKELY_CHORE = (
    r"(^|-[^/]*/)((docs?|examples?|samples?|benchmarks?|scripts|fuzz(ing|ers)?)/|(setup|noxfile)\.py$)|(^|/)\.[^/]*/"
)


def is_test_path(path: str) -> bool:
    return re.search(_TEST_PATH, path) is not None


def is_product_path(path: str) -> bool:
    """Python that the project ships, as opposed to its tests, examples and chores."""
    return path.endswith(".py") and not is_test_path(path) and not re.search(_PERIPHERAL_PATH, path)


def is_worth_learning(path: str) -> bool:
    """Stricter than `is_product_path`, which says where lessons that already exist are guarded."""
    return is_product_path(path) and not re.search(_LIKELY_CHORE, path)


def ignore_rules(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Whether a path matches these `.gitignore` patterns. As in git, a malformed one matches nothing."""
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([])
    for pattern in patterns:
        with suppress(ValueError, re.error):
            spec += GitIgnoreSpec.from_lines([pattern])
    return spec.match_file


class Repository:
    """A folder of Python code. Paths that it takes and gives are relative to `root`, with forward slashes."""

    def __init__(self, root: str | Path, patience: float = 60) -> None:
        self.patience = patience
        """How many seconds to wait for a database that another process is writing."""
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise TacitlyError(f"{root} is not a folder.")

    @classmethod
    def containing(cls, folder: str | Path) -> "Repository":
        """The nearest project at or above `folder`; the folder itself where there is none."""
        start = cls(folder).root
        for candidate in (start, *start.parents):
            if candidate == Path.home() and candidate != start:
                break
            if any((candidate / marker).exists() for marker in (STATE_FOLDER, ".git", "pyproject.toml")):
                return cls(candidate)
        return cls(start)

    def state_path(self, name: str) -> Path:
        """A path under `.tacitly/`. A cloned repository must not redirect it with a link."""
        path = self.root / STATE_FOLDER / name
        if os.path.realpath(path) != str(path) or path.is_symlink() or path.parent.is_symlink():
            raise TacitlyError(f"{path} leads through a symbolic link. Replace the link with what it points to.")
        return path

    @cached_property
    def local_folder(self) -> Path:
        """The git-ignored folder for everything derived or personal; in a read-only checkout, a temporary one."""
        folder = own = self.state_path("local")
        if not can_write(own):
            if can_write(self.root):
                raise TacitlyError(f"{own} cannot be written. Make it yours; `sudo` may have made it.")
            from tacitly.project.scratch import stand_in

            folder = stand_in(self, own)
        # Asking git takes as long as all the rest of a hook, so the answer is kept for as long as git's index stays.
        vetted, index = folder / "vetted", self._git_index()
        is_ignored = _holds(folder / ".gitignore", "*\n")
        if index and is_ignored and _holds(vetted, index):
            return folder
        if self.tracks(own):
            raise TacitlyError(
                f"{own} is committed, so its content is someone else's. "
                f"Remove it with `git rm -r {STATE_FOLDER}/local`."
            )
        for name in (".gitignore", "vetted"):
            self.state_path(f"local/{name}")
        if not is_ignored:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        with suppress(OSError):
            vetted.write_text(index)
        return folder

    def has_local(self, name: str) -> bool:
        """Asking creates nothing in the repository."""
        path = self.state_path(f"local/{name}")
        return (path if can_write(path.parent) else self.local_folder / name).exists()

    def require_writable(self) -> None:
        if not all(can_write(self.state_path(name)) for name in ("lessons", "local")):
            raise TacitlyError(f"{self.root / STATE_FOLDER} is read-only, so no lesson can be saved. Work in a copy.")

    def _git_index(self) -> str:
        """The identity of the file in which git lists what it tracks, or of the folder that lacks one."""
        with suppress(OSError, ValueError):
            git = next((top / ".git" for top in (self.root, *self.root.parents) if (top / ".git").exists()), None)
            if not git:
                return f"outside git {self.root.stat().st_ino}"
            if git.is_file():  # a worktree or a submodule
                git = git.parent / git.read_text().removeprefix("gitdir:").strip()
            return identity((git / "index" if (git / "index").exists() else git).stat())
        return ""

    def own_path(self, path: str, base: str | Path = "") -> str:
        """Of a file of the repository, however `path` names it from `base`; empty for anything else."""
        with suppress(ValueError):
            real = os.path.realpath(os.path.join(base or self.root, path))
            if real.startswith(f"{self.root}/") and os.path.isfile(real):
                return real[len(str(self.root)) + 1 :]
        return ""

    def tracks(self, path: Path) -> bool:
        """Whether git holds `path` or anything under it."""
        return bool(self.git_files("--cached", "--", str(path)))

    def git_files(self, *options: str) -> list[str] | None:
        """What `git ls-files` lists, or None outside git."""
        listing = self.git("ls-files", "-z", *options)
        return None if listing is None else listing.split("\0")[:-1]

    @property
    def git_prefix(self) -> str:
        """The way from the top of the git repository down to `root`."""
        return (self.git("rev-parse", "--show-prefix") or "").rstrip("\n")

    def git(self, *arguments: str) -> str | None:
        """What it prints, or None where it fails."""
        output = self.git_bytes(*arguments)
        return None if output is None else os.fsdecode(output)

    def git_bytes(self, *arguments: str, feed: bytes = b"") -> bytes | None:
        try:
            return run_git(self.root, *arguments, feed=feed)
        except GitFailed:
            return None

    def files(self) -> list[str]:
        """Every file that is not ignored, part of a virtual environment, or a link to somewhere outside."""
        # A folder that an outer repository ignores lists as empty, and is walked like one outside git.
        listed = (
            self.git_files("--cached", "--others", "--exclude-standard", f"--exclude={STATE_FOLDER}") or self.walk()
        )
        root = f"{self.root}/"
        belongs = {"": True}

        def folder_belongs(folder: str) -> bool:
            if folder not in belongs:
                parent, _, name = folder.rpartition("/")
                belongs[folder] = folder_belongs(parent) and not _is_foreign(root + folder, name)
            return belongs[folder]

        def is_own_file(path: str) -> bool:
            if os.path.islink(path) and not os.path.realpath(path).startswith(root):
                return False
            return os.path.isfile(path)

        listed = (path for path in listed if path.count("/") <= _MAX_DEPTH)
        return sorted({p for p in listed if folder_belongs(p.rpartition("/")[0]) and is_own_file(root + p)})

    def read_source(self, path: str) -> str:
        """A Python file as the interpreter reads it: declared encoding, no BOM, `\\n` line ends."""
        from importlib.util import decode_source

        return decode_source((self.root / path).read_bytes())

    def walk(self) -> Iterator[str]:
        """The files that `.gitignore` files leave, found without git."""
        rules: list[tuple[str, Callable[[str], bool]]] = []

        def is_ignored(path: str) -> bool:
            return any(path.startswith(base) and matches(path[len(base) :]) for base, matches in rules)

        for folder, folders, names in os.walk(self.root):
            base = f"{folder}/"[len(str(self.root)) + 1 :]
            if ".gitignore" in names and os.path.isfile(f"{folder}/.gitignore"):
                lines = Path(folder, ".gitignore").read_text("utf-8-sig", "replace").splitlines()
                rules.append((base, ignore_rules(lines)))
            folders[:] = [
                name
                for name in folders
                if base.count("/") < _MAX_DEPTH
                and not _is_foreign(f"{folder}/{name}", name)
                and not is_ignored(f"{base}{name}/")
            ]
            yield from (base + name for name in names if not is_ignored(base + name))


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() == text.encode()


def _is_foreign(folder: str, name: str) -> bool:
    return name in _NEVER_SOURCE or any(os.path.exists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKERS)
