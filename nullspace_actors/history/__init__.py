"""A session's log: its events, their effects, and how they are stored and folded into state."""
