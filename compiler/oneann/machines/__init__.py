"""Networks, step programs and register automata, and how each runs."""
