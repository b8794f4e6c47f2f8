"""Importing this loads the parts that are otherwise loaded on first use.

An import in the middle of a simulation would make the first run in a process differ from the later ones.
"""

import importlib.metadata  # noqa: F401

import nullspace.live.opening
import nullspace.models.checking
import nullspace.runs.agent_services
import nullspace.runs.asking  # noqa: F401
