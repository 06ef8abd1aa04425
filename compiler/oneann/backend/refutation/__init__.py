"""The searches for a proof that a register automaton has no DFA."""
