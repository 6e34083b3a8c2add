"""Properties of the parsers that are written here. TACITLY_TEST_EXAMPLES=N tries more examples."""

import ast
import difflib
import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tacitly.delivery import shell_effects
from tacitly.delivery.hosts.shared import without_finished_cd
from tacitly.delivery.installing.json_text import JsonText
from tacitly.delivery.patches import changes_in
from tacitly.delivery.shell import pipelines
from tacitly.graph.syntax.backport import parse_newer
from tacitly.graph.syntax.fingerprint import fingerprint
from tacitly.graph.syntax.parsing import parse
from tacitly.library.cases.reading import read_candidates
from tacitly.library.sources.docstrings import parse_docstring
from tacitly.library.sources.files import unused
from tacitly.library.sources.paths import kind_of, read_path
from tacitly.project.errors import TacitlyError

seeded = settings(
    derandomize=True,
    max_examples=int(os.environ.get("TACITLY_TEST_EXAMPLES", 40)),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
needs_bash = pytest.mark.skipif(not (shutil.which("bash") and shutil.which("tac")), reason="needs bash and coreutils")
LENIENT = "comments and trailing commas"
DBC = (Path(__file__).parents[2] / "examples/signals/van.dbc").read_text()


def joined(*pieces, glue="", most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map(glue.join)


def bash(command, folder=None):
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True).stdout


def read(folder, name, text):
    (path := folder / name).write_text(text)
    with suppress(TacitlyError):
        return read_path(path, kind_of(path), "prefix") if kind_of(path) else read_candidates(path)


@needs_bash
@seeded
@given(joined("a", "\u00e9", " b", "\\ ", "\\\n", "\\'", "''", "'; #\\'", '""', r'"\$ \a \" \\"', '"x\\\ny|"', " c#"))
def test_words_are_those_that_bash_sees(words):
    [[stage]] = pipelines(command := f"printf '%s\\0' first{words}", "/")
    assert stage.arguments[1:] == bash(command).split("\0")[:-1]


FILTERS = ["head -5", "head -n -3", "tail -n +4", "tail -n 7", "tail", "tac", "cat", "sed -n 2,+3p", "sed -n '3,$p'"]


@needs_bash
@seeded
@example(["sed -n '8,9p;1,2p'", "head -2"])
@example(["tac", "head -2"])
@given(st.lists(st.sampled_from([*FILTERS, "sed -n '6,8p;1,7p'", "sed -n 9,2p"]), min_size=1, max_size=4))
def test_the_lines_shown_are_those_that_the_programs_print(tmp_path, filters):
    (tmp_path / "a.py").write_text("".join(f"{number}\n" for number in range(1, 21)))
    [stages] = pipelines(command := " | ".join([f"{filters[0]} a.py", *filters[1:]]), "/")
    assert shell_effects.lines_shown(stages, 20) == [*map(int, bash(command, tmp_path).split())]


@seeded
@given(joined(*"'\"\\\n;|&()<>#*~\0 ", "<<E", "E\n", "cd ", "sh -c ", "sed -n ", "1p", "head -", "a.py", "=", most=25))
def test_any_command_can_be_read(command):
    for stages in pipelines(command, "/nowhere"):
        assert set(shell_effects.lines_shown(stages, 3) or ()) <= {1, 2, 3}
        assert all(path.endswith(".py") for stage in stages for path in shell_effects.files_written(stage))


LINES = st.lists(st.sampled_from(["a", "", " b", "-- c", "@@ d", "*** e", "\f", "x\u2028y", "diff z"]), max_size=8)


@seeded
@example(["a"], ["a", "++ b"])
@given(LINES, LINES)
def test_a_diff_gives_back_both_texts(old, new):
    patch = "\n".join(difflib.unified_diff(old, new, "a/x.py", "b/x.py", n=99, lineterm=""))
    assert changes_in(f"{patch}\n") == ({"x.py": [("\n".join(old), "\n".join(new))]} if patch else {})


def test_a_name_that_git_quotes():
    assert changes_in('--- /dev/null\n+++ "b/caf\\303\\251.py"\n@@\n+a\n') == {"caf\u00e9.py": [("", "a")]}


@seeded
@given(joined(*'{}[],:"\\\n 1', '"a"', '"a":', "/*", "*/", "//", most=10))
def test_settings_are_refused_or_edited_rightly(inside):
    try:
        document = JsonText(f'{{"b": [{inside}]}}', LENIENT)
    except ValueError:
        return
    before = document.get(())
    document.put(("new",), 1)
    assert JsonText(document.text, LENIENT).get(()) == before | {"new": 1}


FIELDS = ["{a}", "{a!r:>{w}}", "{a=}", "{{", "}}", "{d['k']}", "{a +\n b}", "{f'{a}'}", "\u00e9\n", "{(lambda: 1)()}"]


@seeded
@given(joined(*FIELDS, "{a, b}", "{a:%H}", "\\n", most=5), st.sampled_from(["f", "rf", "F"]))
def test_rewriting_newer_syntax_keeps_meaning_and_lines(fields, prefix):
    rest = f'(a):\n    x = {prefix}"""{fields}"""\n    return x\n'
    [old], [new] = ast.parse(f"def f{rest}").body, parse_newer(f"def f[T: int]{rest}").body
    assert (fingerprint(new), new.body[-1].lineno) == (fingerprint(old), old.body[-1].lineno)


@seeded
@example("__interpolated_0__")
@given(joined(*"{}[]()'\"\n:=,! ", "f'", "t'", "type ", "A", "def f", "except ", "try:", "__interpolated_0__", most=14))
def test_any_source_parses_or_is_a_syntax_error(source):
    with suppress(SyntaxError):
        assert isinstance(parse(f"type T = 1\n{source}"), ast.Module)


SECTIONS = ["Args:\n", "Returns:\n", "Raises:\n", "Examples:\n", "Parameters\n---\n", "Returns\n---\n", "Notes\n---\n"]


@seeded
@given(
    joined(*SECTIONS, ":param ", ":type ", ":rtype:", "Deprecated\n---\n", "a", "a (int): b", ":", "\n", "  ", ">>> ")
)
def test_any_docstring_keeps_its_summary(rest):
    assert parse_docstring(f"Weigh it.\n\n{rest}").doc.summary == "Weigh it."


@seeded
@given(st.integers(0, len(DBC)), st.integers(0, 12), joined(*'";:|@\n-9 ', "CM_ SG_ 1 x ", "VAL_ ", "BA_ ", most=4))
def test_a_damaged_dbc_is_read_or_refused(tmp_path, start, length, new):
    contents = read(tmp_path, "a.dbc", DBC[:start] + new + DBC[start + length :])
    assert contents is None or json.dumps([entry.facts for entry in contents.entries])


KEYS = st.sampled_from(
    ["task", "code", "test", "prompt", "entry_point", "code_context", "cells", "cell_type", "source"]
)
TEXTS = joined(
    "code", "x = 1\n", "```python\n", "```\n", "  ", "def check(", "def test_execution(", "%time ", "\0", most=4
)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=3
)


