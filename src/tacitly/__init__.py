"""Tacitly teaches coding agents the unwritten rules of a codebase.

The names in `__all__` are the stable Python API. Each loads on first use, so importing the package is free.
"""

from typing import TYPE_CHECKING

from tacitly.project.lazy import lazy_names

if TYPE_CHECKING:
    from tacitly.agent.solve import Solved
    from tacitly.api.checking import Checked, Verified
    from tacitly.api.doctor import Check
    from tacitly.api.hosts import Installation
    from tacitly.api.outcomes import Reported
    from tacitly.api.page import Page
    from tacitly.api.project import Project
    from tacitly.api.retrieval import Retrieved
    from tacitly.delivery.briefs import Brief
    from tacitly.graph import Edge, Function, Graph
    from tacitly.lessons.lesson import Lesson, Witness
    from tacitly.library.cases.case import Case
    from tacitly.library.entries import Entry, Source
    from tacitly.practice.options import Options
    from tacitly.practice.report import Report
    from tacitly.project.errors import TacitlyError

__all__ = [
    "Brief",
    "Case",
    "Check",
    "Checked",
    "Edge",
    "Entry",
    "Function",
    "Graph",
    "Installation",
    "Lesson",
    "Options",
    "Page",
    "Project",
    "Report",
    "Reported",
    "Retrieved",
    "Solved",
    "Source",
    "TacitlyError",
    "Verified",
    "Witness",
]
_HOMES = {
    "Brief": "delivery.briefs",
    "Case": "library.cases.case",
    "Check": "api.doctor",
    "Checked": "api.checking",
    "Edge": "graph",
    "Entry": "library.entries",
    "Function": "graph",
    "Graph": "graph",
    "Installation": "api.hosts",
    "Lesson": "lessons.lesson",
    "Options": "practice.options",
    "Page": "api.page",
    "Project": "api.project",
    "Report": "practice.report",
    "Reported": "api.outcomes",
    "Retrieved": "api.retrieval",
    "Solved": "agent.solve",
    "Source": "library.entries",
    "TacitlyError": "project.errors",
    "Verified": "api.checking",
    "Witness": "lessons.lesson",
}
__getattr__ = lazy_names(__name__, _HOMES)
