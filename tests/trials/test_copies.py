import pytest

from tacitly.trials.copies import files_to_copy, import_roots, mirror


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
