"""What an entity can do in a turn. Each action is one class, which gives its parser, schema and policy."""

# Importing a module registers its actions.
from nullspace_actors.actions import artifacts, env_act, idle, leave, money, spawn, speak, web  # noqa: F401
