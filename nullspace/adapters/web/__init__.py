"""The real web, behind a guard on the addresses that may be reached."""
