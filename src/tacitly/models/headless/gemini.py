"""Gemini CLI, with file tools only."""

import json
import os
from pathlib import Path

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

_VARIABLES = (
    *("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_*_BASE_URL", "GOOGLE_GENAI_*"),
    *("GOOGLE_CLOUD_PROJECT*", "GOOGLE_CLOUD_LOCATION"),
)
_READ_TOOLS = ["read_file", "grep_search", "glob", "list_directory"]
_EDIT_TOOLS = ["replace", "write_file"]


class Gemini:
    package = "@google/gemini-cli"
    sign_in = "Run `gemini` once and sign in with Google, or set GEMINI_API_KEY."

    def folder(self) -> Path:
        return user_folder("GEMINI_CLI_HOME", "") / ".gemini"

    def launch(self, workspace: Path, *, writable: bool, confined: bool) -> Launch | None:
        own = read_json(self.folder() / "settings.json")
        variables = pick_variables(os.environ, *_VARIABLES)
        # Google's refresh tokens can be used again, so renewing a copy leaves the original valid.
        oauth = read_text(self.folder() / "oauth_creds.json")
        usable = {
            "gemini-api-key": variables.get("GEMINI_API_KEY"),
            "oauth-personal": oauth,
            "vertex-ai": variables.get("GOOGLE_API_KEY"),
        }
        chosen = own.get("security", {}).get("auth", {}).get("selectedType")
        method = next((method for method in (chosen, *usable) if usable.get(method)), None)
        if method is None:
            return None
        tools = _READ_TOOLS + _EDIT_TOOLS if writable else _READ_TOOLS
        settings = pick(own, "model") | {
            # With the check on, it would refuse to start in a folder that it does not trust.
            "security": {"auth": {"selectedType": method}, "folderTrust": {"enabled": False}},
            "tools": {"core": tools, "allowed": tools},
            "hooksConfig": {"enabled": False},
            "advanced": {"ignoreLocalEnv": True},
            "privacy": {"usageStatisticsEnabled": False},
            # Or it takes `@property` for a mention of any file with that word in its name, and rewrites it.
            "context": {"fileFiltering": {"enableRecursiveFileSearch": False}},
        }
        files = {".gemini/settings.json": json.dumps(settings)}
        if method == "oauth-personal":
            files[".gemini/oauth_creds.json"] = oauth
        # Untrusted, so that it loads none of the copy's settings.
        untrusted = {
            "GEMINI_CLI_TRUST_WORKSPACE": "false",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
        }
        return Launch(["--output-format=json", "--prompt="], variables | untrusted, files)

    def reply(self, stdout: str) -> Reply:
        result = next(json_objects(stdout), {})
        usage = Usage()
        for model in result.get("stats", {}).get("models", {}).values():
            counts = model.get("tokens", {})
            usage.add(Usage(counts.get("prompt", 0), counts.get("candidates", 0) + counts.get("thoughts", 0)))
        error = result.get("error")
        reason = f"{error.get('message')} (code {error.get('code')})" if error else ""
        return Reply(result.get("response", ""), reason, usage)
