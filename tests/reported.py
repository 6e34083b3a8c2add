"""Projects to report on: one with a past, and one in which every text is hostile."""

import json
import re
from dataclasses import replace
from pathlib import Path

from agent_at_work import Agent
from learned import ADD, CART, PRICE, TOTAL, commit, edit, learned

from tacitly import Project
from tacitly.lessons.lesson import Lesson, Witness
from tacitly.lessons.store import LessonStore
from tacitly.practice.checking.checked import Checked, Finding
from tacitly.report.catches import record_check

HOSTILE = [
    "</script><script>window.hacked = 1</script>",
    "<!--<script>",
    "<img src=x onerror='window.hacked = 1'>",
    "[x](javascript:window.hacked=1) <a href='javascript:window.hacked=1'>x</a>",
    "</title></style><meta http-equiv=refresh content='0;url=#hacked'>",
    "$data ${script} &lt; __proto__",
]
INVISIBLE = {
    "\u2028": r"\u2028",
    "\u202e": r"\u202e",
    "\u2066": r"\u2066",
    "\x1b": r"\x1b",
    "\U000e0041": r"\U000e0041",
}
HOSTILE_TEXT = " ".join([*HOSTILE, *INVISIBLE, "W" * 3000])
HOSTILE_PATH = "<img src=x onerror=hacked=1>/<!-- '%#$(id)\".py"


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page.path).read_text(), re.DOTALL)[1])


def catch(repository, id, detail):
    lesson = LessonStore(repository).get(id)
    found = Finding(
        **vars(lesson), path=lesson.anchor.partition("::")[0], line=3, function=lesson.anchor, detail=detail
    )
    record_check(repository, Checked([found]))


def with_a_past(make_repository):
    """`cache` was committed at 0.9 and then 0.8, told in a task that passed and in one that failed, and broken once."""
    repository = learned(make_repository)
    project, store = Project(repository.root), LessonStore(repository)
    store.add(replace(store.get("cache"), id="copy", anchor=TOTAL, trigger="Summing", propagated_from="cache"))
    store.add(replace(store.get("fold"), id="old", anchor=PRICE, status="retired", reason="merged into fold"))
    edit(repository, ".tacitly/lessons/cache.toml", "confidence = 0.9", "confidence = 0.8")
    commit(repository)
    for conversation, passed in (("first-session", True), ("second-session", False)):
        Agent(project, conversation).text("read", path=CART)
        project.outcome(passed, conversation)
    catch(repository, "cache", f"{ADD} gave 1 for 3")
    return project


def hostile(make_repository):
    source = f"def constructor():\n    {HOSTILE_TEXT!r}\n    return __proto__()\n\n\ndef __proto__():\n    return 1\n"
    project = Project(
        make_repository({HOSTILE_PATH: source, "<b>.py": "def ("}, name="<img src=x onerror=hacked=1>").root
    )
    anchor, store = f"{HOSTILE_PATH}::constructor", LessonStore(project.repository)
    texts = dict.fromkeys(("watched", "probe", "expected", "actual", "probe_code", "attempt"), HOSTILE_TEXT)
    lesson = Lesson(
        id="__proto__",
        anchor=anchor,
        **dict.fromkeys(("trigger", "content", "evidence"), HOSTILE_TEXT),
        confidence=0.9,
        related=[HOSTILE_TEXT, "javascript:window.hacked=1"],
        sources={HOSTILE_TEXT: 0.5, anchor: 0.8},
        witness=Witness(function=anchor, where=[HOSTILE_TEXT], **texts),
    )
    store.add(lesson)
    store.add(replace(lesson, id="<img onerror=x>", anchor=HOSTILE_TEXT, status="stale", reason=HOSTILE_TEXT))
    store.add(replace(lesson, id="copy", anchor=f"{HOSTILE_PATH}::__proto__", propagated_from="__proto__"))
    Agent(project).text("read", path=HOSTILE_PATH)
    catch(project.repository, "__proto__", HOSTILE_TEXT + "\ud800")
    return project
