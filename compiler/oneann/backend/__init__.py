"""The back ends: to the minimal DFA, to a proof that there is none, and to a network."""
