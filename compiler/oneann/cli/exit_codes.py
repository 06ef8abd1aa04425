"""How the command ends."""

DONE, PROVEN_NO, BAD_INPUT, UNDECIDED, INTERNAL = range(5)

# As shells report a signal: 128 plus its number.
SIGNALLED = 128
INTERRUPTED, PIPE_CLOSED = 130, 141
