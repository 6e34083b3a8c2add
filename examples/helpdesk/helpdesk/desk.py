"""The records of a support desk."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from .events import Mail, Router
from .index import Chunk, Index


@dataclass
class Article:
    id: str
    title: str
    body: str = ""
    audience: str = "public"


@dataclass
class Ticket:
    id: int
    requester: str
    subject: str
    updated_at: float
    status: str = "open"
    assignee: str | None = None
    messages: list[tuple[str, str]] = field(default_factory=list)


class Desk:
    """Everything that one support team works with."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.articles: dict[str, Article] = {}
        self.index = Index()
        self.results: dict[tuple[str, bool], list[Chunk]] = {}
        self.plans: dict[str, str] = {}
        self.blocked: set[str] = set()
        self.tickets: dict[int, Ticket] = {}
        self.workload: Counter[str] = Counter()
        self.router = Router()
        self.outbox: list[Mail] = []
