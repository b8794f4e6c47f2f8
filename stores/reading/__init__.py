"""The reading index: a session's rows and states, worked out from its log so that a page need not fold it."""
