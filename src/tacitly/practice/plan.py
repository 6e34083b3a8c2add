"""The functions of one run with a model, kept until all are practised and their lessons organised."""

from dataclasses import dataclass, field

from tacitly.models.questions import Usage
from tacitly.practice.options import Options
from tacitly.practice.report import Outcome
from tacitly.project.journal import Journal


@dataclass
class Plan:
    options: Options
    usage_before: Usage
    functions: dict[str, str] | None = None
    """Each id with why it was chosen; None until they are."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    @classmethod
    def unfinished(cls, journal: Journal, model: str) -> "Plan | None":
        return journal.get(f"plan {model}", "", cls)

    def save(self, journal: Journal) -> None:
        journal.put(f"plan {self.options.model}", "", self)

    def finish(self, journal: Journal) -> None:
        journal.forget(f"plan {self.options.model}")
