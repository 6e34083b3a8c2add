import pytest

from tacitly.graph import Function, Graph

NEWER = """
    type Pair[T] = tuple[T, T]

    class Box[
        T: int,
    ]:
        def show[U, *Rest, **P](self, names):
            try:
                return f"{names["a"]!r:>{width(f"{"x"}")}} {
                    width(1)  # why not
                } {names = }"
            except KeyError, ValueError:
                return t"{width(2)}"

    def width[T = int](text):
        type(text).seen = True
"""


def test_a_function_is_described(load):
    graph = load('''
        class Shop:
            @staticmethod
            async def sell(items):
                """Sell all
                the items.

                More."""
                for item in items:
                    print(item)
    ''')
    (sell,) = graph.functions()
    expected = ("app.py::Shop.sell", "app.py", "Shop.sell", "sell", 2, 3, 9, sell.fingerprint)
    assert sell == Function(*expected, "Sell all the items.", 2, False, False, False)
    assert graph.named("sell") == graph.named("Shop.sell") == graph.in_file("app.py") == [sell]
    assert graph.named("hop.sell") == []
    assert graph.function("app.py::gone") is None


def test_ids_are_unique(load):
    graph = load("""
        class A:
            @property
            def x(self): ...
            @x.setter
            def x(self, value): ...
            @x.deleter
            def x(self): ...
        @typing.overload
        def f(a: int): ...
        def f(a):
            def inner(): ...
        def f(): ...
    """)
    names = ["A.x", "A.x.setter", "A.x.deleter", "f", "f.inner", "f#2"]
    assert [f.id for f in graph.functions()] == [f"app.py::{name}" for name in names]
    assert [f.name for f in graph.functions() if f.is_nested] == ["inner"]


def test_stubs_are_the_functions_that_nothing_implements(load):
    graph = load('''
        class Port(Protocol):
            def send(self): ...
        class Base(ABC):
            @abstractmethod
            def must(self): ...
            def hook(self): pass
            def todo(self):
                """Later."""
                raise NotImplementedError("later")
        class Child(Base):
            def hook(self): return 1
        def empty(): pass
    ''')
    assert [f.qualname for f in graph.functions() if f.is_stub] == ["Base.todo", "empty"]


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("\n\n# note\ndef f(a,\n      b=1):\n  return (a+b, 'x')  # why\n", True),
        ('def f(a, b=2): return a + b, "x"', False),
        ('def f(a, b=1): return a - b, "x"', False),
        ('def f(a, b=1): return b + a, "x"', False),
        ('def f(a, *, b=1): return a + b, "x"', False),
        ('def f(a, b=True): return a + b, "x"', False),
        ('@cache\ndef f(a, b=1): return a + b, "x"', False),
    ],
)
def test_only_syntax_changes_a_fingerprint(load, other, same):
    first, second = load({"a.py": 'def f(a, b=1): return a + b, "x"', "b.py": other}).functions()
    assert (first.fingerprint == second.fingerprint) == same


def test_fingerprints_never_change_between_versions(load):
    # Lesson files hold these: a new value makes every committed lesson stale.
    assert [f.fingerprint for f in load(NEWER).functions()] == ["387508a46a49e4a7", "f370baf48bf81faa"]


def test_newer_syntax_keeps_its_lines_and_calls(load):
    graph = load(NEWER)
    assert graph.problems == []
    assert [(f.qualname, f.line, f.end_line) for f in graph.functions()] == [
        ("Box.show", 6, 12),
        ("width", 14, 15),
    ]
    assert [(e.target, e.source_lines) for e in graph.edges()] == [("app.py::width", (8, 9, 12))]


def test_encodings_and_line_ends(load):
    graph = load(
        {
            "bom.py": b"\xef\xbb\xbfdef f():\r\n    'one'\r\n\r\ndef g():\r\n    'two'\r\n",
            "latin.py": b"# coding: latin-1\ndef f():\n    'caf\xe9'\n",
        }
    )
    assert [(f.line, f.summary) for f in graph.functions()] == [(1, "one"), (4, "two"), (2, "café")]


def test_broken_files_are_named_and_stop_nothing(load):
    graph = load(
        {
            "bytes.py": b"x = 1\n\n'\xff'",
            "codec.py": b"# coding: nonsense\n",
            "deep.py": "x = " + "f()." * 5000 + "y",
            "good.py": "def f(): return 1",
            "null.py": b"\0",
            "syntax.py": "x = 1\ndef f(:\n",
        }
    )
    assert [path for path, _ in graph.problems] == ["bytes.py", "codec.py", "deep.py", "null.py", "syntax.py"]
    assert graph.problems[-1][1].startswith("line 2")
    assert [f.id for f in graph.functions()] == ["good.py::f"]


@pytest.mark.parametrize("git", [True, False])
def test_ignored_files_and_environments_are_left_out(make_repository, git):
    code = "def f(): return 1"
    files = {".gitignore": "out/", "out/a.py": code, "env/pyvenv.cfg": "", "env/a.py": code, "a.py": code}
    assert [f.id for f in Graph.load(make_repository(files, git=git)).functions()] == ["a.py::f"]
