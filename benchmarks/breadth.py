"""Times every command, the hook, MCP and the Python API on three sizes of repository, and prints a Markdown table."""

import argparse
import re
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from jobs import COLD, JOBS, SLOW, Job, peer_jobs, stock
from subject import Subject
from trees import SIZES, prepared

SAMPLING_SECONDS = 0.1


def seconds(step: Callable[[], object]) -> tuple[float, float]:
    """By the wall clock, and of processor time here and in the child processes that ended."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    step()
    return tuple(end - start for start, end in zip(before, clocks(), strict=True))


def megabytes(step: Callable[[], object]) -> tuple[float]:
    """The peak of the child processes' resident sizes, added up."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(step)
        while wait([running], SAMPLING_SECONDS).not_done:
            with suppress(psutil.Error):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
        running.result()
    return (peak / 1e6,)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def cell(figures: list[float] | None, options: argparse.Namespace) -> str:
    if not figures:
        return "failed"
    if options.memory:
        return f"{figures[0]:,.0f} MB"
    return duration(figures[0]) + f" ({duration(figures[1])})" * options.cpu


def growth(before: list[float] | None, after: list[float] | None, options: argparse.Namespace) -> str:
    ratios = [large / small for small, large in zip(before or (), after or (), strict=False) if small]
    return f"{ratios[0]:.1f}" + f" ({ratios[-1]:.1f})" * options.cpu if ratios else ""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the repositories are kept; those that are missing are made")
    parser.add_argument("--source", type=Path, help="the large project to make them from")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--rows", default="", metavar="PATTERN", help="only those whose names it matches")
    parser.add_argument("--seconds", type=float, default=1.0, help="after which a row is not run again")
    parser.add_argument("--slow", action="store_true", help="run the slowest rows at the largest size too")
    parser.add_argument("--codegraph", metavar="EXE", help="add rows for this peer")
    parser.add_argument("--code-review-graph", metavar="EXE", help="add a row for this peer")
    measures = parser.add_mutually_exclusive_group()
    measures.add_argument("--cpu", action="store_true", help="add processor time, in brackets")
    measures.add_argument("--memory", action="store_true", help="give a command's peak memory instead")
    return parser.parse_args()


def measure(size: str, jobs: dict[str, Job], options: argparse.Namespace) -> dict[str, list[float] | None]:
    """For each row the medians, or None where it failed."""
    subject = Subject(prepared(options.folder.resolve(), size, options.source), options.seconds)
    figures = {}

    def run(name: str) -> None:
        try:
            runs = list(map(megabytes if options.memory else seconds, jobs[name](subject)))
            figures[name] = [median(column) for column in zip(*runs, strict=True)]
        except RuntimeError as failure:
            figures[name] = None
            print(failure, file=sys.stderr)
            subject.reset()
        finally:
            subject.close()
        print(f"{size}: {name}: {cell(figures[name], options)}", file=sys.stderr)

    if COLD in jobs:  # first, so that an outdated graph is not built twice
        subject.reset(refreshes=False)
        run(COLD)
    subject.reset()
    stock(subject)
    print(f"{size}: {len(subject.samples)} functions to take turns", file=sys.stderr)
    for name in jobs:
        is_slow = name in SLOW or name not in JOBS  # a peer takes minutes to index the largest
        if name != COLD and (size != SIZES[-1] or not is_slow or options.slow):
            run(name)
    return figures


def main() -> None:
    options = parse_options()
    jobs = JOBS | peer_jobs(options.codegraph, options.code_review_graph)
    jobs = {name: job for name, job in jobs.items() if re.search(options.rows, name)}
    sizes = {size: measure(size, jobs, options) for size in options.sizes}
    print(f"| Job | {' | '.join(sizes)} | Growth |\n|---|{'--:|' * (len(sizes) + 1)}")
    for name in jobs:
        row = {size: figures[name] for size, figures in sizes.items() if name in figures}
        cells = [cell(row[size], options) if size in row else "" for size in sizes]
        print(f"| {' | '.join([name, *cells, growth(row.get('1x'), row.get('10x'), options)])} |")
    sys.exit(any(None in figures.values() for figures in sizes.values()))


if __name__ == "__main__":
    main()
