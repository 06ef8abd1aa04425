"""From languages to networks."""
