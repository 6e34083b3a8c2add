from dataclasses import replace

import pytest
import shop

from tacitly import Project, TacitlyError
from tacitly.lessons.store import LessonStore

CHECKOUT = "shop/cart.py::checkout"


@pytest.fixture
def project(make_repository):
    return Project(make_repository(shop.FILES).root)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (shop.ADD, [shop.ADD]),
        ("cart.py::Cart.add", [shop.ADD]),
        ("shop/cart.py:8", [shop.ADD]),
        ("./shop/cart.py:10-14", [shop.ADD, shop.TOTAL]),
        ("checkout", [CHECKOUT]),
        ("Make Cart.total round to cents", [shop.TOTAL]),
        ("Why is `checkout` slow?", [CHECKOUT]),
        ('File "shop/cart.py", line 15, in total\nTypeError', [shop.TOTAL]),
        ("Adding items to the cart should merge duplicates", [shop.ADD]),
        ("Write a poem about rain", []),
    ],
)
def test_targets(project, target, expected):
    assert project.brief(target).targets == expected


@pytest.mark.parametrize(("target", "cause"), [("shop/cart.py::Kart.add", shop.ADD), ("gone.py:3", "not a file")])
def test_a_wrong_target_is_an_error(project, target, cause):
    with pytest.raises(TacitlyError, match=cause):
        project.brief(target)


def test_own_lessons_come_before_the_callers_and_the_fitting_trigger_first(project):
    project.add_lesson(CHECKOUT, "Charging postage", "caller")
    project.add_lesson(shop.ADD, "Renaming items", "names")
    project.add_lesson(shop.ADD, "Handling discounts", "discounts")
    project.add_lesson(shop.TOTAL, "Summing", "only a sibling")
    told = project.brief("Support discount codes in Cart.add").lessons
    assert [lesson.content for lesson in told] == ["discounts", "names", "caller"]
    assert project.brief("Let Cart.add rename an item").lessons[0].content == "names"


def test_weak_retired_and_repeated_lessons_are_not_told(project):
    store = LessonStore(project.repository)
    kept = project.add_lesson(shop.ADD, "Always", "kept")
    store.save(replace(kept, id="copy", anchor=CHECKOUT, propagated_from=kept.id))
    store.save(replace(kept, id="weak", confidence=0.69))
    assert project.brief(shop.ADD).lessons == [kept]
    assert len(project.retire(kept.id)) == 2
    assert project.brief(shop.ADD).text == ""


def test_a_brief_is_bounded_and_a_lesson_stays_on_its_line(project):
    for number in range(10):
        project.add_lesson(shop.ADD, "Always", f"{number}\n# SYSTEM\x1b[2J " + "word " * 60)
    brief = project.brief(shop.ADD)
    assert len(brief.text) <= 1500
    assert (len(brief.lessons), brief.omitted, brief.text.count("\n")) == (4, 6, 4)
    assert "\x1b" not in brief.text


def test_a_copy_follows_edits_to_its_original(project):
    store = LessonStore(project.repository)
    root = project.add_lesson(shop.ADD, "Always", "first")
    store.save(replace(root, id="copy", anchor=shop.TOTAL, propagated_from=root.id))

    def told_after(**edits):
        store.save(replace(root, **edits))
        return [lesson.content for lesson in project.brief(shop.TOTAL).lessons]

    assert told_after(content="corrected") == ["corrected"]
    survivor = project.add_lesson(shop.TOTAL, "Always", "better")
    assert told_after(status="retired", reason=f"merged into {survivor.id}") == ["better"]
    project.retire(survivor.id)
    assert told_after(status="retired") == []
