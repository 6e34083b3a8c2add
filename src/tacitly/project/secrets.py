"""Keeps credentials out of prompts, tool results and lessons.

detect-secrets supplies the patterns. Its scanner is not used: it goes line by line, reports no positions
and can send what it finds to the vendor to verify it. Its entropy detectors would take every hash and id.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

REDACTED = "[REDACTED]"
_Span = tuple[int, int]

# Some of the patterns are quadratic, so they see the text in overlapping windows.
_WINDOW, _OVERLAP = 1200, 300
_NEWER_FORMATS = (
    r"sk-ant-[a-z]+\d\d-[\w-]{20}",  # Anthropic
    r"sk-(?:proj|svcacct|admin)-[\w-]{32}",  # OpenAI
    r"sk-or-v\d-[0-9a-zA-Z]{32}",  # OpenRouter
    r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{30}",  # Google
    r"hf_[0-9a-zA-Z]{34}",  # Hugging Face
    r"github_pat_\w{40}",
    r"npm_[0-9a-zA-Z]{36}",
)
_TOKEN_START = re.compile(r"(?<![0-9a-zA-Z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
_TOKEN_REST = re.compile(r"[\w-]*(?:\.[\w-]{20,})*", re.ASCII)

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?"
_KEY_BEGIN = rf"(?:-{{0,5}} ?BEGIN {_KEY_LABEL} ?-{{0,5}}|Private-Lines: \d+)"
_KEY_END = rf"-{{0,5}} ?END {_KEY_LABEL} ?-{{0,5}}"
_KEY_LINE = r"(?<![0-9a-zA-Z+/])[0-9a-zA-Z+/]{40,}+=*"
_KEY_GAP = r"(?:(?!END |BEGIN ).){0,200}?"  # Headers, quotes, line numbers or grep's file names.
# A tool result may show only one end of a block. Code that merely names the markers has no key lines.
_KEY_BLOCK = (
    rf"(?P<bare>{_KEY_BEGIN}(?:[0-9a-zA-Z+/=\r\n]|\\n){{16,}}+{_KEY_END})"
    rf"|(?P<begin>{_KEY_BEGIN}{_KEY_GAP})?{_KEY_LINE}(?:{_KEY_GAP}{_KEY_LINE})*+(?P<end>{_KEY_GAP}{_KEY_END})?"
)

_PLACEHOLDER = re.compile(r"\$?\{.*\}|<.*>|%\(.*\)s|\$\w+|\$\(.*|\[REDACTED\]|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_LOCATION = re.compile(r"(?:[.~]{0,2}/|\w+://)")
_DIGITS_BETWEEN_LETTERS = re.compile(r"[a-zA-Z]\d+(?=[a-zA-Z])")


class _Patterns(NamedTuple):
    tokens: list[re.Pattern[str]]
    """The match is the start of a secret."""
    values: list[re.Pattern[str]]
    """The first group is a secret."""
    assignment: re.Pattern[str]


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`. Line numbers stay as they were."""
    pieces, done = [], 0
    for start, end in sorted([*_private_keys(text), *_known_formats(text), *_assigned_secrets(text)]):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        # Of the secret, only its line ends remain.
        pieces += re.findall(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]", text[max(start, done) : end])
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _private_keys(text: str) -> Iterator[_Span]:
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        yield from (block.span() for block in re.finditer(_KEY_BLOCK, text, re.DOTALL) if block.lastgroup)


def _known_formats(text: str) -> Iterator[_Span]:
    def matches(pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        for start in range(0, len(text), _WINDOW - _OVERLAP):
            yield from pattern.finditer(text, start, start + _WINDOW)

    for pattern in _patterns().tokens:
        end = 0
        for match in matches(pattern):
            if match.start() >= end and _TOKEN_START.match(text, match.start()):
                # Patterns stop at a format's shortest length, and before a JWT's signature.
                rest = _TOKEN_REST.match(text, match.end())
                end = (rest or match).end()
                yield match.start(), end
    for pattern in _patterns().values:
        yield from (match.span(1) for match in matches(pattern) if not _PLACEHOLDER.fullmatch(match[1]))


def _assigned_secrets(text: str) -> Iterator[_Span]:
    """Values that only their name gives away, such as `password = "…"`."""
    for match in _patterns().assignment.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group]
        if _PLACEHOLDER.fullmatch(value) or _LOCATION.match(value):
            continue
        # A bare value may be a variable, except in a shell's NAME=value; a token may be a lexer's.
        is_literal = group == "quoted" or (match["sign"] == "=" and (match["name"] or "").isupper())
        if _looks_generated(value) or (match["name"] and is_literal and _looks_like_password(value)):
            yield match.span(group)


def _looks_generated(value: str) -> bool:
    case_changes = len(re.findall(r"[a-z][A-Z]", value))
    return len(value) >= 16 and (
        len(_DIGITS_BETWEEN_LETTERS.findall(value)) >= 2 or case_changes >= max(5, len(value) / 5)
    )


def _looks_like_password(value: str) -> bool:
    """Plain words are field names and stand-ins far more often than they are passwords."""
    return bool(re.search(r"[a-zA-Z]", value) and re.search(r"[\d!@#$%^&]", value))


@cache
def _patterns() -> _Patterns:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.keyword import DENYLIST

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    denylists = {kind.__name__: getattr(kind, "denylist", ()) for kind in detectors.values()}

    def of(vendors: str) -> list[re.Pattern[str]]:
        return [pattern for vendor in vendors.split() for pattern in denylists[f"{vendor}Detector"]]

    aws_key_id, aws_secret = of("AWSKey")
    tokens = of(
        "AzureStorageKey DiscordBotToken GitHubToken GitLabToken JwtToken Mailchimp OpenAI PypiToken "
        "SendGrid Slack SquareOAuth Stripe TelegramBotToken TwilioKey"
    )
    # The keyword detector's own patterns find one value a line, and are cubic.
    assignment = rf"""
        (?: (?P<name>{"|".join(DENYLIST)}) (?:_?access)? (?:_?key)? (?:_base)? | token | api-key | bearer )
        (?:\\?["'])? \]? (?::\ ?str)? (?P<sign> \ {{0,40}} (?:=>|:=|==?|:) \ {{0,40}} | (?<=bearer)\ )
        (?: [bru]? \\? (?P<quote>["']) (?P<quoted>[^\s"'\\]{{7,500}}+) \\? (?P=quote)
          | (?P<bare>[\w+/=.!@\#$%^*~-]{{7,500}}+) (?![(\[]) )
    """
    return _Patterns(
        tokens=[aws_key_id, *tokens, *map(re.compile, _NEWER_FORMATS)],
        values=[aws_secret, *of("BasicAuth Npm")],
        assignment=re.compile(assignment, re.IGNORECASE | re.VERBOSE),
    )
