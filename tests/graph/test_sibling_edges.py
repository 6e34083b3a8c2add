def test_overrides_are_siblings_of_each_other_and_their_base(load):
    graph = load("""
        class Base:
            def run(self): ...
        class A(Base):
            def run(self): return 1
        class B(Base):
            def run(self): return 2
    """)
    assert [(e.source[8:], e.target[8:], e.kind, e.via) for e in graph.edges()] == [
        ("A.run", "B.run", "sibling", "overrides Base.run"),
        ("A.run", "Base.run", "sibling", "overrides Base.run"),
        ("B.run", "Base.run", "sibling", "overrides Base.run"),
    ]


def test_a_large_class_links_only_close_relatives(load):
    filler = "".join(f"    def m{number}(self): return 1\n" for number in range(100))
    graph = load(f"class A:\n    def open_door(self): ...\n{filler}    def close_door(self): ...\n")
    pairs = [(edge.source, edge.target) for edge in graph.edges()]
    assert ("app.py::A.open_door", "app.py::A.close_door") in pairs
    assert len(pairs) <= 3 * 102


def test_a_stub_at_module_level_has_siblings(load):
    graph = load("def load_csv(): return 1\ndef load_json(): raise NotImplementedError\n")
    assert [(e.source, e.target, e.via) for e in graph.edges()] == [
        ("app.py::load_csv", "app.py::load_json", "same module")
    ]
