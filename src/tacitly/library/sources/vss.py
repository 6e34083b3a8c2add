"""The JSON export of a Vehicle Signal Specification."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tacitly.library.entries import Contents, Documentation, Entry, Kind
from tacitly.library.sources.files import read_text
from tacitly.project.errors import TacitlyError

_RENAMED = {"min": "minimum", "max": "maximum", "allowed": "values", "enum": "values"}
_PROSE = ("description", "comment", "deprecation")


def read_vss(path: Path) -> Contents:
    try:
        return Contents(list(_entries(json.loads(read_text(path), parse_constant=str), "")))
    except json.JSONDecodeError as error:
        raise TacitlyError(f"{path}, line {error.lineno} is not JSON: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise TacitlyError(f"{path} is not what `vspec export json` writes: {error}") from error


def _entries(nodes: Any, parent: str) -> Iterator[Entry]:
    if not isinstance(nodes, dict) or not (nodes or parent):
        raise ValueError(f"{parent[:-1] or 'it'} holds no branches or signals by name.")
    for name, node in nodes.items():
        if not isinstance(node, dict) or "type" not in node:
            raise ValueError(f"`{parent}{name}` has no `type`.")
        summary, comment, deprecation = (" ".join(str(node.get(key) or "").split()) for key in _PROSE)
        facts = {_RENAMED.get(key, key): node[key] for key in sorted(node) if key not in (*_PROSE, "children", "uuid")}
        is_branch = node.get("children") or str(node["type"]).strip().lower() in ("branch", "struct")
        kind: Kind = "branch" if is_branch and "datatype" not in node else "signal"
        yield Entry(parent + name, kind, Documentation(summary, comment, deprecated=deprecation), facts=facts)
        yield from _entries(node.get("children") or {}, f"{parent}{name}.")
