import subprocess
import sys
from dataclasses import replace

import pytest

from tacitly.trials.copies import files_to_copy, import_roots, mirror
from tacitly.trials.environment import Environment
from tacitly.trials.interpreter import find_interpreter


def test_ignored_secrets_stay_out_and_build_products_come_along(make_repository):
    names = [
        "pkg/__init__.py",
        "pkg/_version.py",
        "pkg/fast.so",
        "pkg/keys.py",
        ".env",
        ".env.example",
        "old.pyc",
    ]
    repository = make_repository({".gitignore": "keys.py\n_version.py\n*.so\n", **dict.fromkeys(names, "")})
    assert files_to_copy(repository) == [
        ".env.example",
        ".gitignore",
        "pkg/__init__.py",
        "pkg/_version.py",
        "pkg/fast.so",
    ]


def test_mirroring_undoes_changes_without_following_links(make_repository, tmp_path):
    source = make_repository({"pkg/a.py": "a", "b.py": "b"}).root
    outside, copy = tmp_path / "outside", tmp_path / "copy"
    outside.mkdir()
    copy.mkdir()
    (copy / "pkg").symlink_to(outside)
    (copy / "b.py").write_text("changed")
    (copy / "extra.txt").write_text("")
    mirror(source, ["pkg/a.py", "b.py"], copy)
    assert {p.relative_to(copy).as_posix(): p.read_text() for p in copy.rglob("*.*")} == {
        "pkg/a.py": "a",
        "b.py": "b",
    }
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("files", "roots"),
    [
        (["pkg/__init__.py", "pkg/sub/__init__.py"], [""]),
        (["src/pkg/__init__.py", "examples/demo/app/__init__.py"], ["", "src"]),
        (["src/namespace/part/a.py"], ["", "src"]),
        (
            ["libs/a/pyproject.toml", "libs/a/src/a/__init__.py", "web/site_/__init__.py"],
            ["", "libs/a/src", "web"],
        ),
        (["app/email/__init__.py"], [""]),
    ],
)
def test_import_roots(files, roots):
    assert import_roots(files) == roots


def test_a_submodule_is_copied(make_repository):
    repository = make_repository({".gitmodules": "", "lib/code.py": ""})
    subprocess.run(["git", "init", "-q", "lib"], cwd=repository.root, check=True)
    link = ["git", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib"]
    subprocess.run(link, cwd=repository.root, check=True)
    assert files_to_copy(repository) == [".gitmodules", "lib/code.py"]


def test_a_malformed_ignore_line_matches_nothing(make_repository):
    repository = make_repository({".gitignore": "build\\\n!\n*.log", "a.py": "", "a.log": ""}, git=False)
    assert files_to_copy(repository) == [".gitignore", "a.py"]


def test_installed_copies_are_hidden_but_not_their_namespace_s_other_parts(make_repository, tmp_path):
    repository = make_repository({"src/pkg/__init__.py": "", "src/pkg/a.py": "", "src/space/ours.py": ""})
    names = ["pkg/__init__.py", "space/ours.py", "space/__pycache__/ours.cpython-311.pyc", "space/theirs.py"]
    site = make_repository(dict.fromkeys(names, ""), git=False, name="site").root
    interpreter = replace(find_interpreter(repository, sys.executable), site_folders=(site,))
    hidden = Environment(repository, interpreter).originals
    assert hidden == (repository.root, site / "pkg", site / names[1], site / names[2])
