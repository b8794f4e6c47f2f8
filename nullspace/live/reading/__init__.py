"""Sessions and their rows, in the form that the Python interface and the HTTP API both give."""
