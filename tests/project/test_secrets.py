import socket
import subprocess
import sys
import time

import pytest

from tacitly.project.secrets import redact

NOISE = "q7Zx2Lm9Rt4Vb8Nc1Kd5Hs3Jw6Pf0GyA" * 4
HEX = "9f86d081884c7d659a2feaa0c55ad015" * 2
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEYS = {
    "anthropic": "sk-ant-" + "api03-" + NOISE[:40] + "_-" + NOISE[:53],
    "openai": "sk-" + NOISE[:20] + "T3Blbk" + "FJ" + NOISE[:20],
    "openai project": "sk-" + "proj-" + NOISE,
    "openrouter": "sk-or-" + "v1-" + HEX,
    "google": "AI" + "za" + NOISE[:35],
    "hugging face": "hf" + "_" + NOISE[:34],
    "github": "ghp" + "_" + NOISE[:36],
    "github fine-grained": "github" + "_pat_" + NOISE[:22] + "_" + NOISE[:59],
    "gitlab": "glpat" + "-" + NOISE[:20],
    "aws": "AK" + "IA" + NOISE[:16].upper(),
    "slack": "xox" + "b-1234567890-1234567890-" + NOISE[:24],
    "stripe": "sk_" + "live_" + NOISE[:99],
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIx" + NOISE * 20 + "." + NOISE[:43],
}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("around", ["{}", 'connect("{}")', "It is {}. Keep it.\n", r'"first\n{}\n"'])
def test_known_formats_go_whole(kind, around):
    assert redact(around.format(KEYS[kind])) == around.format("[REDACTED]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ('password = "{}"', "hunter" + "22"),
        ('db_password: str = "{}"', "hunter" + "22"),
        ("app.config['SECRET_KEY'] = '{}'", HEX),
        ('{{"api_key": "{0}", "secret": "{0}"}}', NOISE[:20]),
        (r'"{{\"password\": \"{}\"}}"', "hunter" + "22"),
        ("export DB_PASSWORD={}\n", "hunter" + "22"),
        ("aws_secret_access_key = {}\n", NOISE[:20] + "/" + NOISE[:19]),
        ("access_token: {}\n", NOISE[:32]),
        ("Authorization: Bearer {}", NOISE[:32]),
        ("postgres://app:{}@db/app", "swordfish"),
    ],
)
def test_values_that_their_place_gives_away(around, secret):
    redacted = redact(around.format(secret))
    assert redacted == around.format("[REDACTED]")
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "",
        'secret_key = config["SECRET_KEY"]',
        '{"SECRET_KEY": None}',
        'SECRET_KEY = "development key"',
        'login(user, password=password1, api_key=os.getenv("API_KEY"))',
        "secret = base64.b64encode(raw)",
        'api_key = "S3_API_KEY"; password = "${DB_PASSWORD}"; secret = "<your secret>"',
        'eos_token = "<|im_end|>"; token = "utf8_name"; password_hasher = "pbkdf2_sha256"',
        'url = f"postgres://{user}:{password}@{host}/db"',
        "PWD=/home/build2/src/project_v2/very/long/path/to/some/module/in/a/package",
        f'commit {HEX[:40]}, sha256="{HEX}", id = "123e4567-e89b-12d3-a456-426614174000"',
        f'icon = "{NOISE}AC{HEX}"',
        "The password: something that nobody else knows. Serve on 8.8.8.8, see task-proj-overview.",
        f'if pem.startswith("{BEGIN}"):\n    return pem.removesuffix("{END}")',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("block", "separator"),
    [
        ([BEGIN, NOISE[:64], NOISE[:64], "c2hvcnQ=", END], "\n"),
        ([BEGIN, NOISE[:64], "c2hvcnQ=", END], "\r\n"),
        ([BEGIN, NOISE[:64], "c2hvcnQ=", END], r"\n"),
        ([BEGIN, NOISE[:64], "c2hvcnQ=", END], "\nkeys/deploy.pem:12: "),
        ([BEGIN, "Proc-Type: 4,ENCRYPTED", "", NOISE[:64], END], "\n"),
        ([BEGIN, NOISE[:20], END], "\n"),
        ([BEGIN, NOISE[:64], NOISE[:64]], "\n"),
        ([NOISE[:64], "c2hvcnQ=", END], "\n"),
    ],
)
def test_private_keys_go_and_their_lines_stay(block, separator):
    line_ends = "".join(character for character in separator if character in "\r\n") * (len(block) - 1)
    assert redact(f"before\n{separator.join(block)}\nafter") == f"before\n[REDACTED]{line_ends}\nafter"


def test_a_key_is_found_anywhere_in_a_long_line():
    for offset in range(0, 2500, 37):
        assert redact(" " * offset + KEYS["openai"] + " end") == " " * offset + "[REDACTED] end"


@pytest.mark.parametrize("unit", ["a", " ", "/", "eyJ", "sk-", "secret", 'password="', "token=", "1", BEGIN])
def test_one_huge_line_is_quick(unit):
    redact("load the patterns")
    start = time.process_time()
    redact(unit * (100_000 // len(unit)) + END)
    assert time.process_time() - start < 2


def test_nothing_is_verified_over_the_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert redact(" ".join(KEYS.values())).split() == ["[REDACTED]"] * len(KEYS)


def test_importing_does_not_load_the_detectors():
    code = "import sys, tacitly.project.secrets; print('detect_secrets' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
