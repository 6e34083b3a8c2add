"""A small support desk: articles, search and tickets."""

from .desk import Article, Desk, Ticket

__all__ = ["Article", "Desk", "Ticket"]
