"""Python source, read without running it."""

import ast
import inspect
import logging
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from typing import Any

import griffe

from tacitly.graph.syntax.parsing import parse, require_source_size
from tacitly.library.runtime.inspection import Unquoted
from tacitly.library.runtime.objects import LONGEST_VALUE
from tacitly.library.runtime.public import PRIVATE_CLASS, handed_out, is_public
from tacitly.library.sources.files import files_below
from tacitly.library.sources.nodes import Node

_OF_INSTANCES = {"instance-attribute"}
_UNRESOLVED = (griffe.AliasResolutionError, griffe.CyclicAliasError)


def parse_modules(roots: dict[str, Path], nodes: list[Node], problems: list[str]) -> None:
    """Add to `nodes` the modules at and below `roots`, each a dotted name with its file or folder."""
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    loader = griffe.GriffeLoader(allow_inspection=False)
    for root, path in roots.items():
        files = [file for file in files_below(path) if file.suffix == ".py"] if path.is_dir() else [path]
        for file in sorted(files, key=lambda file: (file.parent, file.name != "__init__.py")):
            parts = [*root.split("."), *(file.with_suffix("").relative_to(path).parts if path.is_dir() else ())]
            if all(part.isidentifier() and part != "tests" for part in parts):
                try:
                    _visit(loader, [part for part in parts if part != "__init__"], file)
                except Exception as error:  # griffe lets through whatever unusual code causes
                    problems.append(f"{file} was skipped: {error}")
    for top in list(loader.modules_collection.members.values()):
        with suppress(*_UNRESOLVED, KeyError):
            loader.expand_exports(top)
            loader.expand_wildcards(top, external=False)
            loader.extensions.call("on_package", pkg=top, loader=loader)  # gives dataclasses their constructors
    describer = _Describer(nodes)
    for root in roots:
        with suppress(KeyError):
            describer.add_module(loader.modules_collection[root])


def _visit(loader: griffe.GriffeLoader, parts: list[str], file: Path) -> None:
    """File by file, because griffe's own loader reads a whole distribution and keeps its failures to itself."""
    holder: Any = loader.modules_collection
    parent = None
    for depth, name in enumerate(parts[:-1]):
        if not isinstance(holder.members.get(name), griffe.Module):
            folder = file.parents[len(parts) - depth - 2 + (file.name == "__init__.py")]
            holder.set_member(name, griffe.Module(name, filepath=[folder], parent=parent))
        holder = parent = holder.members[name]
    require_source_size(file.stat().st_size)
    code = decode_source(file.read_bytes())
    visit = partial(griffe.visit, parts[-1], file, parent=parent, modules_collection=loader.modules_collection)
    with warnings.catch_warnings(action="ignore"):
        try:
            module = visit(code)
        except SyntaxError:
            module = visit(ast.unparse(parse(code)))  # newer than this Python
    holder.members.pop(parts[-1], None)
    holder.set_member(parts[-1], module)


