"""Every file in .tacitly/local, damaged in several ways. TACITLY_TEST_DAMAGE=N tries N seeds, file by file."""

import gc
import os
import random
import shutil
import sqlite3
from contextlib import closing, suppress

import learned
import pytest
from forked import hook, tacitly

from tacitly.models.embeddings import Embedder
from tacitly.project.errors import TacitlyError
from tacitly.project.mending import with_mending

PAGE = 4096
IRREPLACEABLE = {"questions.db": ("work", "list"), "tasks.db": ("lessons",), "cases.db": ("cases", "list")}
SEEDS = int(os.environ.get("TACITLY_TEST_DAMAGE", 0))
FILES = {
    "van.csv": "name,description\nSpeed,How fast the van goes\n",
    "cases.jsonl": '{"task": "Add up the speed", "code": "assert 1 + 1 == 2"}',
    ".tacitly/config.toml": "threshold = 0.5",
}


def replaced(content, start, new):
    return content[:start] + new + content[start + len(new) :]


def page_in(content, chance):
    return PAGE * chance.randrange(1, max(len(content) // PAGE, 2))


DAMAGES = {
    "garbage": lambda content, chance: chance.randbytes(len(content) or 9),
    "truncated": lambda content, chance: content[: chance.randrange(len(content) or 1)],
    "empty": lambda content, chance: b"",
    "one page": lambda content, chance: replaced(content, page_in(content, chance), chance.randbytes(PAGE)),
    "a page of zeros": lambda content, chance: replaced(content, page_in(content, chance), bytes(PAGE)),
    "all but the first page": lambda content, chance: content[:PAGE] + chance.randbytes(len(content[PAGE:])),
}


@pytest.fixture
def repository(make_repository):
    learned.teach(repository := make_repository(learned.FILES | FILES))
    gc.collect()  # closes this process's connections
    for command in (["library", "add", "van.csv"], ["cases", "add", "cases.jsonl"], ["work", "list"]):
        tacitly(repository, *command)
    tacitly(repository, "install", "claude", "--check")
    return repository


def answers(repository, conversation):
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": learned.CART}}
    commands = [["brief", "fix the total of a cart"], ["graph", "--json"], ["retrieve", "speed"], ["work", "list"]]
    return [hook(repository, conversation, **read), *(tacitly(repository, *words).stdout for words in commands)]


def settled_files(repository):
    """With their logs written back, so that the damage is to what is read."""
    for file in repository.local_folder.glob("*.db"):
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(file)) as database:  # it may not have been read
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return sorted(repository.local_folder.iterdir())


def test_what_is_derived_is_built_again(repository):
    expected, chance = answers(repository, "first"), random.Random(0)
    assert "resets `_sum`" in expected[0] and "van.Speed" in expected[3]
    for name, damage in list(DAMAGES.items()) * (SEEDS or 1):
        files = [file for file in settled_files(repository) if file.name not in IRREPLACEABLE]
        together = [file for file in files if file.name != "library.json"]  # it and library.db stand in for each other
        for chosen in [[file] for file in files if file.suffix == ".db"] * bool(SEEDS) + [together]:
            if SEEDS:
                shutil.copytree(repository.local_folder, spare := repository.root.with_name(str(chance.random())))
            for file in chosen:
                file.write_bytes(damage(file.read_bytes(), chance))
            assert answers(repository, str(chance.random())) == expected, (name, chosen)
            if SEEDS:
                shutil.rmtree(repository.local_folder)
                spare.rename(repository.local_folder)
    (repository.local_folder / "library.json").write_bytes(b"\xff")
    assert answers(repository, "last") == expected
    assert "local" not in learned.git(repository, "status", "--porcelain", "--untracked-files=all")


def test_damage_inside_a_value_is_mended_too(repository):
    expected = tacitly(repository, "retrieve", "speed").stdout
    with closing(sqlite3.connect(repository.local_folder / "search.db")) as database, database:
        database.execute("UPDATE parts SET content = substr(content, 1, 100)")
    assert tacitly(repository, "retrieve", "speed").stdout == expected


def test_a_cut_off_part_of_the_graph_is_not_taken_for_an_interruption(repository):
    with closing(sqlite3.connect(repository.local_folder / "graph.db")) as database, database:
        database.execute("UPDATE programs SET units = substr(units, 1, length(units) / 2)")
    (repository.root / "shop/new.py").write_text("from shop.cart import Cart\ndef new(): Cart().total()\n")
    assert "shop/new.py::new" in tacitly(repository, "graph", "--json").stdout


def test_what_cannot_be_rebuilt_is_left_alone_with_advice(repository):
    answers(repository, "first")
    settled_files(repository)
    for name, command in IRREPLACEABLE.items():
        file = repository.local_folder / name
        sound = file.read_bytes()
        for damage in ("garbage", "all but the first page"):
            file.write_bytes(damaged := DAMAGES[damage](sound, random.Random(0)))
            error = tacitly(repository, *command, code=2).stderr
            assert f"{name} is damaged" in error and f"`mv {file} " in error
            assert file.read_bytes() == damaged
        file.rename(f"{file}.damaged")
        tacitly(repository, *command)


def test_a_damaged_cache_of_vectors_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr("tacitly.models.embeddings.user_cache_path", lambda name: tmp_path)
    assert Embedder("any").missing(["text"]) == ["text"]
    [file] = tmp_path.rglob("vectors.db")
    for damage in ("garbage", "all but the first page"):
        file.write_bytes(DAMAGES[damage](file.read_bytes(), random.Random(0)))
        assert with_mending(lambda: Embedder("any").missing(["text"])) == ["text"]


def test_a_damaged_embedding_model_is_fetched_again_unless_it_is_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr("tacitly.models.embeddings.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: 1 / 0)
    for embedder, said, stays in [(Embedder("any"), "downloaded", False), (Embedder(str(tmp_path)), "loaded", True)]:
        (embedder._folder / "onnx").mkdir(parents=True)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            (embedder._folder / name).write_text("garbage")
        with pytest.raises(TacitlyError, match=f"cannot be {said}"):
            embedder.embed(["text"])
        assert embedder.is_here == stays
