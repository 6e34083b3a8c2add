"""Ticket events, and the mail that they cause."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Mail:
    to: str
    text: str


class Router:
    def __init__(self) -> None:
        self.callbacks: dict[int, dict[str, Callable[[dict], None]]] = {}

    def register(self, ticket_id: int, name: str, callback: Callable[[dict], None]) -> None:
        self.callbacks.setdefault(ticket_id, {})[name] = callback

    def publish(self, ticket_id: int, event: dict) -> None:
        for callback in self.callbacks.get(ticket_id, {}).values():
            callback(event)


class Notifier:
    """Turns events into mail for one person."""

    def __init__(self, outbox: list[Mail], address: str) -> None:
        self.outbox = outbox
        self.address = address

    def notify(self, event: dict) -> None:
        if event.get("actor") != self.address:
            self.outbox.append(Mail(self.address, event["text"]))
