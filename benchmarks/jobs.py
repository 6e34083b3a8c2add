"""The rows of breadth.py. A job is a generator: for each run it prepares, and yields the step that is timed."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from uuid import uuid4

from subject import Subject, tool_event
from trees import EXAMPLES

from tacitly.cli import tacitly

sys.path.append(str(EXAMPLES.with_name("tests")))
from loopback import Answer, Loopback, Reply, in_turn

Job = Callable[[Subject], Iterator[Callable[[], object]]]
ONCE, FEW, MANY = 1, 3, 15
HOOK = "tacitly hook claude"
INGEST = "helpdesk/ingest.py"
SIGNALS = "{it.examples}/signals/van.dbc"
REQUEST = "read the speed of the vehicle"
FUNCTION = "{it.function.id}"
TASK = "Make `{it.function.qualname}` accept an empty value"


def command(line: str, runs: int = FEW, before=lambda it: None, codes=(0,), first="", resets=False) -> Job:
    """`before` prepares each run, and may give a hook's event. The command `first` prepares them all."""

    def job(it):
        if first:
            it.run(first)
        for _ in it.turns(runs):
            yield partial(it.run, line, before(it), codes)
        if resets:
            it.reset()

    return job


def cli(line: str, *arguments, **choices) -> Job:
    return command(f"tacitly {line}", *arguments, **choices)


def warm(step: Callable[[Subject], object], runs: int = MANY, is_served: bool = False) -> Job:
    """In a process that has done it before: this one, or an MCP server."""

    def job(it):
        if is_served:
            it.connect()
        step(it)
        for _ in it.turns(runs):
            yield partial(step, it)

    return job


def after(line: str):
    def before(it):
        it.run(line)

    return before


def every_help(it):
    for name, group in tacitly.commands.items():
        for inner in ["", *getattr(group, "commands", ())]:
            yield partial(it.run, f"tacitly {name} {inner} --help")


def append(it: Subject, *lines: str) -> dict:
    """Add lines after the turn's function, at its margin, and give the event that a host would send."""
    it.close()
    function = it.function
    text = (it.root / function.path).read_text().splitlines(keepends=True)
    old = text[function.line - 1 : function.end_line]
    # The comment makes it a version of the file that no cache has seen.
    added = [f"{old[0].removesuffix(old[0].lstrip())}{line}  # {uuid4()}\n" for line in lines]
    it.write(function.path, "".join([*text[: function.end_line], *added, *text[function.end_line :]]))
    given = {"file_path": function.path, "old_string": "".join(old), "new_string": "".join(old + added)}
    return tool_event("Edit", given)


def edit(it):
    return append(it, "    changed = 1")


def change_result(it, refresh="tacitly index"):
    """An object of a new class moves lines, and may change what callers get."""
    it.close()
    it.run(refresh)
    append(it, "    class Added: ...", "    return Added()")


def refactor(it):
    """Harmlessly, a function that proved lessons are about."""
    it.close()
    it.write(INGEST, (it.root / INGEST).read_text().replace("len(paragraphs)", "sum(1 for _ in paragraphs)"))
    return {"hook_event_name": "Stop"}


def move_folder(it):
    folder = (it.root / it.function.path).parent
    it.callback(folder.rename(folder.with_name("moved")).rename, folder)


def read(it, **span):
    return tool_event("Read", {"file_path": str(it.root / it.function.path), **span})


def grep(it):
    line = f"grep -rnw --include=*.py {it.function.name} {it.function.path.partition('/')[0]} | head -100"
    return tool_event("Bash", {"command": line}, stdout=it.run(f"sh -c '{line}'"))


def prompt(text: str):
    return lambda it: {"hook_event_name": "UserPromptSubmit", "prompt": text.format(it=it)}


def tell(it):
    if not it.run(HOOK, read(it)):
        raise RuntimeError("The hook told no lesson.")


def solve(it):
    change = {"path": INGEST, "old": "raise NotImplementedError", "new": "return len(entries)"}
    with Loopback(in_turn(Reply(calls=[("edit", change)]), Answer({"summary": "Done."}))) as server:
        model = f"--model openai:any --base-url {server.openai_url} --refiner none"
        yield partial(it.run, f"tacitly solve 'Implement ingest_faq' {model}", None, (0, 1))
        if len(server.requests) < 2:
            raise RuntimeError("The model was not asked.")


def free_question(it):
    if not it.project.work.open():
        it.run("tacitly learn --model work --only ingest_article")
    it.question = it.project.work.open()[0].id
    it.project.work.release(it.question)


def stock(it):
    """A package, a catalogue and the cases in that package's docstrings."""
    it.project.library.refresh()
    if len(it.project.library.sources()) < 2 or not it.project.library.cases.all():
        it.run(f"tacitly library add packaging {SIGNALS}")
        it.run("tacitly cases harvest --all packaging")


