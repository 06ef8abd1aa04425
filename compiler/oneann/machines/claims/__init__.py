"""Every claim as one question: a step program and a monitor. Nothing here searches."""
