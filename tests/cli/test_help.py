import os
import re
import select
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest
from command_lines import parse
from learned import learned

from tacitly.cli import tacitly


def commands(command=tacitly, words=()):
    yield " ".join(words), command
    for word, member in getattr(command, "commands", {}).items():
        yield from commands(member, (*words, word))


@pytest.mark.parametrize(("name", "command"), list(commands()), ids=lambda value: str(value)[:20])
def test_help_has_an_example_that_parses(name, command):
    examples = re.findall(r"(?m)^ +(tacitly .*)", command.get_help(click.Context(command)))
    assert any(f"{parse(line)} ".startswith(f"{name} ".lstrip()) for line in examples)
    assert all(map(parse, examples))


def test_the_list_of_commands_cuts_no_summary_short():
    assert "...\n" not in tacitly.get_help(click.Context(tacitly, terminal_width=78)).partition("Commands:")[2]


COMPLETED = {
    "unin": "uninstall",
    "install cop": "install copilot",
    "lessons show ca": "lessons show cache",
    "lessons export --rules cu": "lessons export --rules cursor",
    "graph shop/cart.py::Cart.to": "graph shop/cart.py::Cart.total",
    "brief shop/keys.py::": "brief shop/keys.py::fold",
    "learn --model agent:g": "learn --model agent:gemini",
    "learn --model agent:claude --only shop/gr": "learn --model agent:claude --only shop/greeting.py::greet",
    "cases add .gitig": "cases add .gitignore",
}
SHELLS = {
    "bash": ("--norc", 'eval "$(tacitly completion bash)"'),
    "zsh": ("-f", 'autoload -U compinit; compinit -uD; eval "$(tacitly completion zsh)"'),
    "fish": ("--no-config", "tacitly completion fish | source"),
}


@pytest.fixture
def variables(tmp_path):
    return os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, make_repository, variables):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    root, (option, setup) = learned(make_repository).root, SHELLS[shell]
    terminal, its_end = os.openpty()
    variables["TERM"] = "dumb" if shell == "fish" else "xterm"
    with subprocess.Popen(
        [shell, option, "-i"], cwd=root, env=variables, preexec_fn=lambda: os.login_tty(its_end)
    ) as process:

        def enter(keys):
            os.write(terminal, f"{keys}\r".encode())
            seen, deadline = b"", time.monotonic() + 30
            while not (printed := re.search(rb"<(.*)> 42", seen)) and time.monotonic() < deadline:
                seen += os.read(terminal, 4096) if select.select([terminal], [], [], 1)[0] else b""
            assert printed, seen
            return printed[1].decode().rpartition("<")[2]

        try:
            enter(f"{setup}; printf '<%s> %d\\n' ready 0x2a")
            # Tab, then Ctrl-A and Ctrl-E to have the completed line printed, not run.
            lines = {typed: enter(f"tacitly {typed}\t\x01printf '<%s> %d\\n' '\x05' 0x2a") for typed in COMPLETED}
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)
    assert {typed: " ".join(shlex.split(line)[1:]) for typed, line in lines.items()} == COMPLETED


def test_tab_leaves_no_state_in_a_folder_that_has_none(make_repository, variables):
    root = make_repository({"a.py": "def f(): ..."}).root
    variables |= {"_TACITLY_COMPLETE": "zsh_complete", "COMP_WORDS": "tacitly graph a", "COMP_CWORD": "2"}
    done = subprocess.run(["tacitly"], cwd=root, env=variables, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("", "")
    assert not (root / ".tacitly").exists()
