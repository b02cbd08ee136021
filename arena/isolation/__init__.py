"""Runs code that may hang, crash or exhaust memory in a child process, and says whose code failed."""
