"""`brief` and `lessons`: reading and reviewing what was learned."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from tacitly.cli import completion
from tacitly.cli.shared import json_option, project, say, show

if TYPE_CHECKING:
    from tacitly.lessons.lesson import Lesson


@click.command()
@click.argument("target", nargs=-1, required=True, shell_complete=completion.targets)
@json_option
def brief(target: tuple[str, ...], as_json: bool) -> None:
    """Show what an agent would be told about TARGET. That is a function id, FILE[:LINES] or a task's text."""
    told = project().brief(" ".join(target))
    show(as_json, told, lambda: told.text)
    if not told.lessons:
        say("No lesson applies." if told.targets else "No function matches that.")
    elif told.omitted:
        say(f"({told.omitted} more did not fit; `brief_characters` sets the size.)")


@click.group(invoke_without_command=True)
@click.option("--anchor", metavar="ID", shell_complete=completion.function_ids, help="Only those on this function.")
@json_option
@click.pass_context
def lessons(context: click.Context, anchor: str | None, as_json: bool) -> None:
    """List, add, show, confirm, retire or export lessons."""
    if not context.invoked_subcommand:
        found = project().lessons(anchor)
        show(as_json, _data(found), lambda: _listing(found) or "No lessons. `tacitly learn` finds some.")


@lessons.command()
@click.option(
    "--anchor",
    required=True,
    metavar="ID",
    shell_complete=completion.function_ids,
    help="The function that it is about.",
)
@click.option("--trigger", required=True, help="When it applies.")
@click.option("--content", required=True, help="The rule, and why.")
@json_option
def add(anchor: str, trigger: str, content: str, as_json: bool) -> None:
    """Add a lesson of your own."""
    lesson = project().add_lesson(anchor, trigger, content)
    show(as_json, _data([lesson]), lambda: f"Added {lesson.id} on {lesson.anchor}.")


@lessons.command("show")
@click.argument("lesson_id", metavar="ID", shell_complete=completion.lesson_ids)
@json_option
def show_one(lesson_id: str, as_json: bool) -> None:
    """Show a lesson with its evidence and witness."""
    lesson = project().lesson(lesson_id)
    show(as_json, _data([lesson]), lambda: _in_full(lesson))


@lessons.command()
@click.argument("lesson_id", metavar="ID", shell_complete=completion.lesson_ids)
@json_option
def retire(lesson_id: str, as_json: bool) -> None:
    """Stop telling a lesson, here and wherever it was propagated."""
    retired = project().retire(lesson_id)
    show(as_json, _data(retired), lambda: f"Retired {', '.join(lesson.id for lesson in retired)}.")


@lessons.command()
@click.argument("lesson_id", metavar="ID", shell_complete=completion.lesson_ids)
@json_option
def confirm(lesson_id: str, as_json: bool) -> None:
    """Vouch that a stale lesson is still true, so that it is told again."""
    lesson = project().confirm(lesson_id)
    show(as_json, _data([lesson]), lambda: f"Confirmed {lesson.id} on {lesson.anchor}.")


@lessons.command()
@click.option(
    "--rules",
    "host",
    metavar="HOST",
    shell_complete=completion.rule_hosts,
    help="Path-scoped rules for claude, copilot or cursor.",
)
@click.option("--write", is_flag=True, help="Write the files instead of printing them.")
@json_option
def export(host: str | None, write: bool, as_json: bool) -> None:
    """Give the lessons to a host with no hooks. They become a short AGENTS.md section, or rule files."""
    exported = project().export(host, write)
    files = exported.files.items()
    lines = [f"Wrote {path}" if write else f"==> {path} <==\n" * bool(host) + text for path, text in files]
    show(as_json, exported, lambda: "\n".join(lines).rstrip() or "No lessons to export.")
    if exported.omitted:
        say(f"({exported.omitted} more did not fit; `--rules HOST` gives them all.)")


def _data(found: list["Lesson"]) -> dict[str, object]:
    return {"lessons": [{**vars(lesson), "proved": bool(lesson.witness)} for lesson in found]}


def _listing(found: list["Lesson"]) -> str:
    """A propagated copy is counted under its original, where that is listed too."""
    listed = {lesson.id for lesson in found}
    places = {(lesson.root, lesson.anchor) for lesson in found if lesson.propagated_from and lesson.status == "active"}
    copies = Counter(root for root, _ in places - {(lesson.id, lesson.anchor) for lesson in found})
    return "\n\n".join(
        _in_short(lesson) + f"\n  Also told at {copies[lesson.id]} neighbours." * (lesson.id in copies)
        for lesson in found
        if lesson.propagated_from not in listed
    )


def _in_short(lesson: "Lesson") -> str:
    status = "" if lesson.status == "active" else f"  [{lesson.status}: {lesson.reason}]"
    status += "  [unproved]" * (not lesson.witness and not lesson.propagated_from)
    return f"{lesson.id}  {lesson.confidence:.2f}  {lesson.anchor}{status}\n  {lesson.trigger}\n  {lesson.content}"


def _in_full(lesson: "Lesson") -> str:
    origin = lesson.origin + ", not isolated" * (not lesson.isolated)
    facts = {
        "Origin": origin,
        "Propagated from": lesson.propagated_from,
        "Related": ", ".join(lesson.related),
    }
    facts["Evidence"] = lesson.evidence
    if witness := lesson.witness:
        facts["Probe"] = f"{witness.probe}\n{witness.probe_code}".strip()
        facts["Observed"] = f"{witness.watched}, {''.join(witness.where)}: {witness.actual} for {witness.expected}"
        facts["With this attempt"] = f"\n{witness.attempt}"
    return "\n".join([_in_short(lesson), "", *(f"{name}: {fact}" for name, fact in facts.items() if fact)])


COMMANDS = [brief, lessons]
