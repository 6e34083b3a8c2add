import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from stocked import CAR, CASES, GUIDE, LEDGER, PARCELS, entry, stock

from tacitly import Project, TacitlyError
from tacitly.api.retrieval import Retriever
from tacitly.library.retrieval.finder import Finder
from tacitly.library.retrieval.found import case_text
from tacitly.library.retrieval.glossary import spelled_out
from tacitly.library.retrieval.positions import SIDES, position_in_request
from tacitly.library.retrieval.query import Query
from tacitly.library.retrieval.search import Scope
from tacitly.library.store import LibraryStore


def ids(repository, text, **options):
    return [entry.id for entry in Retriever(repository).retrieve(text, **options).entries]


def test_each_kind_of_request_finds_its_kind_of_entry_in_one_library(library, either_way):
    expected = {
        "what is the price of sending a parcel to Spain?": "parcels.quote_postage",
        "do gifts need a customs declaration?": "guide.customs",
        "is the door behind the driver open?": "Car.Door.Row2.DriverSide.IsOpen",
        "is the front passenger's door open?": "Car.Door.Row1.PassengerSide.IsOpen",
        "tyre pressure at the back left wheel": "Car.Wheels.TirePrs_RL",
        "how hot is the oil right now?": "Car.Motor.Oeltemperatur",
        "is a trailer connected?": "Car.Body.TrlrCnnct",
        "Depot.load": "parcels.Depot.load",
        "zq": "parcels.zq",
    }
    retriever = Retriever(library)
    assert {text: retriever.retrieve(text).entries[0].id for text in expected} == expected


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [(GUIDE, "collection on holidays", "guide.holidays"), (LEDGER[:1], "invoice", "ledger.post_invoice"), (CAR[:1], "door", CAR[0].id)],
)  # fmt: skip
def test_one_small_source_is_enough(make_repository, either_way, entries, text, expected):
    assert ids(stock(make_repository({}), only=entries), text)[0] == expected


def test_an_unrelated_request_finds_nothing(library, either_way):
    assert Retriever(library).retrieve("bake a chocolate cake").text == ""


def test_a_case_is_told_with_its_set_up_and_what_it_asks():
    case = replace(
        CASES[1], task="Here is some background on it. " * 40 + "\nHow do I track it?", setup="import parcels"
    )
    assert case_text(case) == "How do I track it?\n```python\nimport parcels\nparcels.track(number)\n```"


def test_cases_alone_are_found(make_repository, either_way):
    found = Retriever(stock(make_repository({}), CASES)).retrieve("Where is my shipment on its way?")
    assert ([case.id for case in found.cases], found.entries) == (["where"], [])


def test_a_near_case_votes_for_what_no_description_suggests(library, either_way):
    task = "Bill each customer for the yearly subscription fee"
    finder = Retriever(library).finder()
    found, blind = finder.find(task, 3, 1), finder.find(task, 3, 1, Scope(hidden={"bill"}))
    assert "parcels.zq" in [entry.id for entry in found.entries]
    assert [case.id for case in found.cases] == ["bill"]
    assert "parcels.zq" not in [entry.id for entry in blind.entries]
    assert CASES[0] not in blind.cases


def test_what_the_task_already_calls_is_told_apart(library):
    found = Retriever(library).retrieve("I need the address label for this shipment.\n\nstatus = parcels.track(7)")
    assert (found.entries[0].id, [entry.id for entry in found.given]) == ("parcels.print_label", ["parcels.track"])
    assert "parcels.track" not in [entry.id for entry in found.entries]


def test_the_text_gives_parameters_deprecation_namesakes_and_units(library):
    retriever = Retriever(library)
    text = retriever.retrieve("price of sending a parcel, and put the parcel on it").text
    assert "parcels.quote_postage(grams, country): Work out" in text
    assert "grams: Never kilograms." in text
    assert "deprecated: Use quote_postage." in text
    assert "Also: parcels." in text
    assert "TirePrs_FL [kPa]" in retriever.retrieve("front left tyre").text


def test_use_in_the_repository_breaks_a_tie(make_repository):
    retriever = Retriever(stock(make_repository({}), a=[entry("a.one", "Sum rows."), entry("a.two", "Sum rows.")]))
    for used in ("a.one", "a.two"):
        assert Finder(retriever._index, {used: 2}).find("sum the rows", 1, 0).entries[0].id == used


