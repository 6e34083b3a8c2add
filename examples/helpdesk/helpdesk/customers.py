"""Who writes in, and on what terms."""

from __future__ import annotations

from .desk import Desk

RESPONSE_HOURS = {"free": 72, "team": 24, "enterprise": 4}


def normalise(address: str) -> str:
    mailbox, _, domain = address.strip().lower().partition("@")
    return f"{mailbox.partition('+')[0]}@{domain}"


def set_plan(desk: Desk, address: str, plan: str) -> None:
    """Record the plan that a customer pays for."""
    if plan not in RESPONSE_HOURS:
        raise ValueError(f"unknown plan: {plan}")
    desk.plans[normalise(address)] = plan


def response_hours(desk: Desk, address: str) -> int:
    """How soon a customer was promised an answer."""
    plan = desk.plans.get(normalise(address), "free")
    return RESPONSE_HOURS[plan]


def block_senders(desk: Desk, addresses: list[str]) -> None:
    """Treat future tickets from these senders as spam."""
    for address in addresses:
        desk.blocked.add(normalise(address))


def is_blocked(desk: Desk, address: str) -> bool:
    return normalise(address) in desk.blocked
