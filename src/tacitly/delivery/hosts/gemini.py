"""Gemini CLI. Its events name neither a sub-agent nor a compaction, so those come from its transcripts."""

import os
import re

from tacitly.delivery.events import Event
from tacitly.delivery.hosts import claude, shared
from tacitly.delivery.hosts.shared import Json

_MODEL_TURN = '"tokens":{'
_AFTER_A_SUMMARY = b'"content":[{"text":"Got it. Thanks for the additional context!"}]'
_SHELL_FOOTER = r"(?:\nExit Code: (-?\d+))?(?:\n(?:Signal|Background PIDs|Process Group PGID): .*){0,3}\Z"


def event_from(payload: Json) -> Event | None:
    event = claude.start_of(payload)
    if payload["hook_event_name"] == "PreCompress":  # an automatic one comes before every request, mostly for nothing
        return event._replace(kind="compact") if payload.get("trigger") == "manual" else None
    if payload["hook_event_name"] not in ("AfterTool", "BeforeModel"):
        return claude.turn_event(event, payload)
    event = _of_working_agent(event)
    if payload["hook_event_name"] == "AfterTool":
        return _tool_event(event, payload)
    is_summarised = _AFTER_A_SUMMARY in shared.transcript_after(event.transcript, _MODEL_TURN)
    return event._replace(kind="compact") if is_summarised else None


def reply(event: Event, payload: Json, text: str) -> Json:
    if event.kind == "stop":
        return {"decision": "deny", "reason": shared.FORCED + text}
    return claude.reply(event, payload, text)


def _of_working_agent(event: Event) -> Event:
    """That is whoever wrote last, since an agent records a call just before it runs."""
    main = event.transcript
    folder = os.path.join(os.path.dirname(main), event.conversation)
    if not os.path.isdir(folder) or not os.path.isfile(main):
        return event
    latest = max([main, *(entry.path for entry in os.scandir(folder))], key=os.path.getmtime)
    agent = "" if latest == main else os.path.basename(latest).removesuffix(".jsonl")
    return event._replace(agent=agent, transcript=latest)


def _tool_event(event: Event, payload: Json) -> Event | None:
    given, result = payload["tool_input"], payload.get("tool_response") or {}
    text = result["llmContent"] if isinstance(result.get("llmContent"), str) else ""
    if payload["tool_name"] == "run_shell_command":
        return None if given.get("is_background") else _shell_event(event, given, text, bool(result.get("error")))
    if result.get("error"):
        return None
    match payload["tool_name"]:
        case "read_file":
            shown = re.match(r"\nIMPORTANT: .*\nStatus: Showing lines (\d+)-(\d+)", text)
            first, last = map(int, shown.groups()) if shown else (given.get("start_line"), given.get("end_line"))
            return shared.read(event, given["file_path"], first, last)
        case "grep_search":
            return shared.grouped_search(
                event, given, given.get("dir_path") or "", text, "File: (.+)", r"L(\d+): ?(.*)"
            )
        case "replace":
            return shared.edit(event, given["file_path"], given["old_string"], given["new_string"])
        case "write_file":
            return shared.edit(event, given["file_path"], "", given["content"])
    return None


def _shell_event(event: Event, given: Json, text: str, has_error: bool) -> Event:
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>").removeprefix("Output: ")
    output, code, *_ = re.split(_SHELL_FOOTER, text, maxsplit=1)
    return shared.shell(event, given["command"], output, has_error or code not in (None, "0"), given.get("dir_path"))
