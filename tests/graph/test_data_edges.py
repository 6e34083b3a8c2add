import pytest

from tacitly.graph import Edge, Graph

ROUTER = """
    class Router:
        def __init__(self):
            self._handlers = []

        def register(self, callback):
            self._handlers.append(callback)

        def dispatch(self, event):
            for handler in self._handlers:
                handler(event)
"""


def test_the_router_example(make_repository):
    app = """
        from router import Router

        def on_event(event): ...

        def set_up(router: Router):
            router.register(on_event)
    """
    graph = Graph.load(make_repository({"router.py": ROUTER, "app.py": app}))
    dispatch, register = "router.py::Router.dispatch", "router.py::Router.register"
    edges = graph.outgoing(dispatch)
    assert Edge(dispatch, register, "data", "static", "Router._handlers", (9,), (6,)) in edges
    assert [edge.target for edge in edges if edge.kind == "call"] == ["app.py::on_event"]


def flows(graph):
    data = [edge for edge in graph.edges() if edge.kind == "data"]
    return {(edge.source.rpartition("::")[2], edge.target.rpartition("::")[2], edge.via) for edge in data}


@pytest.mark.parametrize(
    "write",
    [
        "cart.items = []",
        "cart.items += [1]",
        "cart.items.add(1)",
        "cart.items[1] = 2",
        "cart.items[1].append(2)",
        "cart.items.setdefault(1, []).append(2)",
        "del cart.items[1]",
        "alias = cart.items; alias.append(1)",
        "add = cart.items.append; add(1)",
        "cart.items.limit = 1",
        "setattr(cart, 'items', 1)",
    ],
)
def test_ways_to_write_an_attribute(load, write):
    graph = load(f"""
        class Cart:
            def count(self): return len(self.items)
        class Unrelated:
            def count(self): return len(self.items)
        def fill(cart: Cart): {write}
    """)
    assert flows(graph) == {("Cart.count", "fill", "Cart.items")}


def test_a_subclass_shares_with_its_base_but_not_with_another_subclass(load):
    graph = load("""
        class Base:
            def show(self): return self.state
        class A(Base):
            def start(self): self.state = 1
        class B(Base):
            def peek(self): return self.state
    """)
    assert flows(graph) == {("Base.show", "A.start", "Base.state")}


def test_globals_across_modules(load):
    graph = load(
        {
            "app.py": """
                REGISTRY = {}
                mode = None
                def find(name): return REGISTRY[name]
                def switch():
                    global mode
                    mode = 1
            """,
            "plugin.py": """
                import app
                from app import REGISTRY as known
                def add(name): known[name] = 1
                def current(): return app.mode
                def shadow(name):
                    known = {}
                    known[name] = 1
            """,
        }
    )
    assert flows(graph) == {("find", "add", "app.REGISTRY"), ("current", "switch", "app.mode")}


def test_string_keys(load):
    graph = load("""
        def augment(chunk): chunk["context"] = 1
        def create(): return {"text": ""}
        def embed(chunk): return chunk.get("context") + chunk["text"]
    """)
    assert flows(graph) == {("embed", "augment", 'key "context"'), ("embed", "create", 'key "text"')}


def test_a_result_passed_on(load):
    graph = load("""
        def split(text):
            return text.split()
        def embed(chunks): print(chunks)
        def main():
            chunks = split("a b")
            embed(chunks)
    """)
    assert [edge for edge in graph.outgoing("app.py::embed") if edge.kind != "sibling"] == [
        Edge("app.py::embed", "app.py::split", "data", "static", "result", (3,), (2,))
    ]


def test_only_adding_to_a_container_does_not_read_it(load):
    assert flows(load(ROUTER)) == {
        ("Router.dispatch", "Router.__init__", "Router._handlers"),
        ("Router.dispatch", "Router.register", "Router._handlers"),
    }


def test_writes_in_tests_do_not_crowd_out_the_product(load):
    tests = "".join(f"def test_{number}(): return {{'context': 1}}\n" for number in range(20))
    product = "def augment(chunk): chunk['context'] = 1\ndef embed(chunk): return chunk['context']"
    assert flows(load({"app.py": product, "test_app.py": tests})) == {("embed", "augment", 'key "context"')}


def test_a_plain_key_joins_distant_functions_only_if_they_work_together(load):
    files = {
        "write/a.py": "def augment(chunk): chunk['context'] = 1",
        "read/b.py": "def embed(chunk): return chunk['context']",
    }
    assert flows(load(files)) == set()
    main = "from write.a import augment\nfrom read.b import embed\ndef main(c): augment(c); embed(c)"
    assert flows(load({"main.py": main})) == {("embed", "augment", 'key "context"')}
