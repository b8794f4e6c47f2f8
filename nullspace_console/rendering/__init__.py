"""Turning rows and results into text that is safe to show, for the command line, the server and reports."""
