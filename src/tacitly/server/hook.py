"""The process that a host agent starts on each event. Whatever goes wrong, it ends soon, silently and with 0."""

import json
import os
import signal
import sys
from typing import NoReturn

from tacitly.delivery.desk import Desk
from tacitly.delivery.events import Event
from tacitly.project.mending import with_mending
from tacitly.project.repository import STATE_FOLDER, Repository

# Hosts are told to wait 10 s, and 120 s for a check.
_SECONDS, _CHECK_SECONDS = 8, 110
_LOCK_SECONDS = 3
_MAX_WORDS = 100


class Overdue(SystemExit):
    """No handler of ordinary errors swallows it, and every `finally` on its way stops its own processes."""


def run_hook(host: str, check: bool, folder: str) -> NoReturn:
    """With `check`, the end of a turn is answered with the lessons that it broke."""
    repository = None
    try:
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_SECONDS)
        __import__(name := f"tacitly.delivery.hosts.{host}")
        adapter, payload = sys.modules[name], json.loads(sys.stdin.buffer.read())
        event = adapter.event_from(payload)
        repository = event and _repository_of([*_places(event), folder])
        if repository and (text := _answer(repository, event, check)):
            print(json.dumps(adapter.reply(event, payload, text)), flush=True)
    except BaseException as fault:
        signal.alarm(1)
        if repository := repository or _repository_of([folder]):
            from tacitly.project.faults import log_fault

            log_fault(repository, host, fault)
    finally:
        os._exit(0)  # all is committed, and a tidy exit would add a fifth to the time


def _answer(repository: Repository, event: Event, check: bool) -> str:
    return with_mending(lambda: _respond(Desk(repository), event, check))


def _respond(desk: Desk, event: Event, check: bool) -> str:
    if check and event.kind == "stop" and not event.is_forced:
        signal.alarm(_CHECK_SECONDS)
        from tacitly.api.stopping import objection

        return objection(desk, event)
    return desk.respond(event)


def _give_up(*_: object) -> NoReturn:
    raise Overdue("it took too long")


def _places(event: Event) -> list[str]:
    """A host may start above the project, so the files that it touches count too."""
    named = event.text.split(maxsplit=_MAX_WORDS)[:_MAX_WORDS] if event.kind in ("shell", "patch") else []
    return [os.path.join(event.folder, place.strip("'\"")) for place in [event.path, "", *named]]


def _repository_of(places: list[str]) -> Repository | None:
    """Only one that already uses Tacitly: a hook that is set up for all of a user's folders leaves others alone."""
    for start in map(os.path.abspath, places):
        while start != (parent := os.path.dirname(start)):
            if os.path.isdir(f"{start}/{STATE_FOLDER}"):
                return Repository(start, _LOCK_SECONDS)
            if os.path.exists(f"{start}/.git"):
                break
            start = parent
    return None
