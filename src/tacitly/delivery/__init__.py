"""Briefs: the text that an agent is given."""
