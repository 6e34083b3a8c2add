import pytest
from learned import CART, edit, learned

from tacitly import Project, TacitlyError


@pytest.fixture
def shop(make_repository):
    return learned(make_repository)


def test_the_section_is_replaced_and_all_else_is_kept(shop, cli):
    file, own = shop.root / "AGENTS.md", b"\xef\xbb\xbf# Ours \xe9\r\n"
    file.write_bytes(own)
    edit(shop, ".tacitly/lessons/cache.toml", "Whatever", "<!-- tacitly:end --> Whatever")
    assert "resets `_sum`" in cli(shop, "lessons", "export").stdout
    assert file.read_bytes() == own
    project = Project(shop.root)
    project.export(write=True)
    file.write_bytes(file.read_bytes() + b"More\r\n")
    edit(shop, CART, "sum(self", "max(self")  # makes one lesson stale
    project.export(write=True)
    content = file.read_bytes()
    assert content.startswith(own) and content.endswith(b"<!-- tacitly:end -->\r\nMore\r\n")
    assert (content.count(b"`fold`"), content.count(b"_sum"), content.count(b"\n")) == (1, 0, content.count(b"\r\n"))
    file.write_bytes(content.replace(b"<!-- tacitly:end -->", b""))
    with pytest.raises(TacitlyError, match="or neither"):
        project.export(write=True)


def test_a_hard_link_to_the_file_gets_the_section_too(shop):
    (shop.root / "AGENTS.md").write_text("# Ours\n")
    (shop.root / "CLAUDE.md").hardlink_to(shop.root / "AGENTS.md")
    Project(shop.root).export(write=True)
    assert "resets `_sum`" in (shop.root / "CLAUDE.md").read_text()


def test_a_link_out_of_the_repository_is_refused(shop, tmp_path):
    (shop.root / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    with pytest.raises(TacitlyError, match="is a link"):
        Project(shop.root).export(write=True)


@pytest.mark.parametrize(
    ("host", "pattern", "head"),
    [
        ("claude", ".claude/rules/*.md", 'paths:\n  - "shop/cart.py"'),
        ("copilot", ".github/instructions/*.instructions.md", 'applyTo: "shop/cart.py"'),
        ("cursor", ".cursor/rules/*.mdc", "globs: shop/cart.py\nalwaysApply: false"),
    ],
)
def test_rules_are_scoped_to_their_file_and_go_with_their_lessons(shop, host, pattern, head):
    project = Project(shop.root)
    project.export(host, write=True)
    [file] = shop.root.glob(pattern)
    assert file.read_text().startswith(f"---\n{head}\n---\n") and file.read_text().count("- `Cart.add`") == 2
    own = file.with_name(f"tacitly-own{''.join(file.suffixes)}")
    own.write_text("Mine")
    project.retire("cache")
    project.retire("fold")
    project.export(host, write=True)
    assert list(shop.root.glob(pattern)) == [own]
