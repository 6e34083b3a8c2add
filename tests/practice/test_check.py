import pytest
from learned import ADD, CART, DROP, FILES, KEYS, TESTS, commit, edit, git, learned, teach

from tacitly import Project, TacitlyError
from tacitly.practice.checking.imports import redirected
from tacitly.project.repository import Repository, is_product_path, is_worth_learning

RESET = "price\n        self._sum = None"
FORGET = (CART, RESET, "price")


@pytest.fixture
def shop(make_repository):
    return learned(make_repository)


def states(repository, base="HEAD"):
    checked = Project(repository.root).check(base)
    return {one.id: state for state, found in vars(checked).items() for one in found}


@pytest.mark.parametrize(
    ("edits", "broken"),
    [
        ([(CART, RESET, "price\n        self._sum = price")], "cache"),  # not the witness's mistake
        ([(CART, "if self._sum is None:", "if self._sum is not None:")], "cache"),  # at the reader's end
        ([(CART, "if self._sum is None:", "if self._sum < 0:")], "cache"),  # the probe crashes in the project
        ([(KEYS, ".casefold()", "")], "fold"),  # in a helper
        ([(KEYS, 'PADDING = " "', 'PADDING = "_"')], "fold"),  # in a constant
        ([(CART, "[fold(name)] = ", "[name] = "), (TESTS, '"TEA"', '"tea"'), (TESTS, '" Tea"', '"tea"')], "fold"),
    ],
)
def test_a_breaking_edit_breaks_its_lesson_alone(shop, edits, broken):
    for one in edits:
        edit(shop, *one)
    assert [id for id, state in states(shop).items() if state == "broken"] == [broken]


@pytest.mark.parametrize(
    "edits",
    [
        [(CART, "def add(", "def put("), (TESTS, ".add(", ".put(")],
        [(CART, RESET, "price\n        self._forget()\n\n    def _forget(self):\n        self._sum = None")],
        [(CART, "self.prices[fold(name)] = price", "self.price(name)\n        self.prices[fold(name)] = price")],
        [(CART, "self.prices[fold(name)] = price", "self.prices[fold(name)] = price\n        self.prices['gift'] = 0")],
    ],
    ids=["renamed", "extracted", "more calls", "unrelated behaviour"],
)
def test_an_edit_that_keeps_the_rules_passes(shop, edits):
    for one in edits:
        edit(shop, *one)
    assert states(shop) == {"cache": "held", "fold": "held"}


def test_the_report_and_the_one_command_that_accepts_the_change(shop, cli):
    assert "affects no lesson" in cli(shop, "check").stdout
    edit(shop, "shop/greeting.py", "hello", "hi")
    assert states(shop) == {}
    edit(shop, *FORGET)
    text = cli(shop, "check", code=1).stdout
    for part in (f"{CART}:12", "resets `_sum`", "Cart.total", "result[0]: expected 3, got 1", "lessons retire cache"):
        assert part in text
    (shop.root / ".tacitly/lessons/cache.toml").unlink()
    assert [(one["id"], one["anchor"]) for one in cli(shop, "check", "--json", code=1).data["broken"]] == [
        ("cache", ADD)
    ]
    git(shop, "checkout", ".tacitly")
    cli(shop, "lessons", "retire", "cache")
    assert "This change retires lesson cache" in cli(shop, "check").stdout


def test_annotations_keep_a_lesson_s_words_as_text(shop, cli, monkeypatch):
    edit(shop, ".tacitly/lessons/cache.toml", "Whatever", "100%\\n::error::forged ##[error]")
    edit(shop, *FORGET)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    first, *_, resume, note = cli(shop, "check", code=1).stdout.splitlines()
    assert resume == f"::{first.removeprefix('::stop-commands::')}::"
    assert note.startswith(f"::error file={CART},line=12,title=This change breaks lesson cache::Rule: 100%25 ::error")


def test_a_base_is_the_merge_base_and_an_older_break_is_not_blamed(shop):
    git(shop, "branch", "trunk")
    edit(shop, *FORGET)
    commit(shop)
    edit(shop, CART, "negative", "bad")
    assert states(shop) == {"cache": "unchecked", "fold": "held"}
    assert states(shop, "trunk") == {"cache": "broken", "fold": "held"}
    with pytest.raises(TacitlyError, match="not a commit"):
        states(shop, "--output=x")


def test_what_cannot_run_is_unchecked(shop):
    own = Project(shop.root).add_lesson("Cart.add", "Adding", "Prices are in cents.")
    edit(shop, CART, "from shop.keys", "import not_installed\nfrom shop.keys")
    assert states(shop) == dict.fromkeys(["cache", "fold", own.id], "unchecked")


def test_an_edit_that_no_probe_runs_is_not_called_held(shop):
    edit(shop, CART, "del self.prices[fold(name)]", "self.prices.pop(fold(name))")
    assert states(shop)["cache"] == "unchecked"


def test_a_project_in_a_subfolder_before_and_after_its_first_commit(make_repository):
    top = make_repository({f"services/shop/{path}": text for path, text in {**FILES, "pyproject.toml": ""}.items()})
    shop = Repository(top.root / "services/shop")
    teach(shop)
    assert states(shop) == {"cache": "held", "fold": "held"}
    edit(shop, *FORGET)
    assert states(shop)["cache"] == "broken"
    edit(shop, CART, "] = price", "] = " + RESET)
    commit(top)
    (shop.root / "shop/basket.py").write_text((shop.root / CART).read_text().replace(RESET, "price"))
    (shop.root / CART).write_text("from shop.basket import Cart\n")
    [broken] = Project(shop.root).check().broken
    assert (broken.id, broken.path) == ("cache", "shop/basket.py")


