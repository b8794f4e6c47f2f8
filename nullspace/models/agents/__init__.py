"""Users' own agents: minds and runtimes that call models themselves, through `ask` or an SDK."""
