"""Sets of values that hold every run of a step program, and how they are stepped."""
