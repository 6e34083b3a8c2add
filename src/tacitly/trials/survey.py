"""Which of the project's tests run which statements, from one pass over the suite."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe, Run
from tacitly.trials.runner import Runner
from tacitly.trials.runtime.swap import LINE_BITS
from tacitly.trials.suite import run_suite

_SLOWEST_TEST_SECONDS = 5.0
_SHARE_FOR_A_BATCH = 0.1


@dataclass
class Survey:
    """Holds only tests that pass. A set of tests is an integer: bit n stands for `tests[n]`."""

    collected: int = 0
    tests: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    lines: dict[str, dict[int, str]] = field(default_factory=dict)
    """Path, line, and the set of tests in hexadecimal."""
    others: dict[str, str] = field(default_factory=dict)
    """The tests that ran and did not pass, each with how it failed; with nothing where it skipped itself."""

    @property
    def unreached(self) -> int:
        return self.collected - len(self.tests) - len(self.others)

    def summary(self) -> str:
        failures = Counter(filter(None, self.others.values()))
        lines = [f"Tests: {len(self.tests)} of {self.collected} ran and passed in the sandbox."]
        for ending, count in failures.most_common(1):
            lines.append(f"{failures.total()} did not pass{f'. {count} of them' * (len(failures) > 1)}: {ending}")
        lines += [f"{self.unreached} were not reached in time, so far."] * (self.unreached > 0)
        return "\n".join(lines)

    def running(self, path: str, line: int) -> int:
        return int(self.lines.get(path, {}).get(line, "0"), 16)

    def sets_in(self, path: str, first: int, last: int) -> list[int]:
        """For each statement in these lines that ran, the tests that ran it."""
        return [tests for line in range(first, last + 1) if (tests := self.running(path, line))]

    def choose(self, among: int, goals: list[int], count: int, fill: bool = True) -> list[int]:
        """Up to `count` tests: those that meet the most `goals`, then, to `fill`, others spread over the files."""
        candidates = sorted(members(among), key=self.seconds.__getitem__)
        unmet = {goal & among for goal in goals} - {0}
        chosen: list[int] = []
        while unmet and len(chosen) < count:
            rarest = min(unmet, key=lambda goal: (goal.bit_count(), goal))
            able = [test for test in candidates if rarest >> test & 1][:50]
            chosen.append(max(able, key=lambda test: sum(goal >> test & 1 for goal in unmet)))
            unmet = {goal for goal in unmet if not goal >> chosen[-1] & 1}
        if not fill:
            return chosen
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for test in candidates:
            name = self.tests[test]
            if test not in chosen:
                groups[name.partition("::")[0]].setdefault(name.partition("[")[0], test)
        spread = [
            test for row in zip_longest(*(g.values() for g in groups.values())) for test in row if test is not None
        ]
        return list(dict.fromkeys([*chosen, *spread, *candidates]))[:count]


def members(tests: int) -> Iterator[int]:
    return (index for index, bit in enumerate(reversed(bin(tests))) if bit == "1")


async def extend_survey(survey: Survey, lab: Lab, seconds: float) -> None:
    """By as many of the tests that it has not reached as run in `seconds`."""
    sources = lab.environment.sources
    timeout = min(lab.probe_seconds, _SLOWEST_TEST_SECONDS)
    passed: dict[str, Run] = {}

    async def run_batch(runner: Runner, batch: list[Probe]) -> int:
        runs = await runner.run(batch, survey=sources, timeout=timeout, seconds=seconds * _SHARE_FOR_A_BATCH)
        for probe, run in zip(batch, runs, strict=False):
            if run.passed:
                passed[probe.name] = run
            else:
                ending = f"takes over {timeout:g} s" if run.ending == "hangs" else run.ending
                survey.others[probe.name] = "" if run.is_skipped else ending.encode(errors="backslashreplace").decode()
        return len(runs)

    survey.collected = await run_suite(lab, run_batch, seconds, {*survey.tests, *survey.others})
    sets: dict[int, int] = defaultdict(int)
    for index, test in enumerate(sorted(passed), len(survey.tests)):
        survey.tests.append(test)
        survey.seconds.append(round(passed[test].seconds, 4))
        for hit in passed[test].hits:
            sets[hit] |= 1 << index
    for hit, tests in sets.items():
        number, line = divmod(hit, 1 << LINE_BITS)
        path = sources[number]
        survey.lines.setdefault(path, {})[line] = f"{tests | survey.running(path, line):x}"
