import json

import pytest

from tacitly.models.replies import unfenced, without_prose


@pytest.mark.parametrize(
    "text",
    [
        '{"total": 3, "parts": [{"n": 1}]}',
        'Given {} and {x}:\n```json\n{"total": 3, "parts": [{"n": 1}]}\n```\nSo {y}.',
        'It now returns {"total": total}.\n```json\n{"total": 3, "parts": [{"n": 1}]}\n```',
        'A part is like {"n": 1}. In all: {"total": 3, "parts": [{"n": 1}]}',
    ],
)
def test_the_answer_is_found_among_prose(text):
    assert json.loads(without_prose(text)) == {"total": 3, "parts": [{"n": 1}]}


def test_no_part_of_a_broken_answer_is_taken_for_the_whole():
    broken = '{"total": 3 "parts": [{"total": 1}]}'
    assert without_prose(f"Here: {broken}") == broken


@pytest.mark.parametrize("text", ['{"a": "```"}', '```json\r\n{"a": "```"}\r\n```\r\n', '```{"a": "```"}```'])
def test_only_the_outer_fence_is_dropped(text):
    assert json.loads(unfenced(text)) == {"a": "```"}
