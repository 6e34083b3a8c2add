"""Finds the JSON in what a model or an agent wrote."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
_FENCED = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')


def unfenced(text: str) -> str:
    """For a writer that is held to JSON alone."""
    return _FENCED.sub(r"\1", text)


def without_prose(text: str) -> str:
    """The longest object. Where that lies inside a broken one, the broken one, so that its parser names the fault."""
    if (start := _OBJECT_START.search(text)) and _is_one_object(rest := text[start.start() :]):
        try:
            _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            return rest
    return max(map(json.dumps, json_objects(text)), key=len, default=text)


def _is_one_object(text: str) -> bool:
    """Whether no brace comes after the first has closed."""
    depths = list(accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", text)))
    return 0 not in depths[:-1]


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
