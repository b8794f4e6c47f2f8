"""What a trial runs: a scenario on the real worker, or a resident on the real host."""
