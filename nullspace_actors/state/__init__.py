"""What a session's log folds into, and the rows and summaries that are read from it."""
