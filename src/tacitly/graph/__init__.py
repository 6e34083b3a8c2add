"""The dependency graph of a repository's functions."""

from tacitly.graph.graph import Graph
from tacitly.graph.model import Edge, Function

__all__ = ["Edge", "Function", "Graph"]
