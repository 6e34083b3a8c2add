import json
import os
from pathlib import Path

import pytest

from tacitly.api.library import Library
from tacitly.library.entries import Relation
from tacitly.library.sources.dependencies import direct_dependencies
from tacitly.library.sources.docstrings import parse_docstring
from tacitly.library.store import LibraryStore
from tacitly.project.errors import TacitlyError

DBC = """VERSION ""

BU_: Motor Dash

BO_ 640 Engine: 8 Motor
 SG_ Page M : 0|2@1+ (1,0) [0|3] "" Dash
 SG_ OilTemp m1 : 8|8@1+ (0.5,-40) [-40|87.5] "°C" Dash
 SG_ Counter : 16|4@1+ (1,0) [0|15] "" Dash

BO_ 641 Brake: 8 Motor
 SG_ Counter : 16|4@1+ (1,0) [0|15] "" Dash

CM_ SG_ 640 OilTemp "Öl in
the sump";
VAL_ 640 Page 0 "Idle" 1 "Oil" ;
"""
VSS = {
    "Vehicle": {
        "type": "branch",
        "children": {
            "Speed": {
                "type": "sensor",
                "datatype": "float",
                "unit": "km/h",
                "max": 250,
                "description": "How fast.",
                "deprecation": "v5",
            }
        },
    }
}
TABLE = 'Signal Name,Description,Unit,Factor,Values\nOilTemp,"Oil, in the sump",°C,0.5,\nDoor,Is it open?,,1,0=Shut; 1=Open\n'


@pytest.fixture
def read(make_repository):
    def add(name, content):
        repository = make_repository({name: content}, git=False)
        [source] = Library(repository).add([name.partition("/")[0]]).sources
        store = LibraryStore(repository)
        return {entry.id: entry for entry in store.entries()}, source, store

    return add


@pytest.mark.parametrize("content", [DBC.encode(), DBC.replace("\n", "\r\n").encode("cp1252"), DBC.encode("utf-8-sig")])
def test_a_can_database(read, content):
    entries, _, store = read("car.dbc", content)
    oil = entries["car.Engine.OilTemp"]
    assert oil.doc.summary == "Öl in the sump"
    expected = {
        "unit": "°C",
        "scale": 0.5,
        "offset": -40,
        "maximum": 87.5,
        "frame_id": 640,
        "message": "Engine",
        "multiplexer_values": [1],
    }
    assert expected.items() <= oil.facts.items()
    assert entries["car.Engine.Page"].facts["values"] == {"0": "Idle", "1": "Oil"}
    assert store.relations() == [Relation("car.Engine.Page", "multiplexes", "car.Engine.OilTemp")]


@pytest.mark.parametrize("line", ['VAL_ 640 Gone 0 "No" ;', 'VAL_ 640 Counter zero "No" ;', 'BA_ "Unknown" BO_ 640 5;'])
def test_a_faulty_annotation_is_skipped_by_its_line(read, line):
    entries, source, _ = read("car.dbc", f"{DBC}{line}\n")
    assert len(entries) == 6
    assert [problem.split(" (")[0] for problem in source.problems] == ["line 16"]


def test_short_utf8_with_symbols_is_not_taken_for_another_encoding(read):
    assert read("t.csv", "name,description\nx,→ ✓ ★\n".encode())[0]["t.x"].doc.summary == "→ ✓ ★"


def test_a_parsed_constant_keeps_its_value_unless_it_may_be_secret(read):
    entries = read("conf.py", "LIMIT = 3\nAPI_KEY = 'hunter2'")[0]
    assert (entries["conf.LIMIT"].signature, entries["conf.API_KEY"].signature) == (" = 3", "")


def test_a_vss_export(read):
    speed = read("vss.json", json.dumps(VSS))[0]["Vehicle.Speed"]
    assert (speed.kind, speed.doc.summary, speed.doc.deprecated) == ("signal", "How fast.", "v5")
    assert speed.facts == {"type": "sensor", "datatype": "float", "unit": "km/h", "maximum": 250}


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        ("Signal list,,,,\nName,A. Draft,,,\n,,,,\n" + TABLE + ",,,,\n").encode("utf-8-sig"),
        'sep=;\nSIGNAL_NAME;description;Unit;Factor;Values;\nOilTemp ;"Oil, in\nthe sump";°C;0,5;;\nDoor;Is it open?;;1,0;"0=Shut; 1=Open";\n'.encode(),
        "Unit\tName\tDescription\tScale\tValues\n°C\tOilTemp\tOil, in the sump\t.50\n\tDoor\tIs it open?\t1\t0: Shut, 1: Open\n".encode(
            "utf-16"
        ),
    ],
)
def test_a_table_as_spreadsheets_save_it(read, content):
    assert {id: (entry.doc.summary, entry.facts) for id, entry in read("truck.csv", content)[0].items()} == {
        "truck.OilTemp": ("Oil, in the sump", {"unit": "°C", "scale": 0.5}),
        "truck.Door": ("Is it open?", {"scale": 1, "values": {"0": "Shut", "1": "Open"}}),
    }