COLD, NEW_CLONE = "`index`, from nothing", "`brief ID`, no lesson read yet"
JOBS: dict[str, Job] = {
    COLD: cli("index", ONCE, lambda it: it.forget("graph")),
    "`python -c 'import sqlite3, json'`": command("python -c 'import sqlite3, json'", MANY),
    "`--help`": cli("--help", MANY),
    "`--help` of each command": every_help,
    "Hook: a read of 40 lines": command(HOOK, MANY, lambda it: read(it, offset=it.function.line, limit=40)),
    "Hook: a read of a whole file": command(HOOK, MANY, read),
    "Hook: `grep -rn`": command(HOOK, MANY, grep),
    "Hook: an unrelated command": command(HOOK, MANY, lambda it: tool_event("Bash", {"command": "git status"})),
    "Hook: a prompt with a name": command(HOOK, MANY, prompt(TASK)),
    "Hook: a prompt in words": command(HOOK, MANY, prompt("Fix this: {it.function.summary}")),
    "Hook: an edit": command(HOOK, MANY, edit),
    "Hook: a new function": command(HOOK, MANY, lambda it: append(it, f"def added(): {it.function.name}()")),
    "Hook: the end of a turn": command(HOOK, FEW, refactor),
    "Hook: the same, with `--check`": command(f"{HOOK} --check", FEW, refactor, first="tacitly install claude --check"),
    "`uninstall`": cli("uninstall claude", FEW, after("tacitly install claude")),
    "`install`": cli("install claude", FEW, after("tacitly uninstall claude"), resets=True),
    "MCP: starting": lambda it: iter([it.connect]),
    "MCP: `brief` of an id": warm(lambda it: it.call("brief", target=it.function.id), MANY, True),
    "MCP: `brief` of a task": warm(lambda it: it.call("brief", target=TASK.format(it=it)), MANY, True),
    "MCP: `retrieve`": warm(lambda it: it.call("retrieve", task=REQUEST), MANY, True),
    "Python: `brief`": warm(lambda it: it.project.brief(it.function.id), FEW),
    "Python: `function`": warm(lambda it: it.project.function(it.function.id), FEW),
    "Python: `retriever.retrieve`": warm(lambda it: it.project.retriever.retrieve(REQUEST)),
    "`index`, after one edit": cli("index", FEW, change_result, resets=True),
    "`graph ID`": cli(f"graph {FUNCTION}"),
    "`graph --json`": cli("graph --json", ONCE),
    "`brief ID`": cli(f"brief {FUNCTION}"),
    "`brief TASK`": cli(f"brief '{TASK}'"),
    NEW_CLONE: cli(f"brief {FUNCTION}", ONCE, lambda it: it.forget("lessons")),
    "`lessons --json`": cli("lessons --json", ONCE),
    "`lessons --anchor ID`": cli(f"lessons --anchor {FUNCTION}"),
    "`lessons show`": cli("lessons show {it.lesson}"),
    "`lessons export`": cli("lessons export", ONCE),
    "`outcome`": cli("outcome pass", FEW, tell),
    "`report`": cli("report", ONCE, resets=True),
    "`lessons show`, after a folder moved": cli("lessons show {it.lesson}", ONCE, move_folder, resets=True),
    "`lessons add`": cli(f"lessons add --anchor {FUNCTION} --trigger Always --content {{it.lesson}}"),
    "`lessons confirm`": cli("lessons confirm {it.lesson}"),
    "`lessons retire`": cli("lessons retire {it.lesson}", resets=True),
    "`check`, nothing changed": cli("check"),
    "`check`, of an edit": cli("check", ONCE, edit),
    "`check`, replaying witnesses": cli("check", ONCE, refactor),
    "`verify`, nothing stale": cli("verify", ONCE),
    "`verify`, replaying witnesses": cli("verify", ONCE, refactor, resets=True),
    "`learn`, by drills": cli("learn", ONCE, resets=True),
    "`work next`": cli("work next", FEW, free_question),
    "`work run`": cli("work run {it.question} true", ONCE, free_question, resets=True),
    "`solve`, a scripted model": solve,
    "`index --trace`": cli("index --trace", ONCE),
    "`doctor`": cli("doctor", ONCE, codes=(0, 1)),
    "`library add PACKAGE`": cli("library add packaging", ONCE, first="tacitly library remove packaging"),
    "`library list`": cli("library list"),
    "`library show`": cli("library show packaging.version.Version"),
    "`cases harvest`": cli("cases harvest --all packaging", ONCE, first="tacitly cases remove packaging"),
    "`cases list`": cli("cases list", ONCE),
    "`retrieve`": cli(f"retrieve '{REQUEST}'"),
    "`train traces`": cli("train traces", ONCE),
    "`bench signals --reference`": cli(f"bench signals {SIGNALS} --reference --tasks 2 --run out", ONCE, resets=True),
}


SLOW = {
    NEW_CLONE,
    "`report`",
    "`doctor`",
    "`solve`, a scripted model",
    "`index --trace`",
    "`learn`, by drills",
    "`verify`, replaying witnesses",
    "`work next`",
    "`work run`",
    "`lessons show`, after a folder moved",
}
"""At the largest size, these together take longer than all the other rows."""


def peer_jobs(codegraph: str | None, review_graph: str | None) -> dict[str, Job]:
    """The same jobs by other tools, for those that are named."""
    jobs, apart = {}, "env HOME={it.root.parent} "
    if codegraph:
        build, sync = f"{apart}{codegraph} init -y .", f"{apart}{codegraph} sync"
        jobs["codegraph: `init`"] = command(build, ONCE, lambda it: shutil.rmtree(it.root / ".codegraph", True))
        jobs["codegraph: `sync`"] = command(sync, FEW, partial(change_result, refresh=sync))
        jobs["codegraph: `callers`"] = command(f"{apart}{codegraph} callers {{it.function.name}}")
    if review_graph:
        enrich, build = f"{apart}{review_graph} enrich", f"{apart}{review_graph} build"
        jobs["code-review-graph: `enrich`"] = command(
            enrich, MANY, lambda it: read(it) | {"hook_event_name": "PreToolUse"}, first=build
        )
    return jobs
