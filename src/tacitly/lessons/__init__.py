"""Lesson files and their organisation on the graph."""
