"""One pass over the project's tests, shared among a lab's runners."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from itertools import zip_longest

from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.runner import Runner

_BATCH = 40


async def run_suite(
    lab: Lab, run_batch: Callable[[Runner, list[Probe]], Awaitable[None]], seconds: float = math.inf
) -> int:
    """Gives the number of tests. A suite too long for `seconds` is sampled: a batch from each file in turn."""
    async with lab.runner() as runner:
        by_file: dict[str, list[Probe]] = defaultdict(list)
        for test in runner.tests:
            by_file[test.partition("::")[0]].append(Probe(test))
    batches = [[tests[i : i + _BATCH] for i in range(0, len(tests), _BATCH)] for tests in by_file.values()]
    pending = (batch for row in zip_longest(*batches) for batch in row if batch)
    deadline = time.monotonic() + seconds

    async def work() -> None:
        for batch in pending:
            async with lab.runner() as runner:
                await run_batch(runner, batch)
            if time.monotonic() > deadline:
                return

    await asyncio.gather(*(work() for _ in range(lab.size)))
    return sum(map(len, by_file.values()))
