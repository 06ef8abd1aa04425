"""Interval analysis of step programs, with any number of variables."""
