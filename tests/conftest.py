import subprocess
import textwrap

import pytest

from tacitly.project.repository import Repository


@pytest.fixture
def make_repository(tmp_path):
    """Builds a repository from `{path: text}`; texts are dedented, bytes are written as they are."""

    def make(files, git=True, name="repo"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            (root / path).write_bytes(data)
        if git:
            subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        return Repository(root)

    return make
