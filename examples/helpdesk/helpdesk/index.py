"""Text vectors and their nearest neighbours."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass

STOP_WORDS = {"a", "an", "and", "are", "do", "for", "how", "i", "in", "is", "my", "of", "the", "to", "your"}


@dataclass(frozen=True)
class Chunk:
    article_id: str
    text: str


def embed(text: str) -> dict[str, float]:
    """A sparse vector of unit length."""
    words = re.findall(r"\w+", text.lower())
    counts = Counter(word.removesuffix("s") for word in words if word not in STOP_WORDS)
    length = math.sqrt(sum(count * count for count in counts.values()))
    return {word: count / length for word, count in counts.items()}


def similarity(left: dict[str, float], right: dict[str, float]) -> float:
    return sum(weight * right.get(word, 0.0) for word, weight in left.items())


class Index:
    def __init__(self) -> None:
        self.rows: list[tuple[Chunk, dict[str, float], dict[str, str]]] = []

    def add(self, chunk: Chunk, vector: dict[str, float], **labels: str) -> None:
        self.rows.append((chunk, vector, labels))

    def remove(self, article_id: str) -> None:
        self.rows = [row for row in self.rows if row[0].article_id != article_id]

    def nearest(self, query: dict[str, float], staff: bool) -> list[Chunk]:
        """The chunks that resemble the query, best first."""
        scored = []
        for chunk, vector, labels in self.rows:
            if labels.get("audience") == "staff" and not staff:
                continue
            score = similarity(query, vector)
            if score > 0:
                scored.append((score, chunk))
        scored.sort(key=lambda pair: pair[0], reverse=True)
        return [chunk for _, chunk in scored]
