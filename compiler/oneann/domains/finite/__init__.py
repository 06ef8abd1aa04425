"""Exact states, one by one, for programs that reach finitely many."""
