"""What git knows of the project's earlier states. Paths are relative to the project, wherever it lies in git."""

import io
import os
from collections.abc import Iterable

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository

_MAX_COMMITS = 40


class History:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def merge_base(self, ref: str) -> str | None:
        """The commit from which the work tree has parted from `ref`. None where nothing is committed."""
        if ref == "HEAD":
            head = self._git("rev-parse", "--verify", "--quiet", "HEAD").decode().strip()
            return head if head and self._git("ls-tree", head) else None
        commit = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        if not commit:
            raise TacitlyError(f"--base {ref} is not a commit that git knows here. Fetch it first.")
        if base := self._git("merge-base", commit, "HEAD").decode().strip():
            return base
        raise TacitlyError(f"{ref} and HEAD share no history. In a shallow clone, run `git fetch --unshallow`.")

    def changed_since(self, commit: str) -> list[str]:
        """Staged or not, with untracked files."""
        listing = self._git(
            "diff", "--name-only", "--relative", "--no-renames", "--ignore-submodules", "-z", commit, "--"
        )
        untracked = self._repository.git_files("--others", "--exclude-standard") or []
        return sorted({*os.fsdecode(listing).split("\0")[:-1], *untracked})

    def versions_of(self, path: str) -> list[bytes]:
        """Its content after each of the latest commits that changed it, newest first."""
        commits = self._git("rev-list", f"--max-count={_MAX_COMMITS}", "HEAD", "--", f":(literal){path}")
        # A commit that removed the file, or renamed it, holds nothing; the one before it does.
        return list(filter(None, self.read((commit, path) for commit in commits.decode().split())))

    def read(self, files: Iterable[tuple[str, str]]) -> list[bytes | None]:
        """For each commit and path, the content; None where there is no such file."""
        return self.blobs(f"{commit}:./{path}" for commit, path in files)

    def blobs(self, objects: Iterable[str]) -> list[bytes | None]:
        """The content of each, however git names it."""
        names = [os.fsencode(name.replace("\n", "?")) + b"\n" for name in objects]
        reply = io.BytesIO(self._git("cat-file", "--batch", feed=b"".join(names)) if names else b"")
        contents: list[bytes | None] = []
        for _ in names:
            header = reply.readline().split()
            content = reply.read(int(header[2]) + 1)[:-1] if header and header[-1].isdigit() else None
            contents.append(content if header[1:2] == [b"blob"] else None)
        return contents

    def _git(self, *arguments: str, feed: bytes = b"") -> bytes:
        """Empty where it fails."""
        return self._repository.git_bytes(*arguments, feed=feed) or b""