@seeded
@given(
    st.dictionaries(KEYS, TEXTS | VALUES),
    st.lists(st.fixed_dictionaries({"cell_type": TEXTS, "source": VALUES}), max_size=3),
)
def test_any_record_or_notebook_is_read_or_refused(tmp_path, record, cells):
    for name, content in [("a.jsonl", record), ("a.ipynb", {"cells": cells})]:
        assert read(tmp_path, name, json.dumps(content)) != []


def test_a_merge_conflict_in_a_table_is_not_taken_for_signals(tmp_path):
    (path := tmp_path / "a.csv").write_text("name\n<<<<<<< HEAD\nSpeed\n=======\nPace\n>>>>>>> other\n")
    with pytest.raises(TacitlyError, match="line 2 starts a merge conflict"):
        read_path(path, "csv", "a")


def test_a_vss_branch_is_one_however_its_type_is_spelt(tmp_path):
    tree = {"Van": {"type": "Branch.", "children": {"Door": {"type": " Branch"}, "Speed": {"type": "sensor"}}}}
    assert [entry.kind for entry in read(tmp_path, "a.json", json.dumps(tree)).entries] == [
        "branch",
        "branch",
        "signal",
    ]


def test_a_repeated_name_is_numbered_in_order():
    names = []
    for _ in range(20):
        names.append(unused("a", names))
    assert names == ["a", *(f"a-{number}" for number in range(2, 21))]


@pytest.mark.parametrize(
    ("reader", "start", "repeated"),
    [
        (lambda text: list(pipelines(text, "/")), "cat <<E\n", "\n"),
        (lambda text: list(pipelines(f"{text}'", "/")), "cat '", "a" * 20),
        (lambda text: without_finished_cd(text, "/"), "cd ", " "),
        (lambda text: JsonText(text, LENIENT), "{", "/* "),
        (lambda text: JsonText(text, LENIENT), "{", '\\"'),
        (parse_docstring, "", "f()\n"),
        ("a.rst", "", "a "),
        ("a.md", "# ", "]("),
        ("a.csv", "name,", "a,"),
    ],
)
def test_a_repeated_fragment_takes_no_quadratic_time(tmp_path, reader, start, repeated):
    text, began = start + repeated * 30_000, time.process_time()
    with suppress(ValueError):
        read(tmp_path, reader, text) if isinstance(reader, str) else reader(text)
    assert time.process_time() - began < 2
