"""The operations of a step program. Each is one class, which has all its rules."""
