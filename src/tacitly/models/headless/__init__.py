"""Answers from a coding agent that the user already pays for: Claude Code, Codex or Gemini CLI."""

from tacitly.models.headless.answerer import HeadlessAnswerer

__all__ = ["HeadlessAnswerer"]
