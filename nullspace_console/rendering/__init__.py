"""Turning rows and events into text and files, for the command line, the API and reports."""
