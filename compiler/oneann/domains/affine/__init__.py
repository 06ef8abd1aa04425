"""Affine forms: sets that keep how their variables are related, stepped in batches by NumPy."""
