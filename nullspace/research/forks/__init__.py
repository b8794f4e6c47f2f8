"""Branching a stored session, and comparing two histories."""
