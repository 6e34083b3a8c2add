"""The report in Chromium. Each test also fails if the page logs an error or asks for anything."""

import re
import shutil
from importlib.metadata import PackageNotFoundError
from pathlib import Path
from urllib.parse import quote

import pytest
from learned import ADD, TOTAL
from playwright.sync_api import expect, sync_playwright
from reported import HOSTILE, HOSTILE_PATH, INVISIBLE, hostile, with_a_past

from tacitly import Project
from tacitly.report import document

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PAGES = ["overview", "gaps", "delivered", "caught"]
OVERFLOW = "[document.documentElement, document.querySelector('main')].some(one => one.scrollWidth > one.clientWidth)"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*OFFLINE, "--disable-sync", "--no-first-run"])


@pytest.fixture
def opened(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def open_report(project, fragment=""):
        address = Path(project.report().path).as_uri()
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.goto(f"{address}#{fragment}")
        page.faults = faults
        return page

    yield open_report
    page.close()
    assert faults == []


def visit(page, fragment):
    """The text of that view."""
    change = "to => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = to })"
    page.evaluate(change, fragment)
    return page.locator("#view").text_content()


def test_a_lesson_shows_its_diff_proof_past_and_places(opened, make_repository):
    page = opened(with_a_past(make_repository), "lesson=cache")
    expect(page.locator("h1")).to_have_text("Changing prices")
    expect(page.locator(".diff :is(del, ins)")).to_have_text(["self._sum = None", "pass"])
    expect(page.locator(".pair pre")).to_have_text(["3", "1"])
    expect(page.locator(".records b")).to_have_text(["0.67", "0.84", "0.80", "0.90"])
    heights = page.locator(".chart circle").evaluate_all("dots => dots.map(dot => -dot.cy.baseVal.value)")
    assert heights[0] > heights[2] > heights[1] > heights[3] == heights[4]
    expect(page.locator(".notice")).to_contain_text("under 0.7")
    expect(page.locator(".catch")).to_contain_text("gave 1 for 3")

    page.locator("spaday-dagre a", has_text="Cart.total").click()
    expect(page.locator("h1")).to_have_text("Cart.total")
    assert page.url.endswith(f"#function={TOTAL}")
    expect(page.locator(".lesson")).to_contain_text(re.compile(r"Summing.*propagated from Cart\.add"))
    page.go_back()
    expect(page.locator("h1")).to_have_text("Changing prices")

    assert "Summing" in visit(page, "lesson=copy")
    assert "merged into fold" in visit(page, "lesson=old")
    assert re.search("task failed.*task passed", visit(page, "delivered"))
    assert "gave 1 for 3" in visit(page, "caught")
    assert "No such lesson" in visit(page, "lesson=%E0%A4%A")
    assert "No such function" in visit(page, "function=constructor")


def test_the_graph_and_the_search_work_by_keyboard(opened, make_repository):
    page = opened(with_a_past(make_repository))
    page.keyboard.press("/")
    page.keyboard.type("CART.ADD")
    expect(page.locator("#found")).to_have_text("1 function, 2 lessons")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Cart.add")
    boxes = {node.text_content().split()[0]: node.bounding_box() for node in page.locator("[data-node-id]").all()}
    assert boxes["Cart.total"]["x"] < boxes["Cart.add"]["x"] < boxes["fold"]["x"]
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('spaday-dagre') !== null")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).not_to_have_text("Cart.add")

    page.keyboard.press("/")
    page.keyboard.type("expects keys")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#results [aria-current]")).to_be_focused()
    assert page.url.endswith("#lesson=fold")
    visit(page, "search=(no such.*words")
    expect(page.locator("#found")).to_have_text("0 functions, 0 lessons")
    visit(page, "lessons=retired")
    expect(page.locator("#results a")).to_have_attribute("href", "#lesson=old")


def test_hostile_text_stays_text_in_a_wide_and_a_narrow_window(opened, make_repository):
    page = opened(hostile(make_repository), "lesson=__proto__")
    for part in ("h1", ".rule", ".diff ins", ".seen.good pre", ".probe pre", ".catch pre"):
        text = "".join(page.locator(part).all_text_contents())
        assert all(words in text for words in [*HOSTILE, *INVISIBLE.values()]), part
    links = page.locator("spaday-dagre a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert len(links) == 4
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 720})
        for fragment in [*PAGES, *links, f"lesson={quote('<img onerror=x>')}", "lesson=copy", "search=script"]:
            text = visit(page, fragment)
            assert "No such" not in text and not INVISIBLE.keys() & set(text), fragment
            assert not page.evaluate(OVERFLOW), (width, fragment)
            assert page.locator("img, body meta, a:not([href^='#'])").count() == 0
    assert (page.evaluate("window.hacked"), page.locator("script").count()) == (None, 3)
    assert page.title().startswith("<img src=x")
    assert HOSTILE_PATH in visit(page, f"function={quote(HOSTILE_PATH)}::constructor")


