"""The long-lived worker: it keeps wall-clock sessions going, and holds in memory only those with something to do."""
