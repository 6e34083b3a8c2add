"""Bring content into the knowledge base."""

from __future__ import annotations

from .desk import Article, Desk
from .index import Chunk, embed


def split_paragraphs(body: str) -> list[str]:
    paragraphs = (" ".join(block.split()) for block in body.split("\n\n"))
    return [paragraph for paragraph in paragraphs if paragraph]


def augment(article: Article, text: str) -> str:
    return f"{article.title}: {text}"


def ingest_article(desk: Desk, article: Article) -> int:
    """Publish an article, or a new version of one. Returns the number of chunks."""
    desk.articles[article.id] = article
    desk.index.remove(article.id)
    paragraphs = split_paragraphs(article.body)
    for paragraph in paragraphs:
        vector = embed(augment(article, paragraph))
        desk.index.add(Chunk(article.id, paragraph), vector, audience=article.audience)
    desk.results.clear()
    return len(paragraphs)


def ingest_release_notes(desk: Desk, article: Article, version: str, changes: list[str]) -> int:
    """Add one release to a changelog, a chunk for each change. Returns the number of chunks."""
    desk.articles[article.id] = article
    notes = [f"{change.strip()} (since {version})" for change in changes if change.strip()]
    for note in notes:
        vector = embed(augment(article, note))
        desk.index.add(Chunk(article.id, note), vector, audience=article.audience)
    desk.results.clear()
    return len(notes)


def ingest_faq(desk: Desk, article: Article, entries: list[tuple[str, str]]) -> int:
    """Publish (question, answer) pairs, a chunk for each. Returns the number of chunks."""
    raise NotImplementedError


def retire_article(desk: Desk, article_id: str) -> bool:
    """Withdraw an article. Returns whether there was one."""
    if desk.articles.pop(article_id, None) is None:
        return False
    desk.index.remove(article_id)
    desk.results.clear()
    return True
