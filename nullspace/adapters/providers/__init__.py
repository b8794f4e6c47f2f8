"""The way to a model's server: a row for each provider, a class for each protocol, and one policy for the rest."""
