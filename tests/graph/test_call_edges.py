import textwrap

import pytest

THINGS = """
    class Thing:
        def __init__(self): self.size = 0
        def run(self): return self
        @property
        def name(self): return "thing"
        @name.setter
        def name(self, value): print(value)
        @classmethod
        def make(cls): return cls()
        def __enter__(self): return self
        def __exit__(self, *error): return False
        def __len__(self): return 0
        def __iter__(self): yield Other()
        def __add__(self, other): return 1
        def __getitem__(self, key): return 1
        def __contains__(self, key): return True
        def __call__(self): return 1
        def __str__(self): return ""

    class Other:
        def run(self): return 2

    def helper(*given): return 1
    def other(): return Other()
    def same(value): return value
"""


def callees(graph, function):
    return {edge.target.rpartition("::")[2] for edge in graph.outgoing(function) if edge.kind == "call"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Thing().run()", "Thing.__init__ Thing.run"),
        ("Thing.make().run()", "Thing.make Thing.run"),
        ("other().run()", "other Other.run"),
        ("same(thing); same(Other()).run()", "same Other.run"),
        ("unknown.run()", ""),
        ("helper = unknown; helper()", ""),
        ("[helper() for helper in unknown]", ""),
        ("thing.name", "Thing.name"),
        ("thing.name = 1", "Thing.name.setter"),
        ("with thing as t: t.run()", "Thing.__enter__ Thing.__exit__ Thing.run"),
        ("for part in thing: part.run()", "Thing.__iter__ Other.run"),
        ("len(thing); thing + 1; thing[0]", "Thing.__len__ Thing.__add__ Thing.__getitem__"),
        ("1 in thing; thing(); f'{thing}'", "Thing.__contains__ Thing.__call__ Thing.__str__"),
        ("if thing: pass", "Thing.__len__"),
        ("many['a'][0].run()", "Other.run"),
        ("for key, found in many.items(): found[0].run()", "Other.run"),
        ("a, b = thing, Other(); b.run()", "Other.run"),
        ("x = thing; x = Other(); x.run()", "Other.run"),
        ("if isinstance(unknown, Other): unknown.run()", "Other.run"),
        ("if not isinstance(unknown, Other): return\n    unknown.run()", "Other.run"),
        ("x = thing if unknown else Other()\n    if not isinstance(x, Thing): x.run()", "Other.run"),
        ("partial(helper, 1)()", "helper"),
        ("sorted(unknown, key=helper)", "helper"),
        ("{'a': helper}[unknown]()", "helper"),
        ("getattr(thing, f'ru{unknown}')()", "Thing.run"),
        ("def inner(): pass\n    inner()", "use.inner"),
        ("(await later()).run()", "later Other.run"),
    ],
)
def test_what_a_body_calls(load, body, expected):
    header = textwrap.dedent("""
        from functools import partial
        from things import *
        async def later(): return Other()
        async def use(unknown, thing: "Thing | None", many: dict[str, list[Other]]):
    """)
    graph = load({"things.py": THINGS, "app.py": f"{header}    {body}\n"})
    assert callees(graph, "app.py::use") == set(expected.split())


@pytest.mark.parametrize(
    ("path", "statement", "call"),
    [
        ("src/shop/a.py", "from .core.tools import helper as h", "h()"),
        ("src/shop/core/a.py", "from .. import helper", "helper()"),
        ("src/shop/core/a.py", "from . import tools", "tools.helper()"),
        ("scripts/a.py", "import shop.core.tools", "shop.core.tools.helper()"),
        ("scripts/a.py", "import shop.core.tools as t", "t.helper()"),
        ("libs/second/src/space/a.py", "from shop import helper", "helper()"),
        ("scripts/a.py", "from space.bridge import helper", "helper()"),
    ],
)
def test_imports(load, path, statement, call):
    graph = load(
        {
            "src/shop/__init__.py": "from shop.core.tools import helper",
            "src/shop/core/tools.py": "def helper(): return 1",
            "libs/first/src/space/bridge.py": "from shop import helper",
            "elsewhere/tools.py": "def helper(): return 2",
            path: f"{statement}\ndef use(): {call}",
        }
    )
    assert [edge.target for edge in graph.outgoing(f"{path}::use")] == ["src/shop/core/tools.py::helper"]


def test_a_module_in_a_package_does_not_hide_a_library(load):
    library_user = "import yaml\ndef use(): yaml.load()"
    graph = load({"shop/__init__.py": "", "shop/yaml.py": "def load(): return 1", "app.py": library_user})
    assert graph.edges() == []


