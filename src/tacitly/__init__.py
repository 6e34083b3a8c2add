"""Tacitly teaches coding agents the unwritten rules of a codebase."""
