"""The user's repository: paths, configuration, database."""
