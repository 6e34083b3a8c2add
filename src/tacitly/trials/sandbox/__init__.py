"""Running a program that nobody has reviewed. docs/security.md says what is blocked and what is not."""

from tacitly.trials.sandbox.process import Finished, Sandbox, has_own_loopback, mechanism, require_mechanism

__all__ = ["Finished", "Sandbox", "has_own_loopback", "mechanism", "require_mechanism"]
