"""What the original function does on its probes, and how an attempt differs from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tacitly.trials.compare import Difference, Where, differences
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Edit, Probe, Run

_SHORTEST_TIMEOUT = 5.0
_SLOWDOWN_ALLOWED = 20
_KEPT_DIFFERENCES = 6


@dataclass(frozen=True)
class Discrepancy:
    probe: Probe
    differences: list[Difference]
    ending: str
    """How the probe ended with the attempt."""

    @property
    def is_only_wording(self) -> bool:
        """No attempt can guess an error message, and it is no rule."""
        return all(difference.aspect == "message" for difference in self.differences)


def timeout_for(seconds: float, limit: float) -> float:
    """For changed code, where the original took `seconds`: a hang should not cost the whole limit."""
    return min(limit, max(_SHORTEST_TIMEOUT, seconds * _SLOWDOWN_ALLOWED))


class Baseline:
    """The original, run twice. Whatever differs between those runs is noise and is never compared."""

    def __init__(self, lab: Lab, watched: Edit, probes: Sequence[Probe], runs: list[Run], again: list[Run]) -> None:
        self._lab = lab
        self._watched = watched
        self.probes = list(probes[: min(len(runs), len(again))])
        self.runs = runs[: len(self.probes)]
        self.noise = [_places(run, repeat) for run, repeat in zip(runs, again, strict=False)]
        self._timeout = timeout_for(max((run.seconds for run in runs), default=0), lab.probe_seconds)

    @classmethod
    async def record(cls, lab: Lab, path: str, line: int, probes: Sequence[Probe]) -> "Baseline":
        watched = Edit(path, line, watch=True, mark=True)
        async with lab.runner() as runner:
            first = await runner.run(probes, [watched], timeout=lab.probe_seconds)
            second = await runner.run(probes, [watched], timeout=lab.probe_seconds)
        return cls(lab, watched, probes, second, first)

    def fault(self, index: int) -> str | None:
        """Why a probe cannot judge attempts, if it cannot."""
        run = self.runs[index]
        if not run.passed:
            return f"it {run.ending}"
        if "call 1" not in run.seen:
            return "it never runs the function"
        # A varying field inside a larger value is only left out; a whole result must repeat.
        whole = [w for w in self.noise[index] if w[-1] in ("outcome", "result", " returns", " raises")]
        if varying := whole or [w for w in self.noise[index] if len(w) == 1 and w[0].startswith("call")]:
            return f"it does not repeat: {''.join(min(varying))} varies"
        return None

    async def trial(self, source: str, *, of: Edit | None = None) -> list[Discrepancy]:
        """Run `source` in place of the watched function, or of another one.

        A difference counts only if it is still there beside a fresh run of the original, and then again.
        """
        edits = [replace(of, source=source), self._watched] if of else [replace(self._watched, source=source)]
        async with self._lab.runner() as runner:
            first = await runner.run(self.probes, edits, timeout=self._timeout)
            suspects = [index for index, run in enumerate(first) if self._differences(index, self.runs[index], run)]
            if not suspects:
                return []
            probes = self.probes[: max(suspects[-1] + 1, 2)]  # a test alone is watched more closely
            original = await runner.run(probes, [self._watched], timeout=self._timeout)
            second = await runner.run(probes, edits, timeout=self._timeout)
            if any(self._differences(index, self.runs[index], run) for index, run in enumerate(original)):
                later = await runner.run(probes, [self._watched], timeout=self._timeout)
                for noise, run, repeat in zip(self.noise, original, later, strict=False):
                    noise |= _places(run, repeat)
        found = []
        for index, (expected, once, twice) in enumerate(zip(original, first, second, strict=False)):
            again = _places(expected, twice)
            lasting = [d for d in self._differences(index, expected, once) if d.where in again]
            if index in suspects and lasting and expected.passed:
                found.append(Discrepancy(probes[index], lasting[:_KEPT_DIFFERENCES], once.ending))
        return found

    def _differences(self, index: int, expected: Run, actual: Run) -> list[Difference]:
        noise = self.noise[index]
        return [
            difference
            for difference in differences(expected.seen, actual.seen)
            if not any(difference.where[:length] in noise for length in range(1, len(difference.where) + 1))
        ]


def _places(first: Run, second: Run) -> set[Where]:
    return {difference.where for difference in differences(first.seen, second.seen)}
