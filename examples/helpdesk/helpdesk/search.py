"""Find answers in the knowledge base."""

from __future__ import annotations

from .desk import Desk, Ticket
from .index import Chunk, embed


def search(desk: Desk, query: str, limit: int = 3, staff: bool = False) -> list[Chunk]:
    """The passages that best answer a query."""
    key = (query, staff)
    if key not in desk.results:
        desk.results[key] = desk.index.nearest(embed(query), staff)
    return desk.results[key][:limit]


def suggest_articles(desk: Desk, ticket: Ticket) -> list[str]:
    """Titles of the articles that may solve a ticket."""
    titles = []
    for chunk in search(desk, ticket.subject):
        title = desk.articles[chunk.article_id].title
        if title not in titles:
            titles.append(title)
    return titles
