"""One pass over the project's tests, shared among a lab's runners."""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Container
from itertools import zip_longest

from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe
from tacitly.trials.runner import Runner

_BATCH = 40


async def run_suite(
    lab: Lab,
    run_batch: Callable[[Runner, list[Probe]], Awaitable[int]],
    seconds: float = math.inf,
    done: Container[str] = (),
) -> int:
    """Gives the number of tests. A suite too long for `seconds` is sampled: a batch from each file in turn.

    `run_batch` gives how many it ran. The rest go to the back of the queue.
    """
    async with lab.runner() as runner:
        by_file: dict[str, list[Probe]] = defaultdict(list)
        for test in runner.tests:
            if test not in done:
                by_file[test.partition("::")[0]].append(Probe(test))
        collected = len(runner.tests)
    batches = [[tests[i : i + _BATCH] for i in range(0, len(tests), _BATCH)] for tests in by_file.values()]
    pending = deque(batch for row in zip_longest(*batches) for batch in row if batch)
    deadline = time.monotonic() + seconds

    async def work() -> None:
        while pending:
            batch = pending.popleft()
            async with lab.runner() as runner:
                if rest := batch[await run_batch(runner, batch) :]:
                    pending.append(rest)
            if time.monotonic() > deadline:
                return

    await asyncio.gather(*(work() for _ in range(lab.size)))
    return collected
