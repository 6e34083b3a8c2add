"""Times a trial against a fresh pytest run of the same tests, and counts false differences on unchanged code.

python benchmarks/trial_speed.py REPOSITORY [--python EXE] [--timed 20] [--checked 150]
"""

import argparse
import asyncio
import random
import statistics
import time

from tacitly.graph import Graph
from tacitly.practice.studio import Studio
from tacitly.practice.tasks import covering_tests
from tacitly.project.journal import Journal
from tacitly.project.repository import Repository
from tacitly.project.settings import Settings
from tacitly.trials.baseline import Baseline
from tacitly.trials.copies import mirror
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter
from tacitly.trials.lab import Lab

REPEATS = 3


async def median_seconds(job) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        await job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


async def time_pair(lab: Lab, baseline: Baseline, source: str) -> tuple[float, float]:
    """Pytest runs outside the sandbox, with warm bytecode, so that nothing slows it."""
    environment, copy = lab.environment, lab.original.with_name("fresh")
    mirror(lab.original, environment.files, copy)
    variables = environment.sandbox(copy, copy.with_name("fresh-home")).variables
    command = [environment.interpreter.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]

    async def fresh() -> None:
        tests = [probe.name for probe in baseline.probes]
        quiet = {"stdout": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.DEVNULL}
        await (await asyncio.create_subprocess_exec(*command, *tests, cwd=copy, env=variables, **quiet)).wait()

    return await median_seconds(lambda: baseline.trial(source)), await median_seconds(fresh)


async def main(arguments: argparse.Namespace) -> None:
    repository = Repository(arguments.repository)
    async with Lab(Environment(repository, find_interpreter(repository, arguments.python))) as lab:
        studio = Studio(Graph.load(repository), Settings(), lab, Journal(repository), print, 120)
        functions = [f for f in studio.functions if f.statements >= 3 and not f.is_nested]
        random.Random(0).shuffle(functions)
        pairs, checked, different = [], 0, []
        for function in functions:
            if checked == arguments.checked or not (probes := await covering_tests(studio, function)):
                continue
            baseline = await Baseline.record(lab, function.path, function.line, probes)
            checked += 1
            if found := await baseline.trial(studio.source(function)):
                different.append(f"{function.id}: {found[0].differences[0]}")
            if len(pairs) < arguments.timed:
                pairs.append(await time_pair(lab, baseline, studio.source(function)))
    ratios = sorted(fresh / trial for trial, fresh in pairs)
    trial, fresh = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"{len(pairs)} functions: trial {trial * 1000:.0f} ms, fresh pytest {fresh * 1000:.0f} ms (medians)")
    print(f"times faster: median {statistics.median(ratios):.1f}, from {ratios[0]:.1f} to {ratios[-1]:.1f}")
    print(f"at least 5 times faster: {sum(ratio >= 5 for ratio in ratios)} of {len(ratios)}")
    print(f"unchanged code reported as different: {len(different)} of {checked}", *different, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--python")
    parser.add_argument("--timed", type=int, default=20)
    parser.add_argument("--checked", type=int, default=150)
    asyncio.run(main(parser.parse_args()))
