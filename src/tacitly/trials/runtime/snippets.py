"""Runs a probe that a model wrote."""

from __future__ import annotations

import ast
import contextlib
import inspect
import io
import os
import shutil
import sys
import tempfile
import types
from itertools import islice
from typing import Any

from .recorder import file_state
from .snapshot import snapshot
from .suites import Ending

FILENAME = "<probe>"
_MAX_DRAINED = 1000


def run_snippet(code: str, seen: dict[str, Any]) -> Ending:
    """In an empty folder. Its `result`, or else its last expression, and the files it leaves go into `seen`."""
    folder = os.path.join(tempfile.gettempdir(), "probe")
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
    os.chdir(folder)
    stdout, stderr, error = io.StringIO(), io.StringIO(), None
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            seen["result"] = snapshot(_evaluate(code))
        except BaseException as raised:
            error = raised
    paths = sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    seen["files"] = {"": "files", **{f" {os.path.relpath(p, folder)}": file_state(p) for p in paths[:200]}}
    return Ending(error, stdout.getvalue(), stderr.getvalue())


def _evaluate(code: str) -> Any:
    tree = ast.parse(code, FILENAME)
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        last = tree.body[-1]
        keep = ast.Assign([ast.Name("__last__", ast.Store())], last.value)
        tree.body[-1] = ast.fix_missing_locations(ast.copy_location(keep, last))
    module = sys.modules["__probe__"] = types.ModuleType("__probe__")
    names = vars(module)
    pending = eval(compile(tree, FILENAME, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True), names)

    def value() -> Any:
        return names.get("result", names.get("__last__"))

    async def finish() -> Any:
        if pending:
            await pending
        if inspect.isasyncgen(value()):
            return [item async for item in value()]
        return await value() if inspect.iscoroutine(value()) else value()

    if pending or inspect.isasyncgen(value()) or inspect.iscoroutine(value()):
        import asyncio

        names["result"] = asyncio.run(finish())
    is_lazy = hasattr(type(value()), "__next__") and not isinstance(value(), io.IOBase)
    return list(islice(value(), _MAX_DRAINED)) if is_lazy else value()
