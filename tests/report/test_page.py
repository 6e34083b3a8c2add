import os
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from learned import ADD, CART, KEYS, TOTAL, commit, edit, git, learned
from reported import catch, data_of, with_a_past

from tacitly import Project, TacitlyError
from tacitly.lessons.evolution import write_outcomes
from tacitly.lessons.outcomes import open_tasks
from tacitly.lessons.store import LessonStore
from tacitly.project.scratch import scratch_folder
from tacitly.report.shareable import Shareable

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def shop(make_repository):
    return Project(learned(make_repository).root)


def lesson_in(project, id="cache"):
    return next(lesson for lesson in data_of(project.report())["lessons"] if lesson["id"] == id)


def changes(lesson):
    return [line for line in lesson["proof"]["diff"].split("\n") if line[0] != " "]


def history(project):
    return [(record["event"], record["value"]) for record in lesson_in(project)["records"]]


def test_the_command_counts_what_it_shows_and_leaves_the_work_tree_clean(make_repository, cli):
    repository = with_a_past(make_repository).repository
    page = cli(repository, "report", "--json").data
    file = repository.root / ".tacitly/local/report.html"
    counts = {"functions": 7, "lessons": 2, "gaps": 0, "conversations": 2, "caught": 1}
    assert page == {"path": str(file), "bytes": file.stat().st_size, **counts}
    assert git(repository, "status", "--porcelain") == ""
    assert "first-session" not in file.read_text()


def test_the_browser_gets_the_page_and_its_words_stay_out_of_the_json(shop, cli, tmp_path, monkeypatch):
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text('#!/bin/sh\necho "Opening $1"')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    done = cli(shop.repository, "report", "--open", "--json")
    assert re.search("Opening .*/report.html", done.stderr)
    assert Path(done.data["path"]).is_file()


def test_only_a_report_is_overwritten(shop, tmp_path):
    output = tmp_path / "new folder/página.html"
    assert shop.report(output).path == shop.report(output).path == str(output)
    output.write_text("<!doctype html><title>Mine</title>")
    (link := tmp_path / "link.html").symlink_to(output)
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (output, link, pipe, tmp_path, output / "inner.html"):
        with pytest.raises(TacitlyError, match=r"not a report|a folder"):
            shop.report(path)
    assert output.read_text() == "<!doctype html><title>Mine</title>"
    output.write_text("")
    assert shop.report(link).bytes == output.stat().st_size > 0


def test_a_link_in_place_of_the_default_file_is_not_followed(shop, tmp_path):
    (shop.repository.local_folder / "report.html").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(TacitlyError, match="symbolic link"):
        shop.report()
    assert not (tmp_path / "elsewhere").exists()


def test_the_diff_follows_the_original_and_says_when_that_has_changed(shop):
    mistake = ["-    self._sum = None", "+    pass"]
    assert (changes(lesson_in(shop)), lesson_in(shop)["proof"]["caveat"]) == (mistake, "")
    edit(shop.repository, CART, "def add(", "def put(")
    proof = lesson_in(shop)["proof"]
    assert (proof["function"], proof["caveat"]) == (f"{CART}::Cart.put", "")
    edit(shop.repository, CART, "def put(", "def add(")
    edit(shop.repository, CART, "price < 0", "price <= 0")
    commit(shop.repository)
    lesson = lesson_in(shop)
    assert (lesson["status"], lesson["proof"]["caveat"], changes(lesson)) == ("stale", "earlier", mistake)
    shutil.rmtree(shop.repository.root / ".git")
    assert (lesson_in(shop)["proof"]["caveat"], len(changes(lesson_in(shop)))) == ("changed", 4)
    (shop.repository.root / CART).unlink()
    assert lesson_in(shop)["proof"]["caveat"] == "gone"
    assert {line[0] for line in changes(lesson_in(shop))} == {"+"}


def test_a_line_at_the_margin_does_not_make_every_line_differ(shop):
    store = LessonStore(shop.repository)
    lesson = store.get("cache")
    attempt = lesson.witness.attempt.replace("        pass", "# later\n        pass")
    store.save(replace(lesson, witness=replace(lesson.witness, attempt=attempt)))
    assert changes(lesson_in(shop)) == ["-    self._sum = None", "+# later", "+    pass"]


def test_confidence_over_time_is_the_commits_and_the_outcomes(make_repository):
    project = with_a_past(make_repository)
    past = [("commit", 0.9), ("commit", 0.8), ("pass", 0.84), ("fail", 0.672)]
    assert history(project) == past
    write_outcomes(LessonStore(project.repository))
    assert history(project) == past
    open_tasks(project.repository).execute("UPDATE outcomes SET confidence_before = NULL")  # as release 0.2 left them
    assert history(project) == [*past[:2], ("pass", None), ("fail", None)]


