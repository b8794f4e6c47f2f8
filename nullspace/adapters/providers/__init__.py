"""The way to a model's server: one dialect for each protocol, and one policy for limits, retries and secrets."""
