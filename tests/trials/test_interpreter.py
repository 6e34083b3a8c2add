import base64
import hashlib
import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tacitly.project.errors import TacitlyError
from tacitly.project.repository import Repository
from tacitly.trials.interpreter import find_interpreter


@pytest.fixture
def repository(make_repository, tmp_path, monkeypatch):
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX", "XDG_CACHE_HOME", "POETRY_CACHE_DIR", "WORKON_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return make_repository({"src/app.py": ""})


def make_environment(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


def test_describes_a_named_interpreter(repository):
    interpreter = find_interpreter(repository, sys.executable)
    assert interpreter.executable == Path(sys.executable)
    assert interpreter.version == sys.version_info[:3]
    assert interpreter.has_pytest
    assert Path(pytest.__file__).parents[1] in interpreter.site_folders
    assert {Path(sys.prefix), Path(sys.base_prefix)} <= set(interpreter.folders)


def test_each_source_outranks_the_one_before(repository, tmp_path, monkeypatch):
    def chooses(folder, found_by, python=None):
        make_environment(folder)
        interpreter = find_interpreter(repository, python)
        assert (interpreter.executable.parent, interpreter.found_by) == (folder / "bin", found_by)
        assert not interpreter.has_pytest

    monkeypatch.setenv("PATH", str(tmp_path / "system/bin"), prepend=":")
    chooses(tmp_path / "system", "python3 on PATH")
    pipenv = tmp_path / "home/.local/share/virtualenvs/repo-abc"
    pipenv.mkdir(parents=True)
    (pipenv / ".project").write_text(str(repository.root))
    chooses(pipenv, "Pipenv")
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(repository.root)).digest()).decode()[:8]
    chooses(tmp_path / f"home/.cache/pypoetry/virtualenvs/repo-{digest}-py3.11", "Poetry")
    for variable in ("CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
        chooses(tmp_path / variable, variable)
    for name in (".odd", ".venv"):
        chooses(repository.root / name, f"{name} in the repository")
    chooses(tmp_path / "named", "--python", str(tmp_path / "named"))
    chooses(tmp_path / "system", "--python", "python3")


def test_a_committed_environment_is_not_chosen(repository, monkeypatch):
    make_environment(repository.root / ".venv")
    subprocess.run(["git", "add", "-f", ".venv"], cwd=repository.root, check=True)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert find_interpreter(repository).found_by == "VIRTUAL_ENV"


def test_folders_hold_other_projects_only_and_no_project_code_runs(repository, tmp_path, monkeypatch):
    root, site = repository.root, make_environment(repository.root / ".venv")
    for name in ("other/src", "hooked", "home"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("src/sitecustomize.py", "src/app.py", "json.py"):
        (root / name).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    lines = [root, root / "src", tmp_path / "other/src", tmp_path / "home", "/", "import app"]
    (site / "editable.pth").write_text("\n".join(map(str, lines)))
    for name in ("other", "hooked", "repo"):
        (site / f"{name}-1.dist-info").mkdir()
        origin = {"url": (tmp_path / name).as_uri(), "dir_info": {"editable": True}}
        (site / f"{name}-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", str(root))

    folders = set(find_interpreter(repository).folders) - {Path(sys.base_prefix)}
    assert {f.resolve() for f in folders} == {
        root / ".venv",
        site,
        tmp_path / "other/src",
        tmp_path / "hooked",
    }
    assert not (tmp_path / "ran").exists()


def test_an_environment_made_in_the_root_does_not_expose_it(repository):
    make_environment(repository.root)
    folders = find_interpreter(repository, str(repository.root)).folders
    assert repository.root not in folders
    assert repository.root / "pyvenv.cfg" in folders


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "is not a program"),
        ("exit 1", "does not run as Python"),
        ("""echo '["python", [3, 8, 1], [], []]'""", r"is Python 3\.8; 3\.9 or later"),
    ],
)
def test_says_what_is_wrong(repository, tmp_path, script, message):
    program = tmp_path / "python"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    with pytest.raises(TacitlyError, match=message):
        find_interpreter(repository, str(program))


def test_the_environment_that_pre_commit_made_for_tacitly_is_not_the_project_s(make_repository, monkeypatch):
    repository = make_repository({"a.py": ""})
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert find_interpreter(repository).found_by == "VIRTUAL_ENV"
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert find_interpreter(repository).found_by != "VIRTUAL_ENV"


def test_a_monorepos_environment_is_found_from_a_member_and_from_the_top(repository):
    make_environment(repository.root / "backend/.venv")
    assert find_interpreter(repository).found_by == "backend/.venv in the repository"
    make_environment(repository.root / ".venv")
    member = Repository(repository.root / "src")
    assert find_interpreter(member).executable == repository.root / ".venv/bin/python"
    subprocess.run(["git", "add", "-f", ".venv"], cwd=repository.root, check=True)
    assert find_interpreter(member).found_by == "python3 on PATH"
