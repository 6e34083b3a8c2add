"""Odd names, links, sizes and depths, and checkouts or pipes that cannot be written."""

import json
import os
import shutil
import subprocess
import sys

import learned
import pytest
from forked import hook, own_mounts, tacitly

from tacitly import Project, TacitlyError

COMMAND = [sys.executable, "-m", "tacitly"]
NESTED = {
    "shop/sum.py": "def long(a):\n    return " + " + ".join(["a"] * 900) + "\n",
    "shop/longer.py": "def longer(a):\n    return " + " + ".join(["a"] * 50_000) + "\n",
    "shop/chain.py": "def chain(a):\n    a.b = 1\n    return a" + ".b()" * 400 + "\n",
    "shop/brackets.py": "def brackets():\n    return " + "[" * 5000 + "]" * 5000 + "\n",
    "shop/blocks.py": "def blocks(a):\n" + "".join(f"{' ' * n}if a:\n" for n in range(1, 98)) + " " * 98 + "a.b = 1\n",
    "shop/choices.py": "def choices(a):\n    if a.b == 0: a.c = 0\n" + "    elif a.b == 1: a.c = 1\n" * 400,
}
NESTED_TEST = """
from unittest.mock import Mock
def test_nested():
    from shop import blocks, chain, choices, sum
    assert sum.long(1) == 900
    blocks.blocks(Mock()), choices.choices(Mock())
"""


def reading(path):
    return {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": path}}


def editing(path):
    return {"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"file_path": path, "content": ""}}


def go_through(repository, odd_files):
    """Every kind of command still learns, tells and checks what the ordinary files hold."""
    learned.commit(repository)
    assert json.loads(tacitly(repository, "learn", "--json").stdout)["lessons"]
    learned.commit(repository)
    tacitly(repository, "install", "claude")
    tacitly(repository, "library", "add", "shop/", "tomli_w")
    assert "shop.keys.fold" in tacitly(repository, "retrieve", "fold").stdout
    assert "Cart" in hook(repository, **reading(learned.CART))
    for path in odd_files:
        with open(repository.root / path, "a") as file:
            file.write("\ndef added(): return 1\n")
        hook(repository, **editing(path))
        tacitly(repository, "brief", path, code=None)
    assert not (repository.local_folder / "hook.log").exists(), (repository.local_folder / "hook.log").read_text()
    learned.edit(repository, learned.CART, "[fold(name)] = price", "[name] = price")
    assert "breaks lesson" in tacitly(repository, "check", code=1).stdout
    for command in (["verify"], ["doctor"], ["graph"], ["index", "--trace"], ["lessons", "export"]):
        assert tacitly(repository, *command, code=None).code in (0, 1), command


def test_odd_names_and_link_loops(make_repository):
    odd = ["shop/caf\u00e9 cr\u00e8me.py", "shop/new\nline.py", "shop/-it's [x].py"]
    odd += [os.fsdecode(b"shop/caf\xe9." + kind) for kind in (b"py", b"md")] * (sys.platform == "linux")
    name = "mes \u00e9t\u00e9s: 100% #1?" + os.fsdecode(b"\xff") * (sys.platform == "linux")
    repository = make_repository(learned.FILES | dict.fromkeys(odd, "def odd(): return 1\n"), name=name)
    for link, target in {"shop/a.py": "b.py", "shop/b.py": "a.py", "shop/up": "..", "loop": "loop"}.items():
        (repository.root / link).symlink_to(target)
    go_through(repository, odd)
    assert "is not UTF-8" in tacitly(repository, "lessons", "show", os.fsdecode(b"\xe9"), code=2).stderr
    for command in (["library", "add"], ["library", "remove"], ["cases", "add"], ["brief"], ["-C"]):
        tacitly(repository, *command, "shop/a.py", *["graph"] * (command == ["-C"]), code=2)


def test_great_size_and_depth(make_repository):
    huge = {"shop/huge.py": b"def f(a): return a + 1\n" * 2_200_000}
    repository = make_repository(learned.FILES | NESTED | huge | {"tests/test_nested.py": NESTED_TEST})
    folder = str(repository.root)
    for _ in range(400):
        os.mkdir(folder := f"{folder}/d")
    with open(f"{folder}/deep.py", "w") as file:
        file.write("def deep(): return 1\n")
    problems = tacitly(repository, "index").stderr
    assert "shop/huge.py: it is over the limit of 5 MB" in problems
    assert "shop/longer.py: it is nested too deeply" in problems
    go_through(repository, [*NESTED, *huge])


def test_a_closed_pipe_and_a_narrow_locale_are_quiet(make_repository):
    repository = make_repository({"caf\u00e9.py": "def \u03c0(): return 3"})
    for variables, encoding in [({"LC_ALL": "C"}, "utf-8"), ({"PYTHONIOENCODING": "latin-1"}, "latin-1")]:
        done = subprocess.run([*COMMAND, "graph"], cwd=repository.root, env=os.environ | variables, capture_output=True)
        assert "caf\u00e9.py::\u03c0".encode(encoding, "backslashreplace") in done.stdout, done.stderr
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "graph"], cwd=repository.root, stdout=writer, stderr=subprocess.PIPE)
    assert done.stderr == b""


@pytest.mark.parametrize("was_used", [False, True])
def test_a_read_only_checkout_can_be_read_and_checked(make_repository, was_used):
    repository = learned.learned(make_repository)
    (repository.root / "van.csv").write_text("name\nSpeed\n")
    tacitly(repository, "library", "add", "van.csv") if was_used else shutil.rmtree(repository.local_folder)
    learned.edit(repository, learned.CART, "[fold(name)] = price", "[name] = price")

    def read_only(*arguments, stdin=""):
        script = 'mount --bind -o ro "$0" "$0" && cd "$0" && exec "$@"'
        command = [*own_mounts(), "sh", "-c", script, repository.root, *COMMAND, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True)

    if was_used:
        assert "van.Speed" in read_only("retrieve", "speed").stdout
        assert "read-only, so no lesson can be saved" in read_only("learn").stderr
    else:
        assert "breaks lesson fold" in read_only("check").stdout
        learned.git(repository, "checkout", "-q", ".")
        payload = json.dumps({"session_id": "one", "cwd": str(repository.root), **reading(learned.CART)})
        assert "resets `_sum`" in read_only("hook", "claude", stdin=payload).stdout


def test_a_local_folder_of_someone_elses_is_named_and_not_replaced_by_a_temporary_one(make_repository, monkeypatch):
    repository = make_repository({"a.py": ""})
    monkeypatch.setattr("tacitly.project.repository.can_write", lambda folder: folder == repository.root)
    with pytest.raises(TacitlyError, match="local cannot be written"):
        Project(repository.root).graph()
