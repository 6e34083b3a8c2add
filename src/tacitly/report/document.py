"""Puts the data, the styles and the scripts into one HTML file that can ask for nothing."""

import base64
import hashlib
import html
import json
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from string import Template
from typing import Any

from tacitly.project.errors import TacitlyError

MARK = b'<meta name="generator" content="tacitly report">'
"""Near the start of every report, so that only a report is ever overwritten."""
_SOURCES = Path(__file__).with_name("page")
_SCRIPTS = ("model", "parts", "drawing", "evidence", "confidence", "lesson", "function", "overview", "search", "main")
"""They share one scope."""
_DAGRE = "It bundles dagre and graphlib, Copyright (c) 2012-2014 Chris Pettitt, under the MIT licence."


def document(data: dict[str, Any]) -> str:
    library, notice = _graph_library()
    script, style = "\n".join(_source(f"{name}.js") for name in _SCRIPTS), _source("page.css")
    policy = (
        f"default-src 'none'; script-src {_hash(library)} {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Template(_source("page.html")).substitute(
        mark=MARK.decode(),
        policy=policy,
        name=html.escape(data["name"]),
        style=style,
        # With no `<`, nothing in the data can end its element or start a comment.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        notice=html.escape(notice),
        library=library,
        script=script,
    )


def _graph_library() -> tuple[str, str]:
    """Its script and its licence. Where it cannot be installed, the page lists neighbours without drawing them."""
    try:
        package = distribution("spaday-dagre")
    except PackageNotFoundError:
        return "", ""
    file = Path(str(package.locate_file("spaday_dagre/extension/cdn/index.js")))
    if not file.is_file():
        raise TacitlyError(f"{file} is missing, and the report draws its graphs with it. Reinstall Tacitly.")
    script = file.read_text("utf-8")
    notice = f"Graphs are drawn by spaday-dagre {package.version}, under the licence below. {_DAGRE}"
    # Developer tools would ask for the source map.
    return script.partition("//# sourceMappingURL")[0], f"{notice}\n\n{package.read_text('licenses/LICENSE')}"


def _source(name: str) -> str:
    return (_SOURCES / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