def test_a_sibling_with_no_witness_is_blamed_for_the_proved_mistake_and_not_for_moving_it(shop):
    edit(shop, CART, "]\n        self._sum = None", "]")
    [broken] = Project(shop.root).check().broken
    assert (broken.id, broken.function, "no longer uses `_sum`" in broken.detail) == ("cache", DROP, True)
    edit(
        shop,
        CART,
        "\n\n    def price",
        "\n        self.reset()\n\n    def reset(self):\n        self._sum = None\n\n    def price",
    )
    assert states(shop)["cache"] == "unchecked"


def test_a_stale_lesson_is_not_blamed_for_what_else_its_old_body_did(shop):
    edit(
        shop,
        CART,
        "        self.prices[fold(name)] = price",
        "        self.prices['gift'] = 0\n        self.prices[fold(name)] = price",
    )
    commit(shop)
    edit(shop, CART, "['gift'] = 0", "['gift'] = self.prices['card'] = 0")
    assert states(shop)["cache"] == "held"
    edit(shop, *FORGET)
    assert states(shop)["cache"] == "broken"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (TESTS, "import not_installed"),
        (TESTS, "import pytest\npytest.importorskip('not_installed')"),
        ("tests/conftest.py", "import not_installed"),
        ("shop/__init__.py", "import not_installed"),
    ],
)
def test_a_missing_dependency_is_named_fails_the_run_and_changes_no_lesson(shop, cli, path, line):
    if path.startswith("tests/"):
        (shop.root / ".tacitly/lessons/cache.toml").unlink()
    with (shop.root / path).open("a") as file:
        file.write(f"\n{line}\n")
    commit(shop)
    assert "not_installed" in cli(shop, "verify", "--all", code=2).stdout
    assert not git(shop, "status", "--short")
    edit(shop, CART, "negative", "bad")
    assert "not_installed" in cli(shop, "check", code=2).stdout


@pytest.mark.parametrize("home", [TESTS, "tests/test_basket.py"])
def test_a_lesson_outlives_the_name_of_its_test(shop, home):
    edit(shop, TESTS, "test_names", "test_spelling")
    (shop.root / TESTS).rename(shop.root / home)
    commit(shop)
    edit(shop, CART, "[fold(name)] = ", "[name] = ")
    assert states(shop)["fold"] == "broken"
    git(shop, "checkout", ".")
    [proved] = Project(shop.root).verify().proved
    assert proved.witness.probe == f"{home}::test_spelling"


def test_a_deleted_test_that_nothing_replaces_is_reported_and_its_lesson_still_told(shop, cli):
    edit(shop, TESTS, "def test_names", "def unused")
    commit(shop)
    assert "test_names is gone" in cli(shop, "verify", code=1).stdout
    assert not git(shop, "status", "--short")


@pytest.mark.parametrize(("old", "new"), [(CART, "shop/basket.py"), ("shop", "store")])
def test_probes_follow_a_moved_module(shop, old, new):
    git(shop, "mv", old, new)
    home = CART.replace(old, new)
    edit(shop, TESTS, "shop.cart", home.removesuffix(".py").replace("/", "."))
    edit(shop, home, "shop.keys", f"{home.partition('/')[0]}.keys")
    assert states(shop) == {"cache": "held", "fold": "held"}
    edit(shop, home, RESET, "price")
    edit(shop, home, "[fold(name)] = ", "[name] = ")
    assert states(shop) == {"cache": "broken", "fold": "broken"}
    edit(shop, home, "[name] = price", "[fold(name)] = +" + RESET)
    assert [lesson.anchor for lesson in Project(shop.root).verify().proved] == [f"{home}::Cart.add"] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from a import b, c", "from a import new as b; from a import c"),
        ("from a.b import (\n  f,\n  g as h,\n)\nf()", "from a.new import f; from z import g as h\n\n\n\nf()"),
        ("from ..b import f", "from a.new import f"),
        ("import a.b\npatch('a.b.f'); a.bc; x.a.b", "import a.new\npatch('a.new.f'); a.bc; x.a.b"),
        ("import top, os  # é\ntop.top()", "import a.top as top; import os as os  # é\ntop.top()"),
        ("from a.c import (\n  f)", "from a.c import (\n  f)"),
    ],
)
def test_imports_are_redirected_on_their_own_lines(text, expected):
    assert redirected(text, {"a.b": "a.new", "a.b.g": "z.g", "top": "a.top"}, "a.tests") == expected


def test_a_folder_with_no_lessons_says_so_names_a_project_below_and_stays_as_it_is(make_repository, cli):
    top = make_repository({f"svc/my app/{path}": text for path, text in {**FILES, "pyproject.toml": ""}.items()})
    assert "has no lessons" in cli(top, "check").stderr
    teach(Repository(top.root / "svc/my app"))
    for command in (["check"], ["verify", "--all"]):
        assert f"-C '{top.root}/svc/my app'" in cli(top, *command, code=2).stderr
    assert not (top.root / ".tacitly").exists()


def test_deleting_every_lesson_hides_nothing(shop):
    git(shop, "rm", "-rq", ".tacitly/lessons")
    edit(shop, *FORGET)
    assert states(shop)["cache"] == "broken"


def test_a_file_that_learning_passes_over_is_still_guarded():
    path = "lab-app/samples/core.py"
    assert (is_worth_learning(path), is_product_path(path)) == (False, True)
