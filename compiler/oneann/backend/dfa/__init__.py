"""From a register automaton to its minimal DFA (Theorem 6)."""
