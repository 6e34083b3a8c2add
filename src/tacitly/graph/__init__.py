"""The dependency graph of a repository's functions."""
