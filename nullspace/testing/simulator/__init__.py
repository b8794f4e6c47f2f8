"""One simulated run: processes, a disk and a clock under a seeded scheduler, with faults at chosen moments."""
