import sqlite3

from agent_at_work import CART as SHOP_CART
from agent_at_work import Agent, taught
from learned import ADD, CART, edit, learned

from tacitly import Project
from tacitly.delivery.conversations import Conversation
from tacitly.lessons.outcomes import Outcomes, open_tasks
from tacitly.report.catches import checks

RELEASED_SCHEMA = """
CREATE TABLE outcomes (lesson TEXT, passed INTEGER, beta REAL, time REAL, is_written INTEGER DEFAULT 0);
CREATE INDEX unwritten_outcomes ON outcomes (lesson) WHERE NOT is_written;
CREATE TABLE conversations (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE told (conversation TEXT, agent TEXT, item TEXT, PRIMARY KEY (conversation, agent, item)) WITHOUT ROWID;
CREATE TABLE shown (conversation TEXT, lesson TEXT, PRIMARY KEY (conversation, lesson)) WITHOUT ROWID;
CREATE TABLE edited (conversation TEXT, id TEXT, time REAL, PRIMARY KEY (conversation, id)) WITHOUT ROWID;
CREATE TABLE turns (conversation TEXT PRIMARY KEY, time REAL, head TEXT);
CREATE TABLE failures (conversation TEXT PRIMARY KEY, time REAL, transcript TEXT, start INTEGER, sources TEXT);
CREATE TABLE episodes (function TEXT PRIMARY KEY, wrong TEXT, transcript TEXT, start INTEGER, end INTEGER);
PRAGMA user_version = 1;
"""
RELEASED_ROWS = {
    "outcomes": [("cache", 1, 0.8, 10.0, 1), ("cache", 0, 0.8, 20.0, 0)],
    "conversations": [("one", 30.0)],
    "told": [("one", "", "cache"), ("one", "", "fold"), ("one", "stop hook", "other")],
    "shown": [("one", "fold")],
    "edited": [("one", ADD, 25.0)],
    "turns": [("one", 21.0, "HEAD")],
    "failures": [("one", 26.0, "log", 0, "{}")],
    "episodes": [(ADD, "def add(): ...", "log", 0, 9)],
}


def test_a_database_of_release_0_2_keeps_its_rows(make_repository):
    repository = make_repository({})
    with sqlite3.connect(repository.local_folder / "tasks.db") as released:
        released.executescript(RELEASED_SCHEMA)
        for table, rows in RELEASED_ROWS.items():
            released.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    released.close()
    database = open_tasks(repository)
    for table, rows in RELEASED_ROWS.items():
        assert [row[: len(rows[0])] for row in database.execute(f"SELECT * FROM {table}")] == rows
    assert Outcomes(repository).pending().applied_to("cache", 1) == 0.8
    assert database.execute("SELECT lesson, time FROM deliveries").fetchall() == [("cache", 30), ("fold", 30)]
    assert checks(repository)["runs"] == 0


def test_a_delivery_outlasts_compaction_and_takes_its_tasks_outcome(make_repository):
    project = taught(make_repository)
    for name in ("one", "two"):
        assert len(Agent(project, name).does("read", path=SHOP_CART)) == 3
    Agent(project, "one").does("compact")
    project.outcome(False, "one")
    project.outcome(True, "one")  # nothing was shown in this task
    rows = open_tasks(project.repository).execute("SELECT conversation, passed FROM deliveries").fetchall()
    assert rows == [("one", 0)] * 3 + [("two", None)] * 3


def test_a_catch_is_recorded_once_and_a_damaged_record_changes_no_verdict(make_repository, cli):
    shop = learned(make_repository)
    edit(shop, CART, "price\n        self._sum = None", "price")
    cli(shop, "check", code=1)
    Project(shop.root).check()
    record = checks(shop)
    assert (record["runs"], record["caught"], record["held"]) == (2, 1, 2)
    assert [(one["id"], one["function"], one["times"]) for one in record["catches"]] == [("cache", ADD, 2)]
    open_tasks(shop).execute("DROP TABLE checks")
    assert "not recorded" in cli(shop, "check", code=1).stderr


def test_telling_a_lesson_again_keeps_how_its_task_ended(make_repository):
    database = open_tasks(repository := learned(make_repository))
    Conversation(Outcomes(repository), "one").show(["cache"])
    database.execute("UPDATE deliveries SET passed = 0")
    Conversation(Outcomes(repository), "one").show(["cache"])
    assert database.execute("SELECT passed FROM deliveries").fetchall() == [(0,)]
