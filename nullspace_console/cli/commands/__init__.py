"""One module for each subcommand, which it exports as `command`. Only the one in use is imported."""
