"""Section 3: remainders, escape and quasi-periodicity."""
