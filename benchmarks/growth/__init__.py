"""How processor time and memory grow with the size of the input."""
