import asyncio
import os
import signal
import subprocess
import sys

import pytest
from installed import KIT, PYTHONS, Site, write

from tacitly.api.library import Library
from tacitly.library.entries import Parameter, Relation
from tacitly.library.retrieval.hints import hints
from tacitly.library.sources import packages
from tacitly.library.store import LibraryStore
from tacitly.practice.options import Options
from tacitly.project.errors import TacitlyError


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "env")


@pytest.fixture
def repository(make_repository):
    return make_repository({"app.py": ""})


def ids(repository):
    return {entry.id for entry in LibraryStore(repository).entries()}


@pytest.mark.parametrize("how", [*PYTHONS, "folder"])
def test_a_package_is_read_under_the_names_that_people_import(repository, tmp_path, how):
    if how == "folder":
        write(tmp_path / "checkout/src", KIT)
        Library(repository).add([tmp_path / "checkout"])
    else:
        site = Site(tmp_path / "env", how)
        site.install("box-kit", "1.0", KIT)
        [source] = Library(repository).add(["Box_Kit", "kit"], site.options).sources
        assert (source.name, source.version, source.problems) == ("kit", "1.0", ())
    store = LibraryStore(repository)

    assert {e.id for e in store.entries(inherited=False) if not e.is_internal and e.kind != "module"} == {
        *("kit.Box", "kit.Box.weigh", "kit.Box.seal", "kit.Box.size_", "kit.Box.lid", "kit.Box.lid.lift", "kit.Crate"),
        *("kit.pack", "kit.stow", "kit.unpack", "kit.labels.Label"),
    }
    assert store.get("kit.core.tools.helper").is_internal
    assert not any("test" in id or "_boxes" in id for id in ids(repository))
    assert store.get("kit.labels.Box.weigh").doc.parameters == (Parameter("unit", "str", "What to weigh in."),)
    assert store.get("kit.Crate.seal").inherited_from == "kit.Box.seal"
    assert store.get("kit.Crate.lid.lift").id == "kit.Box.lid.lift"
    assert store.get("kit.Box").signature == "(colour: str = 'brown', *, strong=False)"
    assert store.get("kit.Box.seal").mentions == 1
    assert (store.get("kit.pack").doc.deprecated, store.get("kit.unpack").doc.deprecated) == (
        "",
        "Since 1.0 Use `pack`.",
    )
    assert {
        Relation("kit.pack", "returns", "kit.Box"),
        Relation("kit.pack", "see-also", "kit.unpack"),
        Relation("kit.pack", "example-uses", "kit.Box.weigh"),
        Relation("kit.stow", "alias", "kit.pack"),
        Relation("kit.Crate", "inherits", "kit.Box"),
    } <= set(store.relations())


def test_compiled_functions_accessors_and_module_attributes(repository):
    Library(repository).add(["numpy", "pandas"], Options(python=sys.executable))
    store = LibraryStore(repository)
    for name in (
        "numpy.add",
        "numpy.ndarray.sum",
        "numpy.char.split",
        "pandas.Series.str.split",
        "pandas.Series.dt.floor",
        "pandas.DataFrame.head",
        "pandas.api.types.is_numeric_dtype",
    ):
        entry = store.get(name)
        assert (entry.id, entry.inherited_from, entry.is_internal) == (name, "", False)
        assert entry.signature.startswith("(") and entry.doc.summary[0].isupper()
    assert store.resolve("pandas.core.frame.DataFrame.merge") == "pandas.DataFrame.merge"
    assert store.resolve("numpy.add.at") == "numpy.ufunc.at"


def test_instances_lazy_members_and_shims(repository, site):
    files = {
        "stats/__init__.py": """
            import importlib
            from stats._laws import norm
            __all__ = ["norm", "late"]
            def __getattr__(name):
                return getattr(importlib.import_module("stats._late"), name)
        """,
        "stats/_laws.py": "class norm_gen:\n    def cdf(self, x): 'Cumulate.'\nnorm = norm_gen()\ndef leftover(): ...",
        "stats/_late.py": "def late(): 'Found on access.'",
        "stats/old.py": """
            import warnings
            from stats import _laws
            __all__ = ["norm", "leftover"]
            def __getattr__(name):
                warnings.warn("stats.old is deprecated", DeprecationWarning)
                return getattr(_laws, name)
        """,
        "everything.py": "from stats import *",
    }
    site.install("stats", "1", files)
    Library(repository).add(["stats"], site.options)
    store = LibraryStore(repository)
    assert store.get("stats.old.norm.cdf").id == "stats.norm.cdf"
    assert store.get("everything.late").id == "stats.late"
    assert store.get("stats.old.leftover").doc.deprecated == "stats.old is deprecated"


