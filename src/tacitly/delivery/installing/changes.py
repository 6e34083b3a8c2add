"""Changes to a project's files, all worked out before the first is written."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tacitly.delivery.installing.parts import Hollows, Part
from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.project.writing import draft_of, write_draft, write_whole

_BOM = "\ufeff"
_RECORD = "installed.json"
_MAX_BYTES = 1_000_000
_WHOLE, _FOLDER = "whole file", "folder"


class Changes:
    def __init__(self, repository: Repository) -> None:
        self._root = repository.root
        self._top = self._root.joinpath(*[".."] * repository.git_prefix.count("/")).resolve()
        self._repository = repository
        self._texts: dict[Path, str | None] = {}
        """None where the file goes."""
        self._hollows: dict[str, Hollows] = {}
        self._kept_folders: list[Path] = []
        self._recorded: dict[str, Hollows] = {}
        if repository.has_local(_RECORD):
            with suppress(ValueError):
                self._recorded = json.loads((repository.local_folder / _RECORD).read_bytes())
                self._hollows = {name: dict(kept) for name, kept in self._recorded.items()}

    def locate(self, file: str) -> Path:
        """Where the file really is. A cloned repository must not steer a write elsewhere with a link."""
        path = Path(os.path.realpath(self._root / file))
        if not path.is_relative_to(self._top) or ".git" in path.relative_to(self._top).parts:
            raise TacitlyError(
                f"{self._root / file} leads through a symbolic link to {path}, outside the repository's files. "
                "Replace the link with what it points to."
            )
        return path

    @contextmanager
    def reading(self, file: str) -> Iterator[str]:
        """The text with `\\n` line ends and no BOM. A ValueError inside becomes an error about this file."""
        try:
            text = self._current(self.locate(file)).removeprefix(_BOM)
            yield text.replace("\r\n", "\n") if _is_crlf(text) else text
        except (OSError, ValueError, RecursionError) as error:
            raise TacitlyError(f"Cannot use {self._root / file}: {error}. No file was changed.") from error

    def has_bom(self, file: str) -> bool:
        return self._current(self.locate(file)).startswith(_BOM)

    def add(self, part: Part) -> None:
        self._edit(part.file, part.added)

    def remove(self, parts: list[Part]) -> None:
        for part in parts:
            self._edit(part.file, part.removed)
        for part in parts:
            if folder := self._hollows.pop(self._name(self.locate(part.file)), {}).get(_FOLDER):
                self._kept_folders.append(self.locate(folder))

    def save(self) -> list[str]:
        """The files that changed. Every draft is written first, so a full disk or a locked folder changes none."""
        if not self._texts:
            return []
        with FileLock(self._repository.local_folder / f"{_RECORD}.lock"):
            self._record(self._recorded | self._hollows)  # a run that is killed is finished by the next
            self._write()
            for folder in self._kept_folders:
                folder.mkdir(parents=True, exist_ok=True)
            self._record(self._hollows)
        return [self._name(path) for path in self._texts]

    def _write(self) -> None:
        try:
            for path, text in self._texts.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_draft(draft_of(path), path, (text or "").encode())
            for path, text in self._texts.items():
                if text is None:
                    draft_of(path).unlink()
                    path.unlink()
                else:
                    draft_of(path).replace(path)
        finally:
            for path in self._texts:
                with suppress(OSError):
                    draft_of(path).unlink(missing_ok=True)
                    os.removedirs(path.parent)

    def _record(self, hollows: dict[str, Hollows]) -> None:
        content = json.dumps({name: kept for name, kept in hollows.items() if kept})
        write_whole(self._repository.local_folder / _RECORD, content.encode())

    def _edit(self, file: str, change: Callable[[str, Hollows], str]) -> None:
        path = self.locate(file)
        hollows = self._hollows.setdefault(self._name(path), {})
        with self.reading(file) as text:
            changed, before = change(text, hollows), self._current(path)
        if changed == text:
            return
        if path not in self._texts and path.exists() and "".join(text.split()) in ("", "{}"):
            hollows[_WHOLE] = text
        folder = next(parent for parent in path.parents if parent.exists())
        if not os.listdir(folder):
            hollows[_FOLDER] = self._name(folder)
        changed = changed or hollows.get(_WHOLE, "")
        changed = changed.replace("\n", "\r\n") if _is_crlf(before) else changed
        self._texts[path] = _BOM * before.startswith(_BOM) + changed if changed or _WHOLE in hollows else None

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._root)

    def _current(self, path: Path) -> str:
        if path in self._texts:
            return self._texts[path] or ""
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return ""
        if not path.is_file() or size > _MAX_BYTES:
            raise ValueError("settings must be a plain file of at most 1 MB")
        return path.read_bytes().decode()


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")
