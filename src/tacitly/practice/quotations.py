"""Finds a function's body where other text quotes it, and blots it out."""

import json
import re
from itertools import pairwise

from tacitly.trials.runtime.rewrite import body_of, parse_definition

_TELLING_LENGTH = 25
_ONLY_TEXT = re.compile(r"""[rbf]*(["']).*\1[,)]*""")
# What a comment, a doctest, a quote, a patch or a notebook puts around a line of code.
_FRAME = re.compile(r'^[\s#>+"-]*(\.\.\. )?\s*|(\\n)?"?,?\s*$')
_REMARK = re.compile(r"\s*(#|>>>|\.\.\. )")


class Quotations:
    """A long line is recognised alone, and a short one beside the line that follows or precedes it."""

    def __init__(self, source: str) -> None:
        body = body_of(parse_definition(source))
        lines = [line.strip() for line in source.split("\n")[body[0].lineno - 1 :] if line.strip()] if body else []
        long = {line for line in lines if len(line) >= _TELLING_LENGTH and not _ONLY_TEXT.fullmatch(line)}
        long = {line for line in long if re.search(r"[=(\[]|^#", line) and not line.startswith(("import", "from"))}
        self._long = sorted(long | set(map(_as_in_json, long)), key=lambda line: (-len(line), line))
        pairs = (pair for form in (lines, map(_as_in_json, lines)) for pair in pairwise(map(_bare, form)))
        self._pairs = {pair for pair in pairs if len("".join(pair)) >= _TELLING_LENGTH // 2}
        self._clues = [line.encode() for line in {*self._long, *(max(pair, key=len) for pair in self._pairs)}]

    def may_be_in(self, content: bytes) -> bool:
        return any(clue in content for clue in self._clues)

    def blotted(self, text: str, only_remarks: bool = False) -> str:
        """With `only_remarks`, code is left as it is: it may share a line by right."""
        lines = text.split("\n")
        open_to = [i for i, line in enumerate(lines) if line.strip() and (_REMARK.match(line) or not only_remarks)]
        bare = {index: _bare(lines[index]) for index in open_to}
        paired = {i for pair in pairwise(open_to) if (bare[pair[0]], bare[pair[1]]) in self._pairs for i in pair}
        for index in open_to:
            for quoted in [*self._long, *([bare[index]] if index in paired and bare[index] else [])]:
                lines[index] = lines[index].replace(quoted, "# [...]" if quoted.startswith("#") else "[...]")
        return "\n".join(lines)


def _as_in_json(line: str) -> str:
    return json.dumps(line)[1:-1]


def _bare(line: str) -> str:
    return _FRAME.sub("", line[:2000])
