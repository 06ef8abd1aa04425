"""Languages as immutable values: the operators, finite automata, cut languages."""
