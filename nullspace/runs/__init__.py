"""Putting a worker together, and running scenarios in it to their end."""
