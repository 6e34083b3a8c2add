"""One confined process for each question."""

import asyncio
import json
import os
import re
import shutil
from pathlib import Path

from pydantic import ValidationError

from tacitly.models.headless.claude import Claude
from tacitly.models.headless.codex import Codex
from tacitly.models.headless.gemini import Gemini
from tacitly.models.headless.host import CERTIFICATE_VARIABLES, Host, pick
from tacitly.models.questions import AnswerT, Question, Unanswered, Unavailable, Usage, Workspace
from tacitly.models.replies import without_prose
from tacitly.project.errors import TacitlyError
from tacitly.project.scratch import temporary_folder
from tacitly.trials.sandbox import Finished, Sandbox

_HOSTS: dict[str, Host] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini()}
_ANSWER_SECONDS = 15 * 60
_MEMORY_MB = 8192
_SHOWN_CHARACTERS = 600

_FORMAT = "{prompt}\n\nEnd with a message that holds only one JSON object, valid against this schema:\n{schema}\n"
_RETRY = (
    "{prompt}\nAn earlier try ended with the message below. Any edits that it made are still in place.\n\n"
    "{text}\n\nIt was rejected: {error}\nGive a corrected answer.\n"
)

# The hosts report failures as prose, with the same exit code for all.
_BUSY = re.compile(r"\b429\b|quota|(rate|usage).limit", re.I)
_SIGNED_OUT = re.compile(r"\b40[13]\b|authenticat|unauthorized|api.key|log ?in|sign.in|refresh.token", re.I)
_WRONG_MODEL = re.compile(r"\b404\b|model.*(not.found|not exist|not supported)", re.I)
_TOO_OLD = re.compile(r"unknown (option|argument)|unexpected argument", re.I)
_THIS_QUESTION = re.compile(r"\b(400|413)\b|too long|context.(window|length)|turn limit|max.turns", re.I)


class HeadlessAnswerer:
    def __init__(self, name: str, *, hidden: tuple[Path, ...], enforced: bool = True) -> None:
        """`name` is a host, then optionally `:MODEL`. The host cannot read `hidden`."""
        self._name, _, self._model = name.partition(":")
        if self._name not in _HOSTS:
            raise TacitlyError(f"There is no headless agent {self._name!r}. Choose from {', '.join(_HOSTS)}.")
        self._host = _HOSTS[self._name]
        program = shutil.which(self._name)
        if program is None:
            raise TacitlyError(f"{self._name} is not on PATH. Install it: npm install -g {self._host.package}")
        self._program = Path(program).resolve()
        self._hidden = hidden
        self.isolated = enforced

    async def answer(self, question: Question[AnswerT], usage: Usage) -> AnswerT:
        schema = json.dumps(question.answer_type.model_json_schema())
        prompt = _FORMAT.format(prompt=question.prompt, schema=schema)
        text = await self._ask(prompt, question.workspace, usage)
        try:
            return _parse(text, question.answer_type)
        except Unanswered as error:
            retry = _RETRY.format(prompt=prompt, text=text, error=error)
        return _parse(await self._ask(retry, question.workspace, usage), question.answer_type)

    async def _ask(self, prompt: str, workspace: Workspace | None, usage: Usage) -> str:
        with temporary_folder() as scratch:
            home, empty = scratch / "home", scratch / "work"
            empty.mkdir()
            finished = await self._run(prompt, workspace or Workspace(empty), home)
        reply = self._host.reply(finished.stdout)
        usage.add(reply.usage)
        if finished.code is None:
            raise Unanswered(f"{self._name} gave no answer in {_ANSWER_SECONDS // 60} minutes.")
        if finished.code != 0 or reply.error:
            reason = reply.error or self._host.reply(finished.stderr).error or finished.stderr
            raise self._failure(reason.strip()[-_SHOWN_CHARACTERS:] or f"exit code {finished.code}")
        return reply.text

    async def _run(self, prompt: str, workspace: Workspace, home: Path) -> Finished:
        folder = workspace.folder.resolve()
        # Read afresh each time, since the user's own use of the host renews the sign-in.
        launch = await asyncio.to_thread(self._host.launch, folder, writable=workspace.writable, confined=self.isolated)
        if launch is None:
            raise TacitlyError(f"{self._name} is not signed in. {self._host.sign_in}")
        for name, content in launch.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(content, "utf-8")
        node = Path(shutil.which("node") or "/usr/bin/node").resolve()
        certificates = map(Path, pick(launch.variables, *CERTIFICATE_VARIABLES).values())
        sandbox = Sandbox(
            home,
            writable=(folder,) if workspace.writable else (),
            readable=(folder, self._program, _installation(self._program), node, *certificates),
            hidden=(*self._hidden, self._host.folder()),
            variables={**launch.variables, "PATH": f"{node.parent}:/usr/local/bin:{os.defpath}"},
            network=True,
            memory_mb=_MEMORY_MB,
            enforced=self.isolated,
        )
        argv = [str(self._program), *launch.arguments, *([f"--model={self._model}"] if self._model else [])]
        return await sandbox.run(argv, folder, timeout=_ANSWER_SECONDS, input=prompt)

    def _failure(self, reason: str) -> Exception:
        message = f"{self._name} failed: {reason}"
        if _BUSY.search(reason):  # First, since these messages go on to recommend an API key.
            return Unavailable(message)
        if _SIGNED_OUT.search(reason):
            return TacitlyError(f"{message}\n{self._host.sign_in}")
        if _WRONG_MODEL.search(reason):
            return TacitlyError(f"{message}\nName another model with agent:{self._name}:MODEL.")
        if _TOO_OLD.search(reason):
            return TacitlyError(f"{message}\nUpgrade it: npm install -g {self._host.package}")
        return Unanswered(message) if _THIS_QUESTION.search(reason) else Unavailable(message)


def _installation(program: Path) -> Path:
    """npm may put a package's dependencies beside it."""
    return next((folder for folder in reversed(program.parents) if folder.name == "node_modules"), program.parent)


def _parse(text: str, answer_type: type[AnswerT]) -> AnswerT:
    if "{" not in text:
        raise Unanswered("the message holds no JSON object.")
    try:
        return answer_type.model_validate_json(without_prose(text))
    except ValidationError as error:
        raise Unanswered(str(error)) from error
