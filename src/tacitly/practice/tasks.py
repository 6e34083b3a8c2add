"""Makes a practice task from a function: a requirement, and probes that pass the gate."""

from dataclasses import dataclass
from functools import partial

from tacitly.graph import Function
from tacitly.models.answers import TaskDraft
from tacitly.models.asker import Asker
from tacitly.practice.quotations import Quotations
from tacitly.practice.studio import Skipped, Studio
from tacitly.project.digest import digest
from tacitly.trials.baseline import Baseline
from tacitly.trials.probes import Probe
from tacitly.trials.runtime.rewrite import statement_lines

COVERAGE_GATE = 0.8
_MAX_TESTS = 8
_DRAFTS = 3


@dataclass(frozen=True)
class Task:
    function: Function
    module: str
    requirement: str
    probes: list[Probe]


@dataclass(frozen=True)
class Gate:
    """How a set of probes does on the original."""

    probes: list[Probe]
    """Those that pass, run the function and repeat."""
    faults: list[str]
    uncovered: list[int]
    refusal: str
    """Empty where the probes are good enough to judge attempts."""


async def covering_tests(studio: Studio, function: Function, count: int = _MAX_TESTS) -> list[Probe]:
    """Tests that between them run the most of the function, and of those that read what it produces."""
    survey = await studio.survey()
    own = survey.sets_in(function.path, function.line, function.end_line)
    readers = [edge for edge in studio.graph.incoming(function.id) if edge.kind == "data"]
    reads = [survey.running(e.source.partition("::")[0], line) for e in readers for line in e.source_lines]
    among = own[0] if own else 0
    chosen = dict.fromkeys([*survey.choose(among, own, count, fill=False), *survey.choose(among, reads, count)])
    return [Probe(survey.tests[test]) for test in list(chosen)[:count]]


async def make_task(studio: Studio, asker: Asker, function: Function) -> Task:
    module = await studio.module_name(function)

    async def first_gate() -> Gate:
        return await _gate(studio, function, await covering_tests(studio, function))

    gate = await studio.once(function, "tests", Gate, first_gate)
    tests = [probe.name for probe in gate.probes]
    lines = studio.source(function).split("\n")
    faults: list[str] = []
    for _ in range(_DRAFTS):
        draft = await asker.ask(
            TaskDraft,
            function.id,
            studio.workspace(function),
            function=function.id,
            decorators=studio.decorators(function),
            numbered="\n".join(f"{number:3} {line}" for number, line in enumerate(lines, 1)),
            neighbours=studio.surroundings(function),
            module=module,
            tests=tests,
            uncovered=gate.uncovered,
            faults=faults,
        )
        probes = list(dict.fromkeys([*gate.probes, *(snippet(code) for code in draft.probes if code.strip())]))
        gate = await studio.once(function, probes, Gate, partial(_gate, studio, function, probes))
        if not gate.refusal:
            requirement = Quotations(studio.source(function)).blotted(draft.requirement)
            return Task(function, module, requirement, gate.probes)
        faults = [*faults[-4:], *gate.faults, f"So far {gate.refusal}."]
    raise Skipped(gate.refusal)


def snippet(code: str) -> Probe:
    return Probe(f"snippet-{digest(code)[:6]}", code)


async def _gate(studio: Studio, function: Function, probes: list[Probe]) -> Gate:
    statements = statement_lines(studio.definition(function))
    faults: list[str] = []
    while True:
        baseline = await Baseline.record(studio.lab, function.path, function.line, probes)
        bad = {probe: fault for index, probe in enumerate(baseline.probes) if (fault := baseline.fault(index))}
        if not bad:
            break
        faults += [f"```python\n{p.code}\n```\nThis probe was dropped: {fault}." for p, fault in bad.items() if p.code]
        probes = [probe for probe in probes if probe not in bad]
    uncovered = statements - {hit - function.line + 1 for run in baseline.runs for hit in run.hits}
    coverage = 1 - len(uncovered) / max(len(statements), 1)
    if not probes or coverage <= COVERAGE_GATE:
        refusal = f"the probes run {coverage:.0%} of its lines, and over {COVERAGE_GATE:.0%} is needed"
    elif await baseline.trial(studio.source(function)):
        refusal = "the probes find the original different from itself"
    elif not await baseline.trial("def empty(): pass"):
        refusal = "the probes cannot tell it from an empty body"
    else:
        refusal = ""
    return Gate(baseline.probes, faults, sorted(uncovered), refusal)
