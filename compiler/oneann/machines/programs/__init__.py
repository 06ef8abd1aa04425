"""Step programs, their operations, and how they run."""
