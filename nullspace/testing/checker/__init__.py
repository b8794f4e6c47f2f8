"""The invariant checker. It reads stored JSON and restates the rules in its own terms.

It imports none of the code that it checks, so a mistake there is not repeated here.
"""
