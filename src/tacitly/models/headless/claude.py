"""Claude Code, with file tools only."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tacitly.models.headless.host import (
    Launch,
    Reply,
    pick,
    pick_variables,
    read_json,
    user_folder,
)
from tacitly.models.questions import Usage
from tacitly.models.replies import json_objects

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_VARIABLES = (*_KEYS, "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_*MODEL")
# By default it retries even a wrong key for over a minute.
_SWITCHES = {"CLAUDE_CODE_MAX_RETRIES": "4", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Claude:
    package = "@anthropic-ai/claude-code"
    sign_in = (
        "Run `claude` once to sign in or renew the sign-in, "
        "or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN (from `claude setup-token`)."
    )

    def folder(self) -> Path:
        return user_folder("CLAUDE_CONFIG_DIR", ".claude")

    def launch(self, workspace: Path, *, writable: bool, confined: bool) -> Launch | None:
        settings = read_json(self.folder() / "settings.json")
        variables = pick_variables({**os.environ, **settings.get("env", {})}, *_VARIABLES)
        files = {} if pick(variables, *_KEYS) else self._stored_sign_in()
        if not files and not pick(variables, *_KEYS):
            return None
        tools = "Read,Grep,Glob,Edit,Write" if writable else "Read,Grep,Glob"
        arguments = [
            *("--print", "--output-format=json", "--no-session-persistence"),
            *("--safe-mode", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands"),
            *(f"--tools={tools}", f"--permission-mode={'acceptEdits' if writable else 'dontAsk'}"),
            f"--settings={json.dumps(pick(settings, 'model'))}",
        ]
        return Launch(arguments, variables | _SWITCHES, files)

    def reply(self, stdout: str) -> Reply:
        result = next((event for event in json_objects(stdout) if event.get("type") == "result"), {})
        counts = result.get("usage", {})
        usage = Usage(
            input_tokens=sum(counts.get(kind) or 0 for kind in _INPUT_TOKENS),
            output_tokens=counts.get("output_tokens", 0),
            dollars=result.get("total_cost_usd", 0.0),
        )
        text = result.get("result", "")
        if result.get("is_error"):
            return Reply(error=text or str(result.get("errors") or result.get("subtype")), usage=usage)
        return Reply(text, usage=usage)

    def _stored_sign_in(self) -> dict[str, str]:
        if oauth := (_keychain() or read_json(self.folder() / ".credentials.json")).get("claudeAiOauth"):
            # A refresh token works once: using it here would sign the user out.
            access = pick(oauth, "accessToken", "expiresAt", "scopes", "subscriptionType", "rateLimitTier")
            return {".claude/.credentials.json": json.dumps({"claudeAiOauth": access})}
        key = pick(read_json(user_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"), "primaryApiKey")
        return {".claude.json": json.dumps(key)} if key else {}


def _keychain() -> dict[str, Any]:
    if sys.platform == "darwin" and "CLAUDE_CONFIG_DIR" not in os.environ:
        command = ["/usr/bin/security", "find-generic-password", "-s", "Claude Code-credentials", "-w"]
        return next(json_objects(subprocess.run(command, capture_output=True, text=True).stdout), {})
    return {}
