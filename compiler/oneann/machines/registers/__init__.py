"""Register automata, and how they run."""
