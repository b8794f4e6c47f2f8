"""A sweep on Ray. The driver alone has the store, and tasks get their sessions as plain rows."""
