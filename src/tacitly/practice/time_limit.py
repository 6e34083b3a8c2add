"""How long a run may take."""

import asyncio
import time

TIME_IS_UP = "the time is up"


class TimeLimit:
    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def until(self, share: float) -> asyncio.Timeout:
        """Cancels what is still running once that share of the time has gone."""
        return asyncio.timeout(self.seconds and self.seconds * share - self.elapsed)
