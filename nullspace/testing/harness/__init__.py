"""Runs a scenario on the real worker, or a resident on the real host, inside a simulation."""
