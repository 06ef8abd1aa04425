"""Claims, equivalence and inclusion."""
