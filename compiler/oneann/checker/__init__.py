"""Proofs as values, and their checker, which imports no search."""
