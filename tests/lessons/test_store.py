import pytest

from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.store import LessonStore
from tacitly.project.errors import TacitlyError

FORMAT_1 = '''format = 1
anchor = "app.py::f"
trigger = "Changing `f`"
content = "Reset the caché."
evidence = "It was stale."
confidence = 0.9
status = "active"
origin = "attempt"
isolated = false
related = [
    "app.py::g",
]

[fingerprints]
"app.py::f" = "0123"

[sources]
"app.py::f" = 0.9

[witness]
function = "app.py::f"
watched = "app.py::g"
probe = "snippet-1"
where = [
    "call 1",
    " returns",
]
expected = "3"
actual = "1"
probe_code = "g()"
attempt = """
def f():
    pass"""
'''
LESSON = Lesson(
    id="abc",
    anchor="app.py::f",
    trigger="Changing `f`",
    content="Reset the caché.",
    evidence="It was stale.",
    confidence=0.9,
    origin="attempt",
    isolated=False,
    related=["app.py::g"],
    fingerprints={"app.py::f": "0123"},
    sources={"app.py::f": 0.9},
    witness=Witness(
        function="app.py::f",
        watched="app.py::g",
        probe="snippet-1",
        where=["call 1", " returns"],
        expected="3",
        actual="1",
        probe_code="g()",
        attempt="def f():\n    pass",
    ),
)
PATH = ".tacitly/lessons/abc.toml"


@pytest.mark.parametrize("saved", [FORMAT_1.encode(), FORMAT_1.replace("\n", "\r\n").encode("utf-8-sig")])
def test_format_1_opens_whole(make_repository, saved):
    assert LessonStore(make_repository({PATH: saved})).all() == [LESSON]


def test_format_1_is_written(make_repository):
    repository = make_repository({})
    LessonStore(repository).save(LESSON)
    assert (repository.root / PATH).read_text() == FORMAT_1


def test_the_index_follows_edits_and_removals(make_repository):
    repository = make_repository({PATH: FORMAT_1})
    assert LessonStore(repository).get("a").confidence == 0.9
    (repository.root / PATH).write_text(FORMAT_1.replace("confidence = 0.9", "confidence = 0.5"))
    assert LessonStore(repository).get("a").confidence == 0.5
    (repository.root / PATH).unlink()
    assert LessonStore(repository).all() == []


def test_conflict_markers_in_a_long_string_are_a_conflict_only_where_git_says_so(make_repository):
    def with_reason(reason):
        (repository.root / PATH).write_text(f"reason = '''\n{reason}\n'''\n{FORMAT_1}")
        git("add", "--all", "--force", PATH)
        git("commit", "-m", "Reason")

    def git(*arguments):
        return repository.git("-c", "user.name=T", "-c", "user.email=t@example.org", *arguments)

    repository = make_repository({PATH: FORMAT_1})
    with_reason(quoted := "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other")
    assert LessonStore(repository).get("a").reason == f"{quoted}\n"

    with_reason("first")
    git("branch", "other")
    with_reason("ours")
    git("checkout", "other")
    with_reason("theirs")
    git("merge", "-")
    assert "line 2 starts a merge conflict" in LessonStore(repository).problems[0][1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"<<<<<<< HEAD\n{FORMAT_1}", "line 1"),
        (FORMAT_1.replace("format = 1", "format = 2"), "needs a newer Tacitly"),
        (FORMAT_1.replace('"active"', '"asleep"'), "`status`"),
        (FORMAT_1.replace("status =", "staus ="), "`staus`"),
        (FORMAT_1.replace("confidence = 0.9", "confidence = 90"), "from 0 to 1"),
    ],
)
def test_a_damaged_file_is_named_and_never_overwritten(make_repository, text, problem):
    repository = make_repository({PATH: text})
    store = LessonStore(repository)
    assert (store.all(), store.add(LESSON)) == ([], False)
    assert problem in store.problems[0][1]
    assert (repository.root / PATH).read_text() == text


def test_a_status_may_be_typed_in_any_case(make_repository):
    [lesson] = LessonStore(make_repository({PATH: FORMAT_1.replace('"active"', '"Retired "')})).all()
    assert lesson.status == "retired"


def test_a_cloned_link_cannot_redirect_writes(make_repository, tmp_path):
    repository = make_repository({".tacitly/config.toml": ""})
    (repository.root / ".tacitly/lessons").symlink_to(tmp_path)
    with pytest.raises(TacitlyError, match="symbolic link"):
        LessonStore(repository)
