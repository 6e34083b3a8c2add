"""The life of a ticket."""

from __future__ import annotations

from .customers import is_blocked
from .desk import Desk, Ticket
from .events import Notifier


def open_ticket(desk: Desk, requester: str, subject: str) -> Ticket:
    """Start a conversation with a customer."""
    ticket = Ticket(len(desk.tickets) + 1, requester, subject.strip(), desk.clock())
    desk.tickets[ticket.id] = ticket
    if is_blocked(desk, requester):
        ticket.status = "spam"
        return ticket
    desk.router.register(ticket.id, "requester", Notifier(desk.outbox, requester).notify)
    return ticket


def assign(desk: Desk, ticket: Ticket, agent: str) -> None:
    """Hand an open ticket to an agent."""
    if ticket.status != "open":
        raise ValueError(f"ticket {ticket.id} is {ticket.status}")
    if ticket.assignee is not None:
        desk.workload[ticket.assignee] -= 1
    ticket.assignee = agent
    ticket.updated_at = desk.clock()
    desk.workload[agent] += 1
    desk.router.register(ticket.id, "assignee", Notifier(desk.outbox, agent).notify)


def reply(desk: Desk, ticket: Ticket, author: str, text: str) -> None:
    """Add a message to the conversation."""
    if not text.strip():
        raise ValueError("a reply needs text")
    ticket.messages.append((author, text))
    ticket.updated_at = desk.clock()
    desk.router.publish(ticket.id, {"text": f"[#{ticket.id}] {text}", "actor": author})


def close(desk: Desk, ticket: Ticket, closed_by: str) -> None:
    """Mark an open ticket as solved."""
    if ticket.status != "open":
        return
    ticket.status = "closed"
    if ticket.assignee is not None:
        desk.workload[ticket.assignee] -= 1
    desk.router.publish(ticket.id, {"text": f"[#{ticket.id}] Closed", "actor": closed_by})
