"""Creating and steering sessions and residents on the wall clock."""