def test_inheritance_and_protocols(load):
    graph = load("""
        class Base:
            def step(self): raise NotImplementedError
            def run(self): self.step()
            def stop(self): return 0
        class Left(Base):
            def step(self): return 1
            def stop(self): super().stop()
        class Right(Base):
            def step(self): return 2
            def stop(self): return 2
        class Both(Left, Right):
            def stop(self): super().stop()
        class Sender(Protocol):
            def send(self): ...
            def close(self): ...
        class Mail:
            def send(self): return 1
            def close(self): return 1
        class Half:
            def send(self): return 1
        def notify(sender: Sender): sender.send()
        def exact(): Right().step()
    """)
    assert callees(graph, "app.py::Base.run") == {"Left.step", "Right.step"}
    assert callees(graph, "app.py::Both.stop") == {"Left.stop"}
    assert callees(graph, "app.py::notify") == {"Mail.send"}
    assert callees(graph, "app.py::exact") == {"Right.step"}


def test_types_flow_through_arguments_and_attributes_without_annotations(load):
    graph = load("""
        class Store:
            def save(self): return 1
        class Service:
            def __init__(self, store): self.store = store
            def work(self): self.store.save()
        def main(): Service(Store()).work()
    """)
    assert callees(graph, "app.py::Service.work") == {"Store.save"}


def test_a_decorated_function_is_reached_with_its_wrapper(load):
    graph = load("""
        def logged(function):
            def wrapper(): return function()
            return wrapper
        @logged
        def work(): return 1
        def main(): work()
    """)
    assert callees(graph, "app.py::main") == {"work", "logged.wrapper"}
    assert callees(graph, "app.py::logged.wrapper") == {"work"}


def test_tests_reach_the_product_through_fixtures_but_not_the_reverse(load):
    graph = load(
        {
            "app.py": """
                class Store:
                    def save(self): return 1
                def work(store: Store, done): store.save(); done()
            """,
            "tests/conftest.py": "import app\n@pytest.fixture\ndef store(): yield app.Store()",
            "tests/test_app.py": """
                from app import Store, work
                class Fake(Store):
                    def save(self): return 2
                def test_work(): work(Fake(), test_save)
                def test_save(store): store.save()
            """,
        }
    )
    assert [edge.target for edge in graph.outgoing("app.py::work")] == ["app.py::Store.save"]
    assert callees(graph, "tests/test_app.py::test_save") == {"store", "Store.save"}


def test_examples_reach_the_product_but_not_the_reverse(load):
    app = "class Store:\n    def save(self): return 1\ndef work(store: Store, done): store.save(); done()"
    example = "import app\nclass Mine(app.Store):\n    def save(self): return 2\ndef main(): app.work(Mine(), main)"
    graph = load({"app.py": app, "examples/demo.py": example})
    assert callees(graph, "app.py::work") == {"Store.save"}
    assert callees(graph, "examples/demo.py::main") == {"work"}


def test_only_a_dispatcher_calls_each_of_many_overrides(load):
    heirs = "".join(f"class K{n}(Base):\n    def step(self): return {n}\n" for n in range(9))
    graph = load(
        "class Base:\n    def step(self): return 1\n    def run(self): self.step()\n"
        f"{heirs}def one(base: Base): base.step()\ndef each(bases: list[Base]): [base.step() for base in bases]"
    )
    everyone = {"Base.step", *(f"K{n}.step" for n in range(9))}
    assert callees(graph, "app.py::Base.run") == callees(graph, "app.py::each") == everyone
    assert callees(graph, "app.py::one") == {"Base.step"}


def test_an_override_that_only_refuses_is_not_what_a_call_means(load):
    graph = load("""
        class Store:
            def save(self): return 1
        class Frozen(Store):
            def save(self) -> NoReturn: raise TypeError
        def work(store: Store): store.save()
        def mistake(): Frozen().save()
    """)
    assert callees(graph, "app.py::work") == {"Store.save"}
    assert callees(graph, "app.py::mistake") == {"Frozen.save"}


def test_a_generic_container_holds_what_its_annotation_says(load):
    graph = load("""
        class Registry(Generic[T]):
            def add(self, item): self.items.append(item)
            def __iter__(self): return iter(self.items)
        class A:
            def run(self): return 1
        class B:
            def run(self): return 2
        def fill(): Registry().add(A()); Registry().add(B())
        def use(registry: Registry[A]): [item.run() for item in registry]
    """)
    assert callees(graph, "app.py::use") == {"Registry.__iter__", "A.run"}


def test_calling_a_lambda_calls_the_function_around_it(load):
    graph = load("def apply(rule): rule()\ndef main(): apply(lambda: 1)")
    assert callees(graph, "app.py::apply") == {"main"}


def test_a_protocol_that_nothing_implements_is_not_called(load):
    graph = load("class Proxy(Protocol):\n    def get(self): ...\ndef use(proxy: Proxy): proxy.get()")
    assert callees(graph, "app.py::use") == set()
