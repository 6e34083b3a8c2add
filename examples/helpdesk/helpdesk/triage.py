"""What needs attention, and from whom."""

from __future__ import annotations

from .customers import response_hours
from .desk import Desk, Ticket


def overdue_tickets(desk: Desk) -> list[Ticket]:
    """Open tickets that have waited longer than was promised."""
    overdue = []
    for ticket in desk.tickets.values():
        hours_waited = (desk.clock() - ticket.updated_at) / 3600
        if ticket.status == "open" and hours_waited > response_hours(desk, ticket.requester):
            overdue.append(ticket)
    return overdue


def next_agent(desk: Desk, on_duty: list[str]) -> str:
    """Who should take the next ticket."""
    if not on_duty:
        raise ValueError("nobody is on duty")
    return min(on_duty, key=lambda agent: desk.workload[agent])
