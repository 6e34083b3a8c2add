"""Starts a job again where it met a damaged index. Quick to import."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_MAX_RETRIES = 8
"""Each try may get as far as one more damaged file."""


def with_mending(job: Callable[[], T], before_retry: Callable[[], None] = lambda: None) -> T:
    for _ in range(_MAX_RETRIES):
        try:
            return job()
        except Exception as error:
            from tacitly.project.damage import mend

            if not mend(error):
                raise
        before_retry()
    return job()
