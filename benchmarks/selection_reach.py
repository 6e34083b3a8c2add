"""How many of a repository's next commits change a function that `learn` would have practised.

python benchmarks/selection_reach.py REPOSITORY... [--commits 30] [--functions 20]

The best-connected functions stand in for a model's choice of business logic.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tacitly.bench.commits import Commits, CommitTask
from tacitly.graph import Function, Graph
from tacitly.practice.checking.change import functions_in
from tacitly.practice.selection import Candidates
from tacitly.project.repository import Repository, is_product_path


def changed_by(repository: Repository, task: CommitTask) -> set[str]:
    def syntax_at(commit: str) -> set[tuple[str, str]]:
        texts = {path: repository.git("show", f"{commit}:./{path}") for path in filter(is_product_path, task.paths)}
        return {(one.id, one.fingerprint) for path, text in texts.items() for one in functions_in(path, text or "")}

    return {id for id, _ in syntax_at(task.parent) - syntax_at(task.stamp)}


def orders(graph: Graph) -> dict[str, Iterable[Function]]:
    candidates = Candidates(graph, [function for function in graph.functions() if is_product_path(function.path)])
    turns = list(candidates.in_turn(candidates.connected))
    return {
        "learn": (function for function, _ in turns),
        "learn without length": (function for function, reason in turns if reason != "long"),
        "in-degree": candidates.by_in_degree,
        "out-degree": candidates.by_out_degree,
        "length": candidates.by_length,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Repository)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--functions", type=int, default=20)
    arguments, totals = parser.parse_args(), Counter[str]()
    for repository in arguments.repositories:
        suite = Commits(repository, 500)
        tasks = suite.tasks[: arguments.commits]
        changes, reached = [changed_by(repository, task) for task in tasks], {"commits": len(tasks)}
        with TemporaryDirectory() as folder:
            suite.lay_out(tasks[-1], Path(folder))
            for name, order in orders(Graph.load(Repository(folder))).items():
                chosen = [function.id for function in dict.fromkeys(order)][: arguments.functions]
                reached[name] = sum(not change.isdisjoint(chosen) for change in changes)
        print(repository.root.name, reached, flush=True)
        totals.update(reached)
    print("All", dict(totals))


if __name__ == "__main__":
    main()
