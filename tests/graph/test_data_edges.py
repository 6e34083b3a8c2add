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