def test_the_policy_refuses_requests_and_injected_markup(opened, make_repository, tmp_path):
    (tmp_path / "own.txt").write_text("mine")
    page = opened(Project(make_repository({}).root))
    refused = """address => new Promise(done => {
        addEventListener("securitypolicyviolation", event => done(event.effectiveDirective));
        fetch(address).catch(() => {});
    })"""
    assert page.evaluate(refused, (tmp_path / "own.txt").as_uri()) == "connect-src"
    assert "TrustedHTML" in page.evaluate(
        "() => { try { document.body.innerHTML = '<b>' } catch (e) { return `${e}` } }"
    )
    page.wait_for_timeout(100)
    page.faults.clear()


def test_an_empty_project_says_what_to_do_in_light_and_dark(opened, make_repository):
    page = opened(Project(make_repository({"notes.txt": ""}, git=False).root), "start")
    texts = [visit(page, name) for name in PAGES]
    assert "Nothing has been learned" in texts[0] and "no Python functions" in texts[1]
    assert "tacitly install" in texts[2] and "tacitly check" in texts[3]
    assert not re.search("undefined|null|NaN|false", " ".join(texts))
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        styles = page.evaluate(
            "(({color, backgroundColor}) => [color, backgroundColor])(getComputedStyle(document.body))"
        )
        text, ground = (int(re.findall(r"\d+", colour)[1]) for colour in styles)
        assert (ground - text if scheme == "light" else text - ground) > 180


def test_a_crowded_function_draws_a_few_neighbours_and_lists_them_all(opened, make_repository):
    source = "def hub(): pass\n" + "".join(f"def caller_{number}(): hub()\n" for number in range(20))
    project = Project(make_repository({"it's.py": source}).root)
    project.add_lesson("caller_13", "Always", "Call `hub`.")
    page = opened(project, "function=it's.py::hub")
    expect(page.locator("[data-node-id]")).to_have_count(9)
    expect(page.locator("[data-node-id].taught")).to_contain_text("caller_13")
    expect(page.locator("figcaption")).to_contain_text("12 more")
    expect(page.locator(".command")).to_have_text("tacitly learn --only 'it'\\''s.py::hub'")
    for _ in range(2):
        page.locator("#view .more:visible").click()
    expect(page.locator("section", has_text="Called by").locator("li")).to_have_count(20)
    expect(page.locator("#view .more:visible")).to_have_count(0)


def test_without_the_graph_library_neighbours_are_still_listed(opened, make_repository, monkeypatch):
    def missing(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(document, "distribution", missing)
    page = opened(with_a_past(make_repository), f"function={ADD}")
    expect(page.locator("section", has_text="Its state is read by")).to_contain_text("Cart.total")
    expect(page.locator("spaday-dagre")).to_have_count(0)
