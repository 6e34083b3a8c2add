"""What a forked child does: put the edits in place, run the probes, and report each."""

from __future__ import annotations

import sys
import time
import traceback
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import determinism, snippets, swap
from .recorder import Recorder, message_of
from .shared_state import SharedState
from .snapshot import scrub
from .suites import Suite
from .tracer import Tracer

# Calls watched in one probe, and containers followed from each argument. A batch of tests must stay quick.
_BATCH_LIMITS = (3, 40)
_SINGLE_LIMITS = (20, 500)


class Stage(NamedTuple):
    """What the server has made ready before the fork."""

    root: str
    suite: Suite
    modules: list[types.ModuleType]
    shared: SharedState


def run_probes(
    stage: Stage,
    edits: list[dict[str, Any]],
    survey: dict[str, int],
    trace: list[str],
    probes: list[dict[str, str]],
) -> Iterator[dict[str, Any]]:
    recorder = Recorder(stage.root, all(edit["arguments"] for edit in edits))
    try:
        swap.install_survey(survey)
        swap.install_edits(stage.root, edits)
    except (SyntaxError, NameError) as error:
        for _ in probes:
            yield {"seen": {"outcome": "cannot be loaded", "message": message_of(error)}}
        return
    determinism.clear_new_arrays()
    tracer = Tracer(stage.root, trace)
    is_watched = any(edit["watch"] for edit in edits) or len(probes) == 1  # a batch must stay quick
    for probe, following in zip(probes, [*probes[1:], {"name": ""}]):
        known_modules = len(sys.modules)
        determinism.seed_randomness(probe["name"])
        seen: dict[str, Any] = {}
        started = time.perf_counter()
        recorder.start(*(_SINGLE_LIMITS if len(probes) == 1 else _BATCH_LIMITS))
        if probe["code"]:
            determinism.freeze_clock(stage.modules)
            ending = snippets.run_snippet(probe["code"], seen)
        elif probe["name"] in stage.suite.tests:
            with tracer:
                ending = stage.suite.run(probe["name"], following["name"])
        else:
            obstacle = stage.suite.obstacle(probe["name"])
            outcome = "cannot be collected" if obstacle else "is not among the project's tests"
            yield {"seen": {"outcome": outcome, "message": obstacle}}
            continue
        seen["outcome"] = f"fails with {type(ending.error).__name__}" if ending.error else "passes"
        if ending.error:
            seen["message"] = message_of(ending.error)
        if is_watched:
            seen.update({f"call {number}": call for number, call in enumerate(recorder.calls, 1)})
            seen.update(stdout=repr(scrub(ending.stdout)), stderr=repr(scrub(ending.stderr)))
            seen["shared"] = stage.shared.changes()
        yield {
            "seen": seen,
            "hits": sorted(recorder.hits),
            "frames": _frames(ending.error, stage.root),
            "seconds": time.perf_counter() - started,
            "calls": tracer.take(),
            "altered_copy": recorder.altered_copy,
            "imported": list(sys.modules)[known_modules:],
            "imported_late": list(swap.imported_late),
        }


def _frames(error: BaseException | None, root: str) -> list[tuple[str, int, int]]:
    """The project's part of the traceback, outermost first: path, first line of the function, line."""
    return [
        (frame.f_code.co_filename.removeprefix(root), frame.f_code.co_firstlineno, line)
        for frame, line in traceback.walk_tb(error.__traceback__ if error else None)
        if frame.f_code.co_filename.startswith((root, snippets.FILENAME))
    ][-30:]