def test_a_table_keeps_namesakes_other_columns_and_ambiguous_numbers(read):
    entries, source, _ = read("t.csv", "name;max;ECU\nA;1,250;x\nA;2;y\n;3;z\nTotal;6;\n")
    assert [(id, e.facts) for id, e in entries.items()] == [
        ("t.A", {"ecu": "x", "maximum": "1,250"}),
        ("t.A-2", {"ecu": "y", "maximum": 2}),
    ]
    assert [problem.partition(":")[0] for problem in source.problems] == [
        "line 2 keeps `1,250` as text",
        "line 4 was skipped",
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1.250;0,5", [1250, 0.5]),
        ("1,250;0.125", [1250, 0.125]),
        ("1,250;2,5", [1.25, 2.5]),
        ("(40);1 250 000", [-40, 1250000]),
        ("1.250.000;1E-3", [1250000, 0.001]),
    ],
)
def test_a_table_tells_its_own_decimal_mark(read, cells, values):
    assert list(read("t.csv", f"name;max;min\nA;{cells}\n")[0]["t.A"].facts.values()) == values


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("car.dbc", DBC.replace("8|8@1+", "8|8@"), "line 7 is not valid DBC"),
        ("car.dbc", 'VERSION ""\n', "no messages"),
        ("v.json", '{\n"a": }', "line 2 is not JSON"),
        ("v.json", '{"name": "left-pad"}', "`name` has no `type`"),
        ("t.csv", "a,b\n1,2\n", "no header row"),
        ("t.csv", "name,description\nA,one, two\n", "line 2 has more cells"),
        ("t.csv", 'name,description\nA,"open\nB,two\n', "line 2 is not CSV"),
        ("t.xlsx", "PK", "Save it as CSV"),
        ("empty.md", "\n", "nothing to read"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, name, content, message):
    with pytest.raises(TacitlyError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "guide.md",
            "---\ntitle: x\n---\n# Kit\nBoxes.\n\n## Pack `it`\nFill it.\n```python\n# no heading\nkit.pack()\n```\n### Tips\n## Ship\n",
        ),
        (
            "guide.rst",
            "===\nKit\n===\nBoxes.\n\nPack ``it``\n-----------\nFill it.\n\n.. code-block:: python\n\n   # no heading\n   kit.pack()\n\nTips\n~~~~\n\nShip\n----\n",
        ),
    ],
)
def test_docs_are_split_at_their_headings(read, name, text):
    entries = read(f"docs/{name}", text)[0]
    assert {id: entry.doc.summary for id, entry in entries.items()} == {
        "docs.guide": "Kit: Boxes.",
        "docs.guide.Pack_it": "Pack it: Fill it.",
        "docs.guide.Pack_it.Tips": "Tips",
        "docs.guide.Ship": "Ship",
    }
    assert entries["docs.guide.Pack_it"].doc.examples == "```python\n# no heading\nkit.pack()\n```"


def test_an_edited_catalogue_is_read_again_unless_it_is_broken(make_repository):
    repository, said = make_repository({"a/car.dbc": DBC, "b/car.dbc": DBC}), []
    library, path = Library(repository, said.append), repository.root / "a/car.dbc"
    library.add(["a/car.dbc", "b/car.dbc"])
    path.write_text(DBC.replace("OilTemp", "SumpTemp"))
    assert library.show("SumpTemp").entry.id == "car.Engine.SumpTemp"
    assert library.show("OilTemp").entry.id == "car-2.Engine.OilTemp"
    path.write_text("BO_ nonsense")
    assert library.show("SumpTemp").entry.source == "a/car.dbc"
    assert "earlier entries stay" in said[-1]
    path.unlink()
    assert [source.entries for source in library.refresh()] == [0]


