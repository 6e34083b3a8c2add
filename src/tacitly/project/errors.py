"""The errors that a user is meant to read."""


class TacitlyError(Exception):
    """Bad usage or input. The message names the cause and, where there is one, the fix."""
