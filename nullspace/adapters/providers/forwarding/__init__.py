"""Sends on the HTTP requests of users' own SDKs and agent frameworks, so that they are metered as ours are."""