def test_only_a_files_own_confidence_counts_however_it_was_saved(shop):
    file = shop.repository.root / ".tacitly/lessons/cache.toml"
    text = file.read_text().replace("c = Cart()", "confidence = 0.1\nc = Cart()")
    for version in (text, "not TOML", text.replace("confidence = 0.9", "confidence=0.75 # by hand")):
        file.write_text(version, "utf-8-sig", newline="\r\n")
        commit(shop.repository)
    assert history(shop) == [("commit", 0.9), ("commit", 0.75)]


def test_a_project_below_the_top_of_git_has_its_history(make_repository, tmp_path):
    repository = learned(make_repository)
    (repository.root / ".git").rename(tmp_path / ".git")
    commit(repository)
    git(repository, "config", "diff.relative", "true")
    assert history(Project(repository.root)) == [("commit", 0.9)]


def test_gaps_are_ranked_by_dependents_and_close_with_a_lesson(make_repository):
    body = "    a = 1\n    b = a\n    return b\n"
    files = {
        "app.py": f"def much():\n{body}def little():\n{body}def unused():\n{body}def tiny(): return 1\n"
        "def one(): much(), little(), tiny()\ndef two(): much(), tiny()\n",
        "tests/test_app.py": "from app import *\n" + "".join(f"def test_{n}(): little(), unused()\n" for n in range(3)),
    }
    project = Project(make_repository(files).root)

    def gaps():
        return [(gap["id"], gap["dependents"]) for gap in data_of(project.report())["gaps"]["top"]]

    assert gaps() == [("app.py::much", 2), ("app.py::little", 1)]
    lesson = project.add_lesson("much", "Always", "Return b.")
    assert gaps() == [("app.py::little", 1)]
    project.retire(lesson.id)
    assert len(gaps()) == 2
    project.repository.state_path("config.toml").write_text('exclude = ["app.py"]')
    assert gaps() == []


def test_the_page_holds_no_secret_and_no_folder_of_this_machine(shop, tmp_path):
    repository = shop.repository
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", "MIIE" * 16, "QUJD" * 16, "-----END RSA PRIVATE KEY-----"])
    edit(repository, CART, '"negative price"', f'"""{key}""", "{TOKEN}"')
    edit(repository, KEYS, "(name):", f'(name):\n    "Uses {TOKEN} from {repository.root}/.env"')
    edit(repository, ".tacitly/lessons/fold.toml", "go through", f"go with {TOKEN} through")
    (repository.root / ".tacitly/lessons/damaged.toml").write_text("?")
    catch(repository, "cache", f"{TOKEN} in {scratch_folder(repository, 'after')}/{CART}, {Path.home()}/.netrc")
    page = shop.report()
    text = Path(page.path).read_text()
    for private in (TOKEN, "MIIEMIIE", "QUJDQUJD", str(tmp_path), tempfile.gettempdir(), f"{Path.home()}/"):
        assert private not in text
    assert data_of(page)["skipped"][0][0] == ".tacitly/lessons/damaged.toml"


def test_folders_are_shortened_and_addresses_are_left_alone(shop):
    root, shareable = shop.repository.root, Shareable(shop.repository)
    shortened = {
        f"PosixPath('{root}/a.py')": "PosixPath('./a.py')",
        f"file://{root}/a.py": "file://./a.py",
        f"'one\\n{root}'": "'one\\n.'",
        'File "/opt/env/lib/python3.12/site-packages/flask/app.py"': 'File "<python>/flask/app.py"',
        "/usr/lib/python3/dist-packages/six.py": "<python>/six.py",
        "/var/tmp/tacitly-501/running/tmpab12cd34/0/a.py": "<copy>/0/a.py",
        "/var/tmp/tacitly-501/0123456789ab/after/a.py": "<copy>/after/a.py",
    }
    assert {text: shareable.text(text) for text in shortened} == shortened
    for text in ("GET /admin/users/1", f"https://example.com{root}/a", "a / b", "a\u200cb 👩\u200d💻"):
        assert shareable.text(text) == text


def test_a_copy_is_listed_under_its_original_until_that_is_lost(make_repository):
    project = with_a_past(make_repository)
    assert [(copy["of"], copy["anchor"]) for copy in data_of(project.report())["copies"]] == [("cache", TOTAL)]
    (project.repository.root / ".tacitly/lessons/cache.toml").unlink()
    assert (lesson_in(project, "copy")["status"], lesson_in(project, "copy")["proof"]["function"]) == ("stale", ADD)
