"""A grid of parameters times replicates, run on several processes into one store."""
