import pytest

from tacitly.graph import Graph


@pytest.fixture
def load(make_repository):
    """The graph of `{path: text}`, or of one text as `app.py`. A second call edits the same repository."""

    def load(files):
        return Graph.load(make_repository({"app.py": files} if isinstance(files, str) else files))

    return load
