"""The copy in which the agent works, and what it has changed there."""

import ast
from difflib import SequenceMatcher
from importlib.util import decode_source
from pathlib import Path

from tacitly.agent.tools import Touched
from tacitly.graph import Function, Graph
from tacitly.project.git import run_git
from tacitly.project.repository import Repository, is_test_path
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment


class WorkingCopy:
    """The agent's workspace, beside the untouched copy that it is compared with."""

    def __init__(self, environment: Environment, graph: Graph, folder: Path) -> None:
        self._graph = graph
        self._files = environment.files
        # `git apply` reads paths from the top of the git repository, which may be above the project.
        prefix = environment.repository.git_prefix
        self.before, self.after, self.work = folder / "a" / prefix, folder / "b" / prefix, folder / "workspace"
        for destination in (self.before, self.work):
            mirror(environment.repository.root, self._files, destination)

    def functions(self, touched: Touched) -> list[Function]:
        """The graph knows the lines from before the edits. New lines count as the old ones on each side."""
        found = []
        for path, lines in touched.items():
            if not (functions := self._graph.in_file(path)):
                continue
            old: set[int] = set()
            for tag, start, stop, new_start, new_stop in self._changes(path):
                hit = [line for line in lines if new_start < line <= max(new_stop, new_start + 1)]
                if tag == "equal":
                    old.update(line - new_start + start for line in hit)
                elif hit:
                    old.update(range(start + 1, stop + 1) or range(start - 2, start + 2))
            found += [f for f in functions if any(f.first_line <= line <= f.end_line for line in old)]
        return found

    def changed_lines(self) -> Touched:
        sources = (path for path in self._files if path.endswith(".py") and self._is_changed(path))
        return {path: {c[3] + 1 for c in self._changes(path) if c[0] != "equal"} for path in sources}

    def changed_spans(self) -> Touched:
        """For each Python file that differs, its new lines and those on each side of a deletion."""
        own = Repository(self.work).walk()
        paths = sorted(path for path in {*own, *self._files} if path.endswith(".py") and self._is_changed(path))
        edits = {path: [change[3:] for change in self._changes(path) if change[0] != "equal"] for path in paths}
        return {
            path: {line for start, stop in spans for line in range(start + 1, stop + 1) or (start, start + 1)}
            for path, spans in edits.items()
        }

    def new_code(self) -> str:
        """Each changed statement at the top of a product file, with the imports and definitions that it needs."""
        sources = ((path, lines) for path, lines in self.changed_spans().items() if not is_test_path(path))
        return "\n\n".join(filter(None, (excerpt((self.work / path).read_bytes(), lines) for path, lines in sources)))

    def diff(self) -> str:
        own = Repository(self.work).walk()
        kept = [path for path in {*own, *self._files} if self._is_readable(path)]
        mirror(self.work, kept, self.after)
        options = ["--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--binary"]
        compared = run_git(self.work.parent, "diff", *options, "a", "b", accepted=(0, 1))
        return compared.decode("utf-8", "surrogateescape")

    def _is_readable(self, path: str) -> bool:
        """Sandboxed code may have left a link to what it cannot read itself."""
        return (self.work / path).is_file() and (self.work / path).resolve().is_relative_to(self.work)

    def _is_changed(self, path: str) -> bool:
        return self._is_readable(path) and self._original(path) != (self.work / path).read_bytes()

    def _original(self, path: str) -> bytes:
        return (self.before / path).read_bytes() if (self.before / path).is_file() else b""

    def _changes(self, path: str) -> list[tuple[str, int, int, int, int]]:
        old, new = (content.splitlines() for content in (self._original(path), (self.work / path).read_bytes()))
        return [*SequenceMatcher(None, old, new).get_opcodes()]


def excerpt(source: bytes, lines: set[int]) -> str:
    """The top-level statements that hold these lines, and those that bind a name which they read."""
    try:
        text, body = decode_source(source).split("\n"), ast.parse(source).body
    except (SyntaxError, ValueError):
        return ""
    spans = {
        node: range(min(n.lineno for n in [node, *getattr(node, "decorator_list", ())]), (node.end_lineno or 0) + 1)
        for node in body
    }
    kept = [node for node in body if not lines.isdisjoint(spans[node])]
    for node in kept:  # It grows as it is read.
        read = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
        kept += [other for other in body if other not in kept and not read.isdisjoint(_bound_by(other))]
    return "\n".join(text[line - 1] for line in sorted({line for node in kept for line in spans[node]}))


def _bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return {name for child in ast.iter_child_nodes(node) for name in _bound_by(child)}
