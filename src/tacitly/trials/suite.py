"""One pass over the project's tests, shared among a lab's runners."""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Container

from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.runner import Runner

_BATCH, _SMALL_BATCH = 40, 4
_SHARE_FOR_A_BATCH = 0.25


async def run_suite(
    lab: Lab,
    run_batch: Callable[[Runner, list[Probe]], Awaitable[float | None]],
    seconds: float = math.inf,
    done: Container[str] = (),
) -> int:
    """Gives the number of tests. A suite too long for `seconds` is sampled: a batch from each file in turn.

    `run_batch` may give the seconds that its tests took.
    """
    async with lab.runner() as runner:
        by_file: dict[str, list[Probe]] = defaultdict(list)
        for test in runner.tests:
            if test not in done:
                by_file[test.partition("::")[0]].append(Probe(test))
        collected = len(runner.tests)
    # A batch cannot be cut short, so each file's first few tests show how long a full one would take.
    pending = deque((tests, _BATCH if seconds == math.inf else _SMALL_BATCH) for tests in by_file.values())
    deadline = time.monotonic() + seconds

    async def work() -> None:
        while pending:
            tests, size = pending.popleft()
            async with lab.runner() as runner:
                spent = await run_batch(runner, tests[:size]) or 0
            if rest := tests[size:]:
                pending.append(
                    (rest, _BATCH if spent / size * _BATCH <= seconds * _SHARE_FOR_A_BATCH else _SMALL_BATCH)
                )
            if time.monotonic() > deadline:
                return

    await asyncio.gather(*(work() for _ in range(lab.size)))
    return collected
