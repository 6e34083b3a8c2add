"""Codex. It reads files through a shell, so it keeps one."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from tacitly.models.headless.host import (
    Launch,
    Reply,
    pick,
    pick_variables,
    read_json,
    read_text,
    user_folder,
)
from tacitly.models.questions import Usage
from tacitly.models.replies import json_objects
from tacitly.project.errors import TacitlyError

_SETTINGS = ("model", "model_provider", "model_reasoning_effort", "openai_base_url", "chatgpt_base_url")
_FEATURES_OFF = ("hooks", "apps", "plugins", "shell_snapshot", "unbounded_connection_retries")


class Codex:
    package = "@openai/codex"
    sign_in = "Run `codex` once to sign in or renew the sign-in (kept in auth.json), or set CODEX_API_KEY."

    def folder(self) -> Path:
        return user_folder("CODEX_HOME", ".codex")

    def launch(self, workspace: Path, *, writable: bool, confined: bool) -> Launch | None:
        settings = self._settings()
        provider = settings.get("model_providers", {}).get(settings.get("model_provider"), {})
        keys = [provider.get("env_key", "CODEX_API_KEY"), *provider.get("env_http_headers", {}).values()]
        variables = pick_variables(os.environ, *keys)
        auth = read_json(self.folder() / "auth.json")
        if not (auth or "model_provider" in settings or "CODEX_API_KEY" in variables):
            return None
        if auth.get("tokens"):
            # A refresh token works once: using it here would sign the user out.
            auth["tokens"]["refresh_token"] = ""
        config = pick(settings, *_SETTINGS) | {
            "model_providers": {settings["model_provider"]: provider} if provider else {},
            "projects": {str(folder): {"trust_level": "untrusted"} for folder in (workspace, *workspace.parents)},
            "features": dict.fromkeys(_FEATURES_OFF, False),
            "approval_policy": "never",
            "web_search": "disabled",
            "agents": {"enabled": False},
            "analytics": {"enabled": False},
            "allow_login_shell": False,
            "shell_environment_policy": {"inherit": "core"},
        }
        files = {".codex/config.toml": tomli_w.dumps(config)}
        if auth:
            files[".codex/auth.json"] = json.dumps(auth)
        # Its own sandbox cannot start inside another.
        mode = "danger-full-access" if confined else "workspace-write" if writable else "read-only"
        arguments = [
            "exec",
            "--json",
            "--ephemeral",
            "--skip-git-repo-check",
            "--ignore-rules",
            f"--sandbox={mode}",
        ]
        return Launch(arguments, variables, files)

    def reply(self, stdout: str) -> Reply:
        text, error, usage = "", "", Usage()
        for event in json_objects(stdout):
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": message}}:
                    text = message
                case {"type": "turn.completed", "usage": counts}:
                    usage.add(Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0)))
                case {"type": "turn.failed", "error": {"message": message}}:
                    error = message
        return Reply(text, error, usage)

    def _settings(self) -> dict[str, Any]:
        path = self.folder() / "config.toml"
        try:
            return tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise TacitlyError(f"{path} is not valid TOML: {error}") from error
