"""A pool of runners, started as they are needed."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from tacitly.project.scratch import temporary_folder
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment
from tacitly.trials.runner import Runner

_MAX_RUNNERS = 8


def pool_size(cluster: str | None) -> int:
    if not cluster:
        return min(os.cpu_count() or 1, _MAX_RUNNERS)
    from tacitly.trials.cluster import cluster_size

    return cluster_size(cluster)


class Lab:
    def __init__(self, environment: Environment, probe_seconds: float = 30.0) -> None:
        self.environment = environment
        self.probe_seconds = probe_seconds
        self.size = pool_size(environment.cluster)
        self._cleanup = ExitStack()
        self._folder = self._cleanup.enter_context(temporary_folder())
        self.original = self._folder / "original"
        """The repository as it was at the start: the user may go on editing theirs."""
        self._runners: list[Runner] = []
        self._idle: asyncio.LifoQueue[Runner] = asyncio.LifoQueue()

    async def __aenter__(self) -> "Lab":
        environment = self.environment
        with self._cleanup as on_failure:
            mirror(environment.repository.root, environment.files, self.original)
            self._cleanup = on_failure.pop_all()
        if address := environment.cluster:
            from tacitly.trials.remote import RemoteRunner, packed

            files = packed(self.original)
            self._runners += [RemoteRunner(address, environment, files) for _ in range(self.size)]
        else:
            self._runners += [Runner(environment, self.original, self._folder / str(n)) for n in range(self.size)]
        for runner in self._runners:
            self._idle.put_nowait(runner)
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._cleanup:
            for runner in self._runners:
                await runner.close()

    @asynccontextmanager
    async def runner(self) -> AsyncIterator[Runner]:
        """The most recently used one that is idle, so that a second starts only when two are needed."""
        runner = await self._idle.get()
        try:
            await runner.start()
            yield runner
        finally:
            self._idle.put_nowait(runner)
