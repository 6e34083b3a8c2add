import json
import random
import re
import subprocess
import sys

import pytest
from loopback import Answer, Loopback, Reply

from tacitly import Options, TacitlyError
from tacitly.api.retrieval import Retriever
from tacitly.library.cases.case import Case
from tacitly.library.retrieval.refinement import Conversation
from tacitly.models.answers import Refinement
from tacitly.models.local import chat_for
from tacitly.training.examples import Example, examples_from, families
from tacitly.training.recipe import GrpoRecipe, SftRecipe
from tacitly.training.rollouts import Rollout
from tacitly.training.traces import derived, read_traces
from tacitly.training.training import Training


def traces_of(library, path, **choices):
    traced = Training(library, traces=path).traces(**choices)
    return traced, {trace.case: trace for trace in read_traces(path)}


def test_a_derived_trace_searches_for_what_the_case_uses_and_keeps_it(library, tmp_path):
    traced, traces = traces_of(library, tmp_path / "traces", held_out=0)
    assert (traced.train, traced.held_out, traced.dropped) == (8, 0, 0)
    search, choice = traces["price_again"].turns
    assert [(call.tool, call.query) for call in search.answer.calls] == [("search_kg", "zq Internal rounding.")]
    assert ("parcels.zq" in search.prompt, "parcels.zq: Internal rounding" in choice.prompt) == (False, True)
    assert (choice.answer.entries, choice.answer.calls) == (["parcels.quote_postage", "parcels.zq"], [])
    [only] = traces["board"].turns
    assert only.answer.entries == ["parcels.Van.load"]


def test_a_trace_searches_for_a_case_where_none_shown_helps(finder):
    example = Example(task="Render an address label", needed=["refund"], packages=["ledger"])
    start = Rollout(example, finder, Conversation(finder, example.task, top=1, candidates=1))
    search, choice = derived(start, [finder.entry("ledger.refund")]).turns
    assert [call.tool for call in search.answer.calls] == ["search_kg", "search_case"]
    assert f"Case {choice.answer.case}: Pay a customer back" in choice.prompt


@pytest.mark.parametrize("seed", range(4))
def test_no_trace_sees_its_own_case_a_relative_or_from_training_a_held_out_one(library, tmp_path, seed):
    _, traces = traces_of(library, tmp_path / "traces", held_out=0.4, seed=seed)
    held_out = {id for id, trace in traces.items() if trace.split == "held-out"}
    assert (len(held_out), traces["price"].split) == (3, traces["price_again"].split)
    assert traces["price"].hidden == ["price", "price_again"]
    for trace in traces.values():
        for id in {*trace.hidden, *(held_out if trace.split == "train" else ())}:
            assert f"({id})" not in trace.turns[-1].prompt


def test_families_join_reworded_tasks_but_not_shared_boilerplate():
    chance = random.Random(0)
    topics = [[f"w{chance.randrange(10**6)}" for _ in range(40)] for _ in range(20)]
    frame = " Put the solution in the variable result, and use only the packages that are imported above." * 3
    cases = []
    for number, topic in enumerate(topics):
        for variant in range(3):
            words = [*topic[:30], *(f"v{chance.randrange(10**6)}" for _ in range(10))]
            cases.append(Case(f"{number}-{variant}", " ".join(words) + frame, f"f({number}, {variant})"))
    cases.append(Case("0-code", "Quite another wording", "f(0,1)"))
    chance.shuffle(cases)
    assert [len({case.id.partition("-")[0] for case in family}) for family in families(cases)] == [1] * 20


def test_what_the_task_calls_or_most_cases_use_is_not_needed(finder):
    cases = [
        Case(str(n), f"t{n}", f"f({n})", entries=("parcels.zq", "parcels.track")[: 1 + (n < 3)]) for n in range(40)
    ]
    cases.append(
        Case("given", "Finish this code of mine for me\nx = ledger.refund(1)", "g()", entries=("ledger.refund",))
    )
    assert [example.needed for example in examples_from(cases, finder, 500, 0, 0)] == [["track"]] * 3
    assert len(examples_from(cases, finder, 2, 0, 0)) == 2


def test_a_teachers_trace_counts_only_where_it_keeps_something_really_used(library, tmp_path):
    def teacher(request):
        if "Render an address label for" in request.prompt.partition("## Library")[0]:
            return Reply("no idea")
        if "Your notes" not in request.prompt:
            return Answer({"reasoning": "Look.", "calls": [{"tool": "search_kg", "query": "pay back"}]})
        return Answer({"entries": ["ledger.refund"]})

    with Loopback(teacher) as server:
        options = Options(model="openai:any", base_url=server.openai_url)
        traced, traces = traces_of(library, tmp_path / "traces", options=options)
    assert (set(traces), traced.dropped, traced.calls["search_kg"]) == ({"lost", "sorry"}, 6, 2)
    assert "search_kg('pay back'):\n- ledger.refund" in traces["lost"].turns[1].prompt


def test_a_served_model_is_sent_the_chat_that_it_was_trained_on(library, finder):
    example = Example(task="Put a parcel on board the vehicle", needed=["load"], packages=["parcels"])
    trace = derived(Rollout(example, finder, Conversation(finder, example.task)), [finder.entry("parcels.Van.load")])
    with Loopback(lambda request: Answer({})) as server:
        Retriever(library).retrieve(trace.task, options=Options(model="openai:any", base_url=server.openai_url))
    served, trained = server.requests[0].body["messages"], chat_for(trace.turns[0].prompt, Refinement)
    assert served[1:] == trained[1:]
    # The keys of the schema may come in another order.
    assert sorted(re.findall(r"\w+", str(served[0]))) == sorted(re.findall(r"\w+", str(trained[0])))


def test_traces_as_an_editor_saves_them_and_broken_ones(library, tmp_path):
    _, traces = traces_of(library, path := tmp_path / "traces")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read_traces(path) == list(traces.values())
    path.write_text(json.dumps(traces["bill"].model_dump() | {"turns": []}))
    with pytest.raises(TacitlyError, match=r"Line 1 of .* is no trace: turns"):
        read_traces(path)


def test_the_command_and_its_refusals(cli, library, make_repository):
    assert cli(library, "train", "traces", "--json").data["turns"] > 8
    for refused, cause in [
        (lambda: Training(make_repository({}, name="bare")).traces(), "library is empty"),
        (lambda: Training(library).traces(held_out=1), "--held-out"),
        (lambda: GrpoRecipe(generations=1), "--generations"),
        (lambda: GrpoRecipe(micro_batch=5), "--micro-batch"),
        (lambda: SftRecipe(learning_rate=float("nan")), "--learning-rate"),
    ]:
        with pytest.raises(TacitlyError, match=cause):
            refused()


@pytest.mark.parametrize("arguments", [["train", "sft"], ["retrieve", "a label", "--model", "local:any"]])
def test_without_the_extra_it_says_what_to_install(library, arguments):
    script = "import sys; sys.modules['peft'] = None; from tacitly.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "-C", library.root, *arguments], capture_output=True, text=True
    )
    assert (done.returncode, "pip install '.[train]'" in done.stderr) == (2, True)
