"""What the command line and Python callers can do with a repository."""
