"""Running probes in a sandbox, in the project's own interpreter, and comparing what they show."""