class _Describer:
    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self._numbers: dict[str, int] = {}

    def add_module(self, module: Any) -> None:
        node = Node(
            "module", module.path, module.path, _doc(module), listed=[str(name) for name in module.exports or ()]
        )
        node.is_package = isinstance(module.filepath, list) or module.is_init_module
        self.nodes.append(node)
        folder = module.filepath[0] if isinstance(module.filepath, list) else module.filepath.parent
        for name, member in _public_members(module):
            if not member.is_module:
                if not member.is_attribute or name in node.listed or name.isupper() or member.docstring:
                    node.members[name] = self._add(member)
            elif member.parent is module and is_public(name, folder):
                self.add_module(member)
                # `from .plot import plot` binds the function, though griffe keeps the module.
                if module.imports.get(name) == f"{member.path}.{name}" and name in (
                    inner := dict(_public_members(member))
                ):
                    node.members[name] = self._add(inner[name])
        for name, number in list(node.members.items()):
            public = self.nodes[number]
            bases = [self.nodes[base].name for base in public.bases]
            node.members |= self._classes(module, handed_out(name, public.doc, bool(public.members), bases))

    def _classes(self, module: Any, names: list[str]) -> dict[str, int]:
        found = {}
        for name in names:
            with suppress(KeyError, *_UNRESOLVED):
                if (member := _meant(module.members[name])).is_class:
                    found[name] = self._add(member)
        return found

    def _add(self, item: Any) -> int:
        if item.path in self._numbers:
            return self._numbers[item.path]
        number = self._numbers[item.path] = len(self.nodes)
        node = Node("attribute", item.name, item.module.path, _doc(item), deprecated=_deprecation(item))
        node.is_async = "async" in item.labels
        self.nodes.append(node)
        if item.is_class:
            self._fill_class(node, item)
        elif item.is_function:
            node.kind, node.returns = "method" if item.parent.is_class else "function", str(item.returns or "")
            node.signature = _signature(item) + f" -> {node.returns}" * bool(node.returns)
            node.gives = next(iter(self._classes(item.module, PRIVATE_CLASS.findall(node.returns)).values()), None)
        elif "property" in item.labels:
            node.kind, node.returns = "property", str(item.annotation or "")
            with suppress(KeyError, AttributeError, *_UNRESOLVED):
                if (returned := item.modules_collection[item.annotation.canonical_path]).is_class:
                    node.type = self._add(returned.final_target if returned.is_alias else returned)
        elif item.annotation:
            node.signature = f": {item.annotation}"
        elif item.value and item.labels != _OF_INSTANCES:
            node.signature = f" = {item.value}" * (len(str(item.value)) <= LONGEST_VALUE)
        return number

    def _fill_class(self, node: Node, cls: Any) -> None:
        node.kind, lineage = "class", [cls]
        with suppress(ValueError, RecursionError):
            lineage += cls.mro()
        node.bases = [self._add(base) for base in lineage[1:]]
        for base in reversed(lineage):
            for name, member in _public_members(base):
                overridden = self.nodes[node.members[name]].doc if name in node.members else ""
                node.members[name] = self._add(member)
                self.nodes[node.members[name]].doc = _doc(member) or overridden
            if isinstance(constructor := base.members.get("__init__"), griffe.Function):
                node.signature, node.constructor_doc = _signature(constructor), _doc(constructor)


def _public_members(owner: Any) -> Iterator[tuple[str, Any]]:
    for name, member in list(owner.members.items()):
        if name.isidentifier() and not name.startswith("_") and member.runtime:
            with suppress(*_UNRESOLVED):
                yield name, _meant(member)


def _meant(member: Any) -> Any:
    """What an import, or an assignment like `stow = pack`, stands for."""
    member = member.final_target if member.is_alias else member
    if member.is_attribute and isinstance(member.value, griffe.ExprName) and member.labels != _OF_INSTANCES:
        with suppress(KeyError):
            named = member.modules_collection[member.value.canonical_path]
            if named.is_function or named.is_class:
                return named.final_target if named.is_alias else named
    return member


def _signature(function: Any) -> str:
    kinds = {kind: getattr(inspect.Parameter, kind.name.upper()) for kind in griffe.ParameterKind}
    parameters = []
    for p in function.parameters:
        is_variadic = p.kind.name.startswith("var_")
        default = inspect.Parameter.empty if p.default is None or is_variadic else Unquoted(p.default)
        annotation = inspect.Parameter.empty if p.annotation is None else Unquoted(p.annotation)
        parameters.append(inspect.Parameter(p.name, kinds[p.kind], default=default, annotation=annotation))
    is_bound = function.parent.is_class and "staticmethod" not in function.labels
    if is_bound and parameters and parameters[0].kind < inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    return str(inspect.Signature(parameters, __validate_parameters__=False))


def _doc(item: Any) -> str:
    return item.docstring.value.encode(errors="replace").decode() if item.docstring else ""


def _deprecation(item: Any) -> str:
    decorators = getattr(item, "decorators", ())
    return next((f"@{d.value}" for d in decorators if d.callable_path.rpartition(".")[2] == "deprecated"), "")
