"""How the command ends."""

DONE, PROVEN_NO, BAD_INPUT, UNDECIDED, INTERNAL = range(5)

# As shells report the signals: 128 plus the signal's number.
INTERRUPTED, PIPE_CLOSED = 130, 141