def test_modules_that_fail_hang_or_crash_lose_nothing_else(repository, site, monkeypatch):
    monkeypatch.setattr(packages, "PATIENCE_SECONDS", 3)
    faults = {
        "crashes": "import os; os.abort()",
        "hangs": "import time; time.sleep(600)",
        "exits": "print('noise'); raise SystemExit(1)",
        "lacks": "import absent",
        "writes": f"open({str(repository.root / 'escaped')!r}, 'w')",
    }
    files = {f"frail/{name}.py": f"def run(): ...\n{code}" for name, code in faults.items()}
    site.install("frail", "1", files | {"frail/__init__.py": "", "frail/zeal.py": "def run(): ..."})
    [source] = Library(repository).add(["frail"], site.options).sources
    assert [problem.split()[0] for problem in source.problems] == [f"frail.{name}" for name in sorted(faults)]
    assert {id for id in ids(repository) if id.endswith(".run")} == {
        f"frail.{name}.run" for name in ("crashes", "hangs", "exits", "writes", "zeal")
    }
    assert not (repository.root / "escaped").exists()


def test_namespaces_single_files_and_packages_that_need_settings(repository, site):
    site.install("acme-a", "1", {"acme/a/__init__.py": "def one(): ..."})
    site.install("acme-b", "1", {"acme/b/__init__.py": "def two(): ..."})
    site.install("lone", "1", {"lone.py": "def three(): ..."})
    site.install(
        "needy",
        "1",
        {"needy/__init__.py": "import os\nos.environ['KEY']\nfrom ._a import four", "needy/_a.py": "def four(): ..."},
    )
    Library(repository).add(["acme-a", "lone", "needy"], site.options)
    assert ids(repository) == {"acme.a", "acme.a.one", "lone", "lone.three", "needy", "needy.four"}


@pytest.mark.parametrize("is_inside", [False, True])
def test_an_edit_to_an_editable_install_is_noticed(repository, site, tmp_path, is_inside):
    project = (repository.root if is_inside else tmp_path) / "libs/tool"
    write(project, {"pyproject.toml": "", "src/tool/__init__.py": "def old(): ..."})
    link = f'{{"url": "{project.as_uri()}", "dir_info": {{"editable": true}}}}'
    site.install("my-tool", "1", {"_tool.pth": str(project / "src"), "my_tool-1.dist-info/direct_url.json": link})
    library = Library(repository)
    library.add(["my-tool"], site.options)
    write(project, {"src/tool/__init__.py": "def renamed(): ..."})
    library.refresh()
    assert ids(repository) == {"tool", "tool.renamed"}


def test_an_upgrade_a_removal_and_a_return_are_noticed(repository, site):
    said = []
    library = Library(repository, said.append)
    site.install("lone", "1", {"lone.py": "def old(): ..."})
    first = library.add(["lone"], site.options)
    assert (library.add(["lone"], site.options), library.stale(), said.count("Reading lone 1.")) == (first, [], 1)

    site.install("lone", "2", {"lone.py": "def new(): ..."})
    assert [source.version for source in library.refresh()] == ["2"]
    assert ids(repository) == {"lone", "lone.new"}
    site.uninstall("lone")
    library.refresh()
    assert (ids(repository), library.stale()) == (set(), [])
    site.install("lone", "3", {"lone.py": "def back(): ..."})
    library.refresh()
    assert "lone.back" in ids(repository)


