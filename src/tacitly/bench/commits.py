"""Tasks from the user's history: commits whose tests fail before them and pass after."""

import ast
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tacitly.bench import trees
from tacitly.bench.suite import Judge, Rig, Suite, Task, Verdicts
from tacitly.bench.testing import run_tests
from tacitly.project.errors import TacitlyError
from tacitly.project.git import run_git
from tacitly.project.repository import STATE_FOLDER, Repository, is_product_path, is_test_path
from tacitly.trials.copies import files_to_copy, is_left_out
from tacitly.trials.runtime.rewrite import DEFINITIONS

_MAX_LINES = 300
_MAX_NOTES = 2000
_CHANGELOG = re.compile(r"(?i)(^|/)(change(s|log)|news|history|release[-_]?notes)(\.\w+)?(/|$)(?<!\.py)")
_TRAILER = re.compile(r"(?mi)^[\w-]+-by:.*$")
_LOG = ("--first-parent", "-m", "--no-show-signature", "--format=%x01%H %P", "--numstat", "-z")
_PLAIN = ("--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_FRAME = ("--binary", "--src-prefix=a/", "--dst-prefix=b/", "-U3")


@dataclass(frozen=True, kw_only=True)
class CommitTask(Task):
    """Its `stamp` is the commit."""

    parent: str
    paths: tuple[str, ...]


class Commits(Suite[CommitTask]):
    """An answer is a diff. A merge counts as one change, so that no task's code is in an earlier task's history."""

    name = "repo"
    has_old_tests = True

    def __init__(self, repository: Repository, commits: int, learn_at: str | None = None) -> None:
        self._repository = repository
        if repository.git("rev-parse", "--verify", "HEAD") is None:
            raise TacitlyError(f"{repository.root} has no git history. Use --held-out to make tasks of its functions.")
        self._learn_at = ""
        if learn_at:
            if not (commit := repository.git("rev-parse", "--verify", "--end-of-options", f"{learn_at}^{{commit}}")):
                raise TacitlyError(f"--learn-at {learn_at} names no commit of {repository.root}.")
            self._learn_at = commit.strip()
        span = f"{self._learn_at}..HEAD" if learn_at else "HEAD"
        log = self._git("log", *_LOG, *_PLAIN, f"-{commits}", span, "--")
        self.tasks = [task for record in log.split("\x01")[1:] if (task := self._task(record))]
        self._built = sorted(set(files_to_copy(repository)) - set(repository.files()))

    def settled(self, chosen: list[CommitTask], new_tests: dict[str, list[str]]) -> list[CommitTask]:
        """Oldest first, all learned from the code before the oldest."""
        ground = self._learn_at or chosen[-1].parent
        if self._repository.git("merge-base", "--is-ancestor", ground, chosen[-1].parent) is None:
            raise TacitlyError(f"--learn-at {ground[:10]} does not come before the task {chosen[-1].id}.")
        return [replace(task, ground=ground[:12], text=self._text(task)) for task in reversed(chosen)]

    def lay_out(self, task: CommitTask, folder: Path) -> None:
        self._export(task.parent, folder)

    def lay_out_ground(self, task: CommitTask, folder: Path) -> None:
        self._export(task.ground, folder)

    @asynccontextmanager
    async def judge(self, rig: Rig, folder: Path) -> AsyncIterator[Judge[CommitTask]]:
        async def judge(task: CommitTask, diff: str) -> Verdicts:
            tree = folder / "repository"
            shutil.rmtree(tree, ignore_errors=True)
            tree.mkdir()
            self._export(task.parent, tree)
            try:
                trees.apply(tree, self._diff(task.parent, task.stamp, list(filter(is_test_path, task.paths))))
                tests = [re.sub(r"[][*?\\]", r"\\\g<0>", p) for p in trees.paths_in(tree, diff) if is_test_path(p)]
                trees.apply(tree, diff, *(f"--exclude={pattern}" for pattern in tests))
            except TacitlyError as error:
                return Verdicts({}, f"the answer is not usable: {error}")
            return await run_tests(rig, tree, folder)

        yield judge

    def _task(self, record: str) -> CommitTask | None:
        heading, *rows = record.split("\0")
        commit, parent = [*heading.split(), ""][:2]
        counts = (row.lstrip("\n").split("\t", 2) for row in rows if row.strip())
        sizes = {path: int(added) + int(removed) if added != "-" else 0 for added, removed, path in counts}
        paths = tuple(path for path in sizes if not _is_unshown(path))
        lines = sum(sizes[path] for path in paths if is_product_path(path))
        if not (parent and 0 < lines <= _MAX_LINES and any(map(is_test_path, paths))):
            return None
        reference = self._diff(parent, commit, [path for path in paths if not is_test_path(path)])
        return CommitTask(id=commit[:10], text="", reference=reference, stamp=commit, parent=parent, paths=paths)

    def _text(self, task: CommitTask) -> str:
        commit, parent = task.stamp, task.parent
        sources, tests = filter(is_product_path, task.paths), list(filter(is_test_path, task.paths))
        messages = self._git("log", "--format=%B", "--no-show-signature", f"{parent}..{commit}")
        notes = _added(self._diff(parent, commit, list(filter(_CHANGELOG.search, task.paths))))[:_MAX_NOTES]
        used = set(re.findall(r"\w+", _added(self._diff(parent, commit, tests))))
        names = [line for path in sources for line in self._new_interface(parent, commit, path, used)]
        parts = ["Make this change. Tests that you are not shown will check it.", _TRAILER.sub("", messages).strip()]
        parts += [f"For the changelog:\n{notes}"] * bool(notes)
        parts += ["The tests use these new names:\n" + "\n".join(names)] * bool(names)
        return re.sub(r"\n{3,}", "\n\n", "\n\n".join(parts))

    def _new_interface(self, parent: str, commit: str, path: str, used: set[str]) -> list[str]:
        """Nobody could guess what the tests call a new function or parameter."""
        old, new = (_interface(self._repository.git("show", f"{one}:./{path}") or "") for one in (parent, commit))
        return [
            f"- {path}: `{line}`"
            for qualname, (line, names) in new.items()
            if not used.isdisjoint(names - old.get(qualname, ("", set()))[1])
            and (qualname in old or qualname.rpartition(".")[2] in used)
        ]

    def _diff(self, parent: str, commit: str, paths: list[str]) -> str:
        return (
            self._git("diff", *_PLAIN, *_FRAME, parent, commit, "--", *(f":(literal){p}" for p in paths))
            if paths
            else ""
        )

    def _export(self, commit: str, folder: Path) -> None:
        """With the ignored build products that imports need. `git archive` would obey `export-ignore`."""
        repository = self._repository
        top = self._git("rev-parse", "--show-toplevel").rstrip("\n")
        with TemporaryDirectory() as scratch:
            variables = {**os.environ, "GIT_INDEX_FILE": f"{scratch}/index"}
            git = partial(run_git, top, "-c", "core.autocrlf=false", variables=variables)
            git("read-tree", "--no-sparse-checkout", f"{commit}:{repository.git_prefix}")
            git("checkout-index", "--all", f"--prefix={folder}/")
        shutil.rmtree(folder / STATE_FOLDER, ignore_errors=True)  # its lessons may have been learned from anything
        for file in [*folder.rglob(".env*"), folder / STATE_FOLDER]:
            if (file.is_symlink() or file.is_file()) and _is_unshown(str(file.relative_to(folder))):
                file.unlink()
        for path in self._built:
            if not os.path.lexists(folder / path) and (folder / path).parent.resolve().is_relative_to(folder):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(repository.root / path, folder / path)

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(run_git(self._repository.root, *arguments))


def _is_unshown(path: str) -> bool:
    return is_left_out(path) or path.partition("/")[0] == STATE_FOLDER


def _added(diff: str) -> str:
    return "\n".join(
        line[1:] for line in diff.splitlines() if line.startswith("+") and not line.startswith("+++")
    ).strip()


def _interface(source: str) -> dict[str, tuple[str, set[str]]]:
    """For each class, function and method: its signature, and the names in that."""
    found: dict[str, tuple[str, set[str]]] = {}
    with suppress(SyntaxError, ValueError):
        scopes = [("", ast.parse(source.removeprefix("\ufeff")).body)]
        for prefix, body in scopes:
            for node in body:
                if isinstance(node, ast.ClassDef):
                    found[prefix + node.name] = f"class {prefix}{node.name}", {node.name}
                    scopes.append((f"{prefix}{node.name}.", node.body))
                elif isinstance(node, DEFINITIONS):
                    names = {node.name, *(one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg))}
                    found[prefix + node.name] = f"{prefix}{node.name}({ast.unparse(node.args)})", names
    return found
