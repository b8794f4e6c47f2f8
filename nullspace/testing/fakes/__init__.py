"""Stand-ins for what lies outside the runtime. In a simulation, each is a place where faults strike."""
