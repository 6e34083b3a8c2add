from dataclasses import replace

import pytest
import shop
from agent_at_work import CART, CHECKOUT, Agent, change, taught

from tacitly import Project
from tacitly.graph.outlines import Outlines
from tacitly.lessons.freshness import Freshness
from tacitly.lessons.store import LessonStore
from tacitly.practice.checking.affected import families

LIMITS = {
    "app/__init__.py": "from .limits import *\n",
    "app/limits.py": "LIMIT = 3\nRATE = 2\nUNUSED = 1\n",
    "app/core.py": """
        import app.limits as limits
        from app import LIMIT

        TABLE = {}
        TABLE["a"] = 1
        size = 4


        class Meter:
            STEP = 5

            def read(self, size):
                return LIMIT + limits.RATE + self.STEP + TABLE["a"] + size
    """,
}


@pytest.fixture
def project(make_repository):
    """The rule of `add` rests on `total` too, and has a copy on `checkout`."""
    project = taught(make_repository, rules={})
    lesson = project.add_lesson(shop.ADD, "Always", "add-rule is what `Cart.total` needs, to add the total up")
    store, freshness = LessonStore(project.repository), Freshness(project.repository)
    store.save(replace(lesson, fingerprints=freshness.fingerprints([shop.ADD, shop.TOTAL])))
    copy = replace(lesson, id="copy", anchor=CHECKOUT, propagated_from=lesson.id)
    store.save(replace(copy, fingerprints=freshness.fingerprints([CHECKOUT])))
    return project


def standing(project):
    return [(lesson.anchor, lesson.status) for lesson in project.lessons()]


def test_comments_formatting_and_other_edits_change_nothing(project):
    change(project.repository.root, "class Cart:", "def other():\n    pass\n\n\nclass Cart:  # a cart")
    change(project.repository.root, '("negative price")', "(\n                'negative price',\n            )")
    assert standing(project) == [(shop.ADD, "active"), (CHECKOUT, "active")]


@pytest.mark.parametrize(("old", "new"), [("price < 0", "price < 1"), ("values())", "values(), 1)")])
def test_a_change_at_either_end_is_stale_to_all_but_its_author(project, old, new):
    author = Agent(project)
    assert author.edits(old, new) == {"add"}
    assert standing(project) == [(shop.ADD, "stale"), (CHECKOUT, "stale")]
    assert Agent(project, "other").does("read", path=CART) == set()
    assert project.brief(CART).text == ""
    assert "(Held before the edit)" in Agent(project, agent="helper").text("read", path=CART)
    change(project.repository.root, new, old)
    assert standing(project) == [(shop.ADD, "active"), (CHECKOUT, "active")]


def test_a_copy_goes_stale_alone(project):
    change(project.repository.root, "5)", "6)")
    assert standing(project) == [(shop.ADD, "active"), (CHECKOUT, "stale")]


def test_renamed_functions_keep_their_lessons_in_new_words(project):
    for old, new in (("def add", "def put"), (".add(", ".put("), ("total(", "amount("), ("Cart", "Basket")):
        change(project.repository.root, old, new)
    told = Agent(project).text("read", path=CART, first=8, last=8)
    assert "is what `Basket.amount` needs, to add the total up [Basket.put]" in told
    assert standing(project) == [(f"{CART}::Basket.put", "active"), (CHECKOUT, "active")]


@pytest.mark.parametrize("name", ["checkout", "pay"])
def test_a_moved_function_keeps_its_lessons(project, name):
    root = project.repository.root
    kept, moved = (root / CART).read_text().split("def checkout")
    (root / CART).write_text(kept)
    (root / "shop/till.py").write_text(f"from shop.cart import Cart\n\n\ndef {name}{moved}")
    assert standing(project)[1] == (f"shop/till.py::{name}", "active")
    assert Agent(project).does("read", path="shop/till.py") == {"add"}


def test_a_deleted_function_is_stale(project):
    (project.repository.root / CART).unlink()
    assert standing(project) == [(shop.ADD, "stale"), (CHECKOUT, "stale")]


@pytest.mark.parametrize(
    ("path", "old", "status"),
    [
        ("app/limits.py", "LIMIT = 3", "stale"),
        ("app/limits.py", "RATE = 2", "stale"),
        ("app/core.py", "STEP = 5", "stale"),
        ("app/core.py", '"a"] = 1', "stale"),
        ("app/limits.py", "UNUSED = 1", "active"),
        ("app/core.py", "size = 4", "active"),
    ],
)
def test_the_constants_that_a_function_reads_are_part_of_it(make_repository, path, old, status):
    project = taught(make_repository, LIMITS, {"Meter.read": "meter-rule"})
    assert Agent(project).edits(old, f"{old}0", path) == ({"meter"} if status == "stale" else set())
    assert project.lessons()[0].status == status


def test_an_outline_has_the_graphs_ids_and_fingerprints(make_repository):
    source = """
        class A:
            @property
            def x(self): return lambda: 1
            @x.setter
            def x(self, value):
                def inner(): pass
            @overload
            def y(self): ...
            def y(self): pass
        try:
            def f(): return 1
        except E:
            def f(): return 2
        else:
            def f(): return 3
        match m:
            case 1:
                async def f(): return 4
    """
    project = taught(make_repository, {"a.py": source}, {})
    project.graph()
    outlines = Outlines(project.repository)
    assert len(outlines.indexed("a.py")) == 8
    assert outlines.indexed("a.py") == outlines.spans("a.py")


def test_a_moved_folder_is_followed_without_comparing_each_function_with_each(make_repository, monkeypatch):
    files = {f"old/m{m}.py": "".join(f"def f{m}_{n}(): return {m}, {n}\n" for n in range(4)) for m in range(4)}
    project = Project(make_repository(files).root)
    for function in project.graph().functions():
        project.add_lesson(function.id, "Always", function.name)
    (project.repository.root / "old").rename(project.repository.root / "new")
    monkeypatch.setattr("tacitly.lessons.moves._syntax", lambda *_: pytest.fail("it was fingerprinted again"))
    assert standing(project) == [(function.id, "active") for function in project.graph().functions()] != []
    assert [lesson.content for lesson in project.lessons("f2_1")] == ["f2_1"]


@pytest.mark.parametrize(
    ("heirs", "content"),
    [({"a": "b", "b": "c"}, "c"), ({"a": "copy of c"}, "c"), ({"a": "gone"}, None), ({"a": "b", "b": "a"}, None)],
)
def test_a_copy_follows_its_original_through_merges(project, heirs, content):
    store = LessonStore(project.repository)
    model = replace(store.get("copy"), propagated_from="")
    for id in "abc":
        state = {"status": "retired", "reason": f"merged into {heirs[id]}"} if id in heirs else {}
        store.save(replace(model, id=id, content=id, **state))
        store.save(replace(model, id=f"copy of {id}", propagated_from=id))
    copy = project.lesson("copy of a")
    assert (copy.content if copy.status == "active" else None) == content
    live = [family for family in families(store.all()) if family.lesson.status == "active"]
    heads = [family.lesson.id for family in live if copy.id in {member.id for member in family.members}]
    assert heads == [content] * bool(content)