def test_a_kept_retriever_follows_the_library_from_any_thread(library, either_way):
    retriever = Project(library.root).retriever
    assert retriever.retrieve("pay a customer back").entries[0].id == "ledger.refund"
    LibraryStore(library).remove("ledger")
    stock(library, bank=[replace(LEDGER[1], id="bank.refund")])
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(retriever.retrieve, ["pay a customer back"] * 6))
    assert {found.entries[0].id for found in results} == {"bank.refund"}


def test_the_papers_recipe_gives_the_nearest_cases_entries_first(library, embedder):
    found = Retriever(library).retrieve("Charge a client the monthly fee", recipe="paper")
    assert [entry.id for entry in found.entries[:2]] == ["ledger.post_invoice", "parcels.zq"]


def test_the_papers_recipe_needs_embeddings(library):
    with pytest.raises(TacitlyError, match="needs embeddings"):
        ids(library, "anything", recipe="paper")


def test_any_text_can_be_searched(library):
    retriever = Retriever(library)
    pieces = st.sampled_from(
        ["import ", "from a import ", "(", "'", "\n", "# ", "```", "row ", "²", "left", "\0", "\udc80", "."]
    )

    @settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(pieces | st.text(max_size=5), min_size=1).map("".join).filter(str.strip))
    def check(text):
        found = [entry.id for entry in retriever.retrieve(text, top=3).entries]
        assert len(set(found)) == len(found) <= 3

    check()


def test_a_task_is_split_into_prose_and_code():
    query = Query.read("My table has gaps. How do I fill them?\n0  1.5  NaN\n```python\nimport pandas as pd\nt = pd.read_csv(f)  # the raw monthly data\n```")  # fmt: skip
    assert query.prose == "My table has gaps. How do I fill them? the raw monthly data"
    assert (query.question, query.calls, query.imports) == ("How do I fill them?", {"read_csv"}, {"pd": "pandas"})


@pytest.mark.parametrize(
    ("request_", "row", "side"),
    [
        ("the left rear port", 2, "left"),
        ("third-row centre seat", 3, "middle"),
        ("the seat behind the front passenger", 2, "passenger"),
        ("the driver's left bolster", 1, "driver"),
        ("how much fuel is left in the tank right now?", 0, None),
        ("tilt the seat toward the front", 0, None),
        ("the back wiper", 2, None),
        ("support for the lower back", 0, None),
        ("the left bolster of the front centre seat", 1, "middle"),
        ("the left edge of the front passenger's cushion", 1, "passenger"),
        ("the rear left passenger", 2, "left"),
        ("whoever is riding shotgun", 1, "passenger"),
        ("warm my seat", 1, "driver"),
        ("open my window, rear left", 2, "left"),
        ("the seat behind me", 2, "driver"),
        ("open the tailgate", 2, None),
        ("is it left-hand drive?", 0, None),
    ],
)
def test_position_words(request_, row, side):
    assert position_in_request(request_)[0][:2] == (row, SIDES.index(side) + 1 if side else 0)


def test_german_compounds_are_spelled_out_and_english_words_are_not():
    names = "Oeltemperatur Passenger Gradient Engine"
    assert spelled_out(names) == ["oil temperature", "passenger", "gradient", "engine"]


def test_the_command(library, cli, tmp_path):
    assert cli(library, "retrieve", "address label", "--top", "1", "--json").data["entries"][0]["id"] == PARCELS[3].id
    nothing = cli(library, "retrieve", "xyzzy", code=1)
    assert nothing.stdout == "" and "Nothing fits" in nothing.stderr
    batch = tmp_path / "tasks.jsonl"
    batch.write_bytes(b'\xef\xbb\xbf{"task": "address label"}\r\n\r\n{"task": "where is a shipment", "id": 2}\r\n')
    results = [json.loads(line) for line in cli(library, "retrieve", "--batch", batch).stdout.splitlines()]
    assert [result["entries"][0]["id"] for result in results] == ["parcels.print_label", "parcels.track"]
    assert results[1]["cases"][0]["code"] == "parcels.track(number)"
    refused = cli(library, "retrieve", "--batch", "-", stdin='{"task": "a"}\n{"prompt": "b"}', code=2)
    assert ("Line 2" in refused.stderr, refused.stdout) == (True, "")
    assert "--top" in cli(library, "retrieve", "label", "--top", "0", code=2).stderr


def test_with_no_library_nothing_is_created(make_repository, cli):
    repository = make_repository({})
    assert "library add" in cli(repository, "retrieve", "anything", code=1).stderr
    assert not (repository.root / ".tacitly").exists()