def test_a_killed_add_leaves_the_earlier_state(repository, site):
    site.install("lone", "1", {"lone.py": "def old(): ..."})
    Library(repository).add(["lone"], site.options)
    site.install("lone", "2", {"lone.py": "import time; time.sleep(10)"})
    command = [
        sys.executable,
        "-m",
        "tacitly",
        "-C",
        repository.root,
        "library",
        "add",
        "lone",
        "--python",
        site.options.python,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "Reading lone 2.\n"
        os.kill(process.pid, signal.SIGKILL)
    assert ids(repository) == {"lone", "lone.old"}


def test_with_no_name_the_dependencies_are_read(make_repository, site):
    repository = make_repository({"pyproject.toml": '[project]\ndependencies = ["Lone[x]>=1", "absent"]'})
    site.install("lone", "1", {"lone.py": "def run(): ..."})
    added = Library(repository).add(options=site.options)
    assert [source.name for source in added.sources] == ["lone"]
    assert added.skipped[0].startswith("absent is not installed")


def test_a_wrong_name_does_not_lose_the_others(repository, site):
    site.install("lone", "1", {"lone.py": "def run(): ..."})
    with pytest.raises(TacitlyError, match=r"(?s)no file or folder gone\.dbc.*absent is not installed.*same: lone"):
        Library(repository).add(["gone.dbc", "absent", "lone"], site.options)
    assert "lone.run" in ids(repository)


WIRE = '''
    import contextlib

    class _Node:
        def xpath(self):
            """Search."""

    class _Tree:
        def write(self): ...

    class _Entity:
        def expand(self): ...

    def Entity(): ...

    class _Mixin:
        def mix(self): ...

    class Comment(_Node, _Mixin):
        """Built on `_Mixin`."""

    class Line:
        async def send_all(self, data):
            """Transmit."""
        @classmethod
        async def open(cls): ...
        @contextlib.asynccontextmanager
        async def stream(self):
            yield
        def close(self): ...

    async def ticks():
        yield 1

    def parse(text) -> _Node: ...

    def load(path):
        """Give a `_Tree`."""
'''


@pytest.fixture(params=["installed", "folder"])
def wire(request, repository, tmp_path):
    if request.param == "folder":
        write(tmp_path / "checkout", {"wire.py": WIRE})
        Library(repository).add([tmp_path / "checkout"])
    else:
        site = Site(tmp_path / "env")
        site.install("wire", "1", {"wire.py": WIRE})
        Library(repository).add(["wire"], site.options)
    return LibraryStore(repository)


def test_async_shows_wherever_an_entry_does(wire, repository, cli):
    assert {entry.name for entry in wire.entries() if entry.facts.get("async")} == {
        "send_all",
        "open",
        "stream",
        "ticks",
    }
    assert cli(repository, "library", "show", "send_all").stdout.startswith("async method wire.Line.send_all(data)")
    assert "\nasync wire.Line.send_all(data): Transmit." in cli(repository, "retrieve", "transmit").stdout
    assert hints(repository, "call send_all")[0][1].startswith("async wire.Line.send_all(")
    assert [member.id for member in wire.members_named("send_all")] == ["wire.Line.send_all"]


def test_a_private_class_that_users_are_handed_has_entries(wire):
    own = {entry.id for entry in wire.entries(inherited=False) if not entry.is_internal}
    assert {"wire._Node.xpath", "wire._Tree.write", "wire._Entity.expand", "wire.Comment.mix"} <= own
    assert (wire.get("wire._Mixin"), wire.get("wire.Comment.xpath").inherited_from) == (None, "wire._Node.xpath")
    assert wire.targets("wire.parse", "returns") == ["wire._Node"]


@pytest.mark.parametrize("source", ["wire", "folder"])
def test_a_returned_class_of_a_private_module_has_entries(repository, site, tmp_path, source):
    files = {"wire/__init__.py": "from wire._core import parse", "wire/_core.py": WIRE}
    site.install("wire", "1", files)
    write(tmp_path / "checkout", files)
    Library(repository).add([tmp_path / "checkout" if source == "folder" else source], site.options)
    assert ids(repository) == {"wire", "wire.parse", "wire._core._Node", "wire._core._Node.xpath"}


def test_a_package_is_read_under_a_caller_s_event_loop(make_repository):
    async def add():
        return Library(make_repository({}), print).add(["tomli_w"], Options(python=sys.executable), embed=False)

    assert [source.name for source in asyncio.run(add()).sources] == ["tomli_w"]
