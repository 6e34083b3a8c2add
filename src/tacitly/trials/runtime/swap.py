"""Puts rewritten code in place of the project's own, in a process that has already imported it."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import functools
import gc
import os
import types
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from typing import Any, Callable

from . import rewrite

LINE_BITS = 20
"""A surveyed statement reports its file's number above these bits and its line in them."""

_live: dict[str, list[types.FunctionType]] = {}
imported_late: set[str] = set()
"""The surveyed files that only a probe imports."""


def index_functions(root: str) -> None:
    """Remember the project's function objects. Freezing leaves a later scan, here or in a fork, only the new."""
    for candidate in gc.get_objects():
        if type(candidate) is types.FunctionType and candidate.__code__.co_filename.startswith(root):
            _live.setdefault(candidate.__code__.co_filename, []).append(candidate)
    gc.freeze()


def _parse(filename: str) -> ast.Module:
    return ast.parse(SourceFileLoader("", filename).get_data(filename), filename)  # a test may have mocked `open`


parsed = functools.lru_cache(maxsize=32)(_parse)
"""Filled before a fork, so that each child gets a tree of its own to edit for free."""


@functools.cache
def _surveyed(filename: str, number: int) -> types.CodeType | None:
    """A module in which every function reports the statements that it runs."""
    with contextlib.suppress(SyntaxError, RecursionError, OSError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = _parse(filename)
        for chain in _chains(tree.body, []):
            if not any(isinstance(node, rewrite.DEFINITIONS) for node in chain[:-1]):
                rewrite.mark_statements(chain[-1], number << LINE_BITS)
        return _compile(tree, filename)
    return None


def compile_survey(numbers: dict[str, int]) -> dict[str, types.CodeType | None]:
    """Of these files, those known to be needed: tests may import a small part of a large repository."""
    return {name: _surveyed(name, numbers[name]) for name in numbers.keys() & {*_live, *imported_late}}


def install_survey(numbers: dict[str, int]) -> None:
    def on_import(filename: str) -> types.CodeType | None:
        if filename not in numbers:
            return None
        imported_late.add(filename)
        return _surveyed(filename, numbers[filename])

    for filename, module in compile_survey(numbers).items():
        if module:
            _replace(filename, dict(_functions_in(module)))
    _serve_on_import(on_import)


def install_edits(root: str, edits: list[dict[str, Any]]) -> None:
    """Each edit names a function by path and `def` line, and may give it a new body, marks or a watch."""
    vars(builtins)["__tacitly_super__"] = super
    trees: dict[str, ast.Module] = {}
    edited = []
    for edit in edits:
        filename = os.path.join(root, edit["path"])
        tree = trees.setdefault(filename, parsed(filename))
        edited.append((edit, filename, next(c for c in _chains(tree.body, []) if c[-1].lineno == edit["line"])))
    for edit, filename, chain in edited:
        _apply(edit, filename, chain)
    for _, filename, chain in edited:
        codes = dict(_functions_in(_compile(_pruned(trees[filename], chain), filename)))
        _replace(filename, {key: codes[key] for key in map(_key, chain) if key in codes})
    _serve_on_import(lambda filename: _compile(trees[filename], filename) if filename in trees else None)


def _apply(edit: dict[str, Any], filename: str, chain: list[Any]) -> None:
    definition = chain[-1]
    if edit["source"] is not None:
        replacement = rewrite.parse_definition(edit["source"])
        definition.body = ast.increment_lineno(replacement, definition.lineno - replacement.lineno).body
    elif edit["mark"]:
        rewrite.mark_statements(definition)
    if edit["watch"]:
        rewrite.watch_calls(definition)
    for function in _live.get(filename, ()):
        code = function.__code__
        if edit["source"] is not None and (code.co_name, code.co_firstlineno) == _key(definition):
            in_classes = all(isinstance(node, ast.ClassDef) for node in chain[:-1])
            owner = ".".join(node.name for node in chain[:-1]) if in_classes else ""
            rewrite.keep_free_variables(definition, code.co_freevars, owner)
            break


def _chains(statements: list[Any], around: list[Any]) -> Iterator[list[Any]]:
    """Each function, after the classes and functions that enclose it."""
    for node in statements:
        if isinstance(node, rewrite.DEFINITIONS):
            yield [*around, node]
        scope = [*around, node] if isinstance(node, (*rewrite.DEFINITIONS, ast.ClassDef)) else around
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _chains(getattr(node, field, []), scope)


def _pruned(tree: ast.Module, chain: list[Any]) -> ast.Module:
    """Only the outermost function of `chain`, in its classes: compiling a whole module costs more than a probe."""
    depth = next(index for index, node in enumerate(chain) if isinstance(node, rewrite.DEFINITIONS))
    kept = chain[depth]
    for owner in map(copy.copy, reversed(chain[:depth])):
        owner.body, kept = [kept], owner
    futures = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    return ast.Module([*futures, kept], [])


def _compile(tree: ast.Module, filename: str) -> types.CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(tree, filename, "exec", dont_inherit=True)


def _key(definition: Any) -> tuple[str, int]:
    return definition.name, min(node.lineno for node in [definition, *definition.decorator_list])


def _functions_in(code: types.CodeType) -> Iterator[tuple[tuple[str, int], types.CodeType]]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            if not constant.co_name.startswith("<"):
                yield (constant.co_name, constant.co_firstlineno), constant
            yield from _functions_in(constant)


def _replace(filename: str, codes: dict[tuple[str, int], types.CodeType]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # 3.13 warns when a generator becomes a plain function
        for function in _live.get(filename, ()):
            old = function.__code__
            new = codes.get((old.co_name, old.co_firstlineno))
            if new is None:
                continue
            if new.co_freevars != old.co_freevars:
                extra = ", ".join(sorted(set(new.co_freevars) ^ set(old.co_freevars)))
                raise NameError(f"{old.co_name} must use the enclosing variables that the original does: {extra}")
            function.__code__ = new


def _serve_on_import(rewritten: Callable[[str], types.CodeType | None]) -> None:
    """A lazy import or a reload must not bring the original back."""
    load = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> Any:
        return rewritten(loader.path) or load(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]
