"""Numbers drawn from a session's log, and their means over many sessions."""
