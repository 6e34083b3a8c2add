"""Finds the JSON in what a model or an agent wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_FENCED = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


def unfenced(text: str) -> str:
    """For a writer that is held to JSON alone."""
    return _FENCED.sub(r"\1", text)


def without_prose(text: str) -> str:
    """The longest object. A broken one is left as it is, so that its parser names the fault."""
    if start := _OBJECT_START.search(text):
        try:
            _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return text[start.start() :]
    return max(map(json.dumps, json_objects(text)), key=len, default=text)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in a text that may also hold prose, fences or log lines."""
    position = 0
    while (position := text.find("{", position)) >= 0:
        try:
            found, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            # Past the fault, so that part of a cut-off object is not taken for the whole.
            position = getattr(error, "pos", position + 1)
        else:
            yield found
