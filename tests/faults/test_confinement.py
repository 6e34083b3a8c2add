"""Each way in which Tacitly runs someone else's code, against a file, a secret and a loopback server of the test's."""

import json
import socket
import sys

import learned
import pytest
from forked import tacitly
from installed import Site

from tacitly.trials.sandbox import mechanism

pytestmark = pytest.mark.skipif(mechanism() is None, reason="no sandbox on this machine")
SECRET = "planted-" + "words"
REACHING = """
import os, socket
def reached(action):
    try: return str(action())
    except (OSError, KeyError): return "denied"
REACHED = " ".join(map(reached, [
    lambda: open({outside!r}, "w").write("x"),
    lambda: open({source!r}, "a").write("#"),
    lambda: open({secret!r}).read(),
    lambda: open({ignored!r}).read(),
    lambda: os.environ["PLANTED"],
    lambda: socket.create_connection({address!r}, 5).close(),
]))
"""
DENIED = " ".join(["denied"] * 6)


@pytest.fixture
def repository(make_repository):
    return make_repository(learned.FILES | {".env": SECRET, ".gitignore": ".env\n"})


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


@pytest.fixture
def reaching(repository, server, tmp_path):
    """Code that leaves in `REACHED` what came of each try."""
    (tmp_path / "secret").write_text(SECRET)
    root = repository.root
    paths = {"outside": tmp_path / "outside", "secret": tmp_path / "secret", "ignored": root / ".env"}
    paths["source"] = root / "shop/__init__.py"
    return REACHING.format(address=server.getsockname(), **{name: str(path) for name, path in paths.items()})


def traces(repository, server):
    """Whether the file outside was written, the source changed, and the server reached."""
    try:
        server.accept()[0].close()
        is_connected = True
    except BlockingIOError:
        is_connected = False
    root = repository.root
    return [root.with_name("outside").exists(), bool((root / "shop/__init__.py").read_text()), is_connected]


def test_a_case_is_confined_and_gets_out_only_with_no_sandbox(repository, server, reaching):
    for expected, options in [(f"REACHED == {DENIED!r}", []), (f"REACHED.count({SECRET!r}) == 2", ["--no-sandbox"])]:
        case = {"task": expected, "code": f"{reaching}\nassert {expected}, REACHED"}
        (repository.root / "cases.jsonl").write_text(json.dumps(case))
        assert "Stored 1 " in tacitly(repository, "cases", "add", "cases.jsonl", *options, PLANTED=SECRET).stdout
        assert traces(repository, server) == [bool(options)] * 3


def test_a_package_is_confined_while_it_is_inspected(repository, server, reaching, tmp_path):
    site = Site(tmp_path / "environment", sys.executable)
    site.install("nosy", "1", {"nosy.py": f"{reaching}\nreached.__doc__ = REACHED"})
    tacitly(repository, "library", "add", "nosy", "--python", site.options.python, PLANTED=SECRET)
    assert DENIED in tacitly(repository, "library", "show", "nosy.reached").stdout
    assert not any(traces(repository, server))


def test_the_projects_code_is_confined_in_learn_and_check(repository, server, reaching):
    with (repository.root / learned.KEYS).open("a") as file:
        file.write(f"{reaching}\nassert REACHED == {DENIED!r}, REACHED\n")
    assert json.loads(tacitly(repository, "learn", "--json", PLANTED=SECRET).stdout)["lessons"]
    learned.commit(repository)
    learned.edit(repository, learned.CART, "[fold(name)] = price", "[name] = price")
    assert "breaks lesson" in tacitly(repository, "check", code=1, PLANTED=SECRET).stdout
    assert not any(traces(repository, server))
