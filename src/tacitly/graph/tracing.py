"""Runs the project's tests in the sandbox, to see which functions really call which."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from tacitly.graph.graph import Graph
from tacitly.graph.model import Function
from tacitly.trials.environment import Environment
from tacitly.trials.lab import Lab
from tacitly.trials.probes import Probe, Run
from tacitly.trials.runner import Runner
from tacitly.trials.runtime.swap import LINE_BITS
from tacitly.trials.runtime.tracer import NOWHERE
from tacitly.trials.suite import run_suite


@dataclass
class Trace:
    """What ran, by function id. Lambdas and comprehensions count as the function around them."""

    collected: int = 0
    passed: int = 0
    """A test that fails still shows real calls, so those are kept too."""
    problems: dict[str, str] = field(default_factory=dict)
    """Test files that could not be collected, and why."""
    calls: set[tuple[str, str]] = field(default_factory=set)
    reached: dict[str, set[str]] = field(default_factory=dict)
    """For each test, the product functions that ran during it."""


async def trace_tests(environment: Environment) -> Trace:
    """Record in the graph what the tests do."""
    functions = Graph.load(environment.repository).functions()
    tracer = _Tracer(functions)
    async with Lab(environment) as lab:
        async with lab.runner() as runner:
            tracer.trace.problems = runner.problems
        tracer.trace.collected = await run_suite(
            lab, lambda runner, tests: tracer.run(runner, tests, lab.probe_seconds)
        )
    # The tests ran on a copy, so they say nothing of a function that was edited meanwhile.
    graph, trace = Graph.load(environment.repository), tracer.trace
    fingerprints = graph.fingerprints()
    edited = {function.id for function in functions if fingerprints.get(function.id) != function.fingerprint}
    trace.calls = {call for call in trace.calls if edited.isdisjoint(call)}
    trace.reached = {test: ran - edited for test, ran in trace.reached.items() if test not in edited}
    graph.record_trace(trace.calls, trace.reached)
    return trace


class _Tracer:
    def __init__(self, functions: list[Function]) -> None:
        self.trace = Trace()
        self._by_path: dict[str, list[Function]] = defaultdict(list)
        for function in functions:
            self._by_path[function.path].append(function)
        self._paths = list(self._by_path)
        self._function_at = cache(self._find_function)

    async def run(self, runner: Runner, tests: list[Probe], timeout: float) -> int:
        runs = await runner.run(tests, trace=self._paths, timeout=timeout)
        for test, run in zip(tests, runs, strict=False):
            self._note(test, run)
        return len(runs)

    def _note(self, test: Probe, run: Run) -> None:
        self.trace.passed += run.passed
        ran: dict[str, Function] = {}
        for start, end in run.calls:
            if callee := self._function_at(end):
                ran[callee.id] = callee
                if (caller := self._function_at(start)) and caller is not callee:
                    self.trace.calls.add((caller.id, callee.id))
        # By what ran and not by the test's file, because a test may be inherited.
        name = test.name.partition("[")[0].rpartition("::")[2]
        for function in ran.values():
            if function.name == name:
                self.trace.reached.setdefault(function.id, set()).update(f.id for f in ran.values() if not f.is_test)

    def _find_function(self, place: int) -> Function | None:
        """The innermost one."""
        if place == NOWHERE:
            return None
        number, line = divmod(place, 1 << LINE_BITS)
        return next(
            (f for f in reversed(self._by_path[self._paths[number]]) if f.first_line <= line <= f.end_line), None
        )
