"""Makes text fit for a page that may be passed around."""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from tacitly.project.repository import Repository
from tacitly.project.secrets import redact

_INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_FOLDERS = r"""(?:/[^/\s'"`]{1,255}+){0,20}?"""
_SCRATCH = rf"{_FOLDERS}/tacitly-\d+/(?:[0-9a-f]{{12}}|running/\w+)"
_INSTALLED = rf"{_FOLDERS}/(?:lib(?:64)?/python3[.\d]*t?|(?:site|dist)-packages)(?:/(?:site|dist)-packages)?"
_PATH_START = r"(?:(?<![\w./~-])|(?<=file://)|(?<=\\[nrt]))"


class Shareable:
    """No secret, no folder of this machine, and no character that hides or reorders others."""

    def __init__(self, repository: Repository) -> None:
        temporary = Path(tempfile.gettempdir())
        folders = {repository.root: ".", Path.home(): "~", temporary: "<temporary>"}
        names = {str(form): name for folder, name in folders.items() for form in (folder, folder.resolve())}
        own = [(re.escape(folder), names[folder]) for folder in sorted(names, key=len, reverse=True) if folder != "/"]
        self._places = [
            (re.compile(rf"(?=/){_PATH_START}{folder}(?![\w-]|\.\w)"), name)
            for folder, name in [(_SCRATCH, "<copy>"), *own, (_INSTALLED, "<python>")]
        ]
        self.text = cache(self._text)

    def all_of(self, value: Any) -> Any:
        """Every text in lists and in the values of dictionaries."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {name: self.all_of(item) for name, item in value.items()}
        return list(map(self.all_of, value)) if isinstance(value, list | tuple) else value

    def _text(self, text: str) -> str:
        text = redact(text).replace("\r\n", "\n")
        for place, name in self._places if "/" in text else ():
            text = place.sub(name, text)
        return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)