def test_signals_in_strings_are_linked(make_repository):
    code = """
        def oil(db, data):
            return db.decode_message("Engine", data)["OilTemp"]
        def count(frame):
            return frame["Counter"]
        SPEED = "Vehicle.Speed"
    """
    repository = make_repository(
        {"car.dbc": DBC, "v.json": json.dumps(VSS), "app.py": code, "other.py": "x = ['Counter', 'Speed', 'Page']"}
    )
    library = Library(repository)
    library.add(["car.dbc", "v.json"])
    assert library.uses() == {
        "Vehicle.Speed": ["app.py"],
        "car.Engine": ["app.py::oil"],
        "car.Engine.Counter": ["app.py::count"],
        "car.Engine.OilTemp": ["app.py::oil"],
    }
    (repository.root / "app.py").unlink()
    assert library.uses() == {}


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": "[project]\ndependencies = ['one[x]>=1; os_name != \"nt\"', 'two-b @ file:///t']",
            "requirements.txt": "locked==1",
        },
        {"setup.py": "NEEDS = ['one', 'two-b>1']\nsetup(install_requires=NEEDS)"},
        {"api/requirements.txt": "one", "libs/b/requirements.txt": "two-b", "docs/requirements.txt": "sphinx"},
        {"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.11'\none = '*'\ntwo-b = {version = '1'}"},
        {"pyproject.toml": "[tool.setuptools.dynamic]\ndependencies = {file = ['deps.txt']}", "deps.txt": "one\ntwo-b"},
        {
            "pyproject.toml": "[tool.uv.workspace]\nmembers = ['p/*']",
            "p/a/pyproject.toml": "[project]\ndependencies = ['one', 'two-b']",
        },
        {"setup.cfg": "[options]\ninstall_requires =\n    one>=1\n    two-b"},
        {"setup.py": "setup(install_requires=[\n 'one[x]',  # it's needed\n \"two-b\"])"},
        {"Pipfile": "[packages]\none = '*'\ntwo-b = '*'"},
        {
            "requirements.txt": "# app\r\n--no-index\r\none==1 \\\r\n  --hash=sha256:0\r\n-r more.txt\r\n./local\r\n".encode(
                "utf-16"
            ),
            "more.txt": "-e ./t#egg=two-b\n-r requirements.txt",
        },
    ],
)
def test_direct_dependencies(make_repository, files):
    assert direct_dependencies(make_repository(files, git=False).root) == ["one", "two-b"]


@pytest.mark.parametrize(
    ("text", "signature", "summary", "parameters", "deprecated"),
    [
        ("a.sum(axis=None,\n      out=None)\n\nAdd up.", "(axis=None, out=None)", "Add up.", [], ""),
        ("Send it.\n\n:param url: Where to.", "", "Send it.", ["url"], ""),
        ("Parameters\n----------\nx, y : int\n    Two.", "", "", ["x", "y"], ""),
        ("!!! note\n    See the guide.\n\nDump it.", "", "Dump it.", [], ""),
        (
            "[*Deprecated*] Get it.\n\nNotes\n-----\n.. deprecated:: 3.7\n   Use b.",
            "",
            "[*Deprecated*] Get it.",
            [],
            "Since 3.7 Use b.",
        ),
        ("Map it.\n\nNotes\n-----\n.. deprecated:: 1.5\n   Aligning.", "", "Map it.", [], ""),
    ],
)
def test_docstring_styles(text, signature, summary, parameters, deprecated):
    parsed = parse_docstring(text)
    assert (parsed.signature, parsed.doc.summary, [p.name for p in parsed.doc.parameters], parsed.doc.deprecated) == (
        signature,
        summary,
        parameters,
        deprecated,
    )


@pytest.mark.skipif("TACITLY_VEHICLE_DATA" not in os.environ, reason="needs the folder of public catalogues")
def test_public_catalogues(make_repository):
    files = sorted(
        path for path in Path(os.environ["TACITLY_VEHICLE_DATA"]).iterdir() if path.suffix in (".dbc", ".json")
    )
    sources = Library(make_repository({})).add(files).sources
    assert [(source.entries, len(source.problems)) for source in sources] == [(2481, 0), (459, 1), (1607, 0), (1417, 0)]


def test_a_sphinx_field_ends_where_the_prose_resumes():
    doc = parse_docstring(
        """Floor a time.

        :param frame: the timeframe,
            such as a day.

            Or an hour.
        :param start: a weekday
        that runs on.

        :class:`Time` is immutable.

        Usage::

            >>> floor('hour')
            3

        **One** day::

            >>> floor('day')

        :returns: the floor.

        Example::

            floor('week')
        """
    ).doc
    assert [p.description for p in doc.parameters] == [
        "the timeframe, such as a day. Or an hour.",
        "a weekday that runs on.",
    ]
    assert (doc.summary, doc.description, doc.returns) == ("Floor a time.", ":class:`Time` is immutable.", "the floor.")
    assert doc.examples == (
        "Usage::\n\n    >>> floor('hour')\n    3\n\n**One** day::\n\n    >>> floor('day')\n\nExample::\n\n    floor('week')"
    )


def test_a_folder_gives_its_vss_and_names_the_tables_that_it_leaves(make_repository):
    files = {"car/vss.json": json.dumps(VSS), "car/package.json": '{"a": {"type": "module"}}', "car/t.csv": "name\nA"}
    repository = make_repository(files)
    [source] = Library(repository).add(["car"]).sources
    assert {entry.package for entry in LibraryStore(repository).entries()} == {"Vehicle"}
    assert source.problems == ("t.csv was not read: add a table of signals by its own name",)


def test_a_section_says_its_title_once(make_repository, cli):
    repository = make_repository({"guide.md": "# Handbook\nRead me.\n## Retry limits\nSet RETRIES."})
    Library(repository).add(["guide.md"])
    for command in (("retrieve", "retry limits"), ("library", "show", "Retry_limits")):
        printed = cli(repository, *command).stdout
        assert ("Set RETRIES." in printed, printed.count("Retry"), "title" in printed) == (True, 1, False)
    assert "Handbook: Read me." in cli(repository, "library", "show", "guide-docs").stdout
