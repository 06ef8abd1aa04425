"""Whether a language is regular, and its place in the Chomsky hierarchy."""
