"""Networks of threshold and analog neurons, and how they run."""
