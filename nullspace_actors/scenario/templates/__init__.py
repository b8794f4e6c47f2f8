"""Parameters, assignments, populations and cases. They are resolved before a scenario is read, and never stored."""
