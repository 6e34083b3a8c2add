"""Times `tacitly report` on a repository, and then the page in Chromium: opening, searching and drawing."""

import argparse
import random
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tacitly import Project

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
TYPE = """text => {
    const box = document.querySelector("input");
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return document.body.offsetHeight;
}"""
VISIT = """fragment => new Promise(done => {
    addEventListener("hashchange", () => done(document.body.offsetHeight), { once: true });
    location.hash = fragment;
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    project = Project(parser.parse_args().repository)
    lessons, graph = project.lessons(), project.graph()
    anchors = sorted({lesson.anchor for lesson in lessons})
    busiest = max((one.id for one in graph.functions() if not one.is_test), key=lambda id: len(graph.callers(id)))
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        start = time.process_time()
        written = project.report(Path(folder, "report.html"))
        print(f"write: {time.process_time() - start:.1f} s, {written.bytes / 1e6:.1f} MB", written)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(offline=True)
        page.set_default_timeout(0)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent() -> float:
            """The processor time of the page's thread, which other work on the machine leaves alone."""
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(one["value"] for one in metrics if one["name"] == "TaskDuration") * 1000

        def measure(name: str, script: str, arguments: list[str]) -> None:
            times = []
            for argument in arguments:
                before = spent()
                page.evaluate(script, argument)
                times.append(spent() - before)
            print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")

        page.goto(Path(written.path).as_uri())
        page.wait_for_selector("h1")
        print(f"open: {spent():.0f} ms")
        keys = [query[: end + 1] for query in ("queryset filter", "reset cache") for end in range(len(query))]
        measure("a key in the search", TYPE, keys)
        chance = random.Random(0)
        measure("a function", VISIT, [f"function={id}" for id in {busiest, *chance.sample(anchors, 20)}])
        measure("a lesson", VISIT, [f"lesson={lesson.id}" for lesson in chance.sample(lessons, 20)])


if __name__ == "__main__":
    main()
