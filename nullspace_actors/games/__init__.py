"""The environments that ship with the runtime."""
