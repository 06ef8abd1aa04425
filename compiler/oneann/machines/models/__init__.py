"""Models in their own units: from a step's text to its program."""
