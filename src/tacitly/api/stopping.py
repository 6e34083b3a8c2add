"""The check that a host's stop hook runs."""

import os

from tacitly.api.checking import Checked, run_check
from tacitly.delivery.conversations import Conversation
from tacitly.delivery.desk import Desk
from tacitly.delivery.events import Event
from tacitly.delivery.telling import inert
from tacitly.practice.checking.checked import Finding
from tacitly.practice.checking.history import History
from tacitly.practice.options import Options
from tacitly.project.consent import checks_allowed
from tacitly.project.repository import STATE_FOLDER, Repository

_MAX_BROKEN = 5
_MAX_LINE = 600
_CLOCK_SECONDS = 0.02
"""The clock that stamps files runs a little behind."""


def objection(desk: Desk, event: Event) -> str:
    """The lessons that this turn broke, committed or not. A conversation is stopped once for each, and then let go."""
    conversation = Conversation(desk.outcomes, event.conversation, "stop hook")
    told = conversation.told()
    found = (
        _broken_since(Repository(desk.repository.root), *conversation.turn()) if checks_allowed(desk.repository) else []
    )
    if not (broken := [finding for finding in found if finding.id not in told][:_MAX_BROKEN]):
        return desk.respond(event)
    conversation.tell(finding.id for finding in broken)
    return "\n".join(inert(line)[:_MAX_LINE] for line in Checked(broken).text().splitlines()[:-2])


def _broken_since(repository: Repository, began: float, head: str) -> list[Finding]:
    """A file that was last written before the turn holds someone else's work."""
    history = History(repository)
    commit = history.merge_base(head)
    changed = history.changed_since(commit) if commit else []
    files = {path: repository.root / path for path in changed if not path.startswith(STATE_FOLDER)}
    earlier = {path for path, file in files.items() if file.exists() and file.stat().st_ctime < began - _CLOCK_SECONDS}
    if commit and earlier == files.keys():
        return []
    options = Options(python=os.environ.get("TACITLY_PYTHON"))
    checked = run_check(repository, head, options, lambda line: None, changed)
    return [finding for finding in checked.broken if finding.path not in earlier]
