"""Learning by practice: select, make tasks, attempt, drill, distil."""
