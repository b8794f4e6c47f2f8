"""What keeps sessions running: the session supervisor, the hosts of residents, and the worker above them."""
