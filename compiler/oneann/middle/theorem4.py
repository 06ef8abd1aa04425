"""Theorem 4, with the corrections in docs/departures.md: a network's language by cut languages.

A basic letter is an input letter, a control state and an interval. Control states stand for the
paper's vectors of bits, less the neurons that cannot matter.
"""

from collections.abc import Iterator
from typing import NamedTuple

from oneann.languages.nfa import Nfa
from oneann.languages.representation import Letter, Representation, partition
from oneann.machines.network import Network
from oneann.machines.register import Piece, RegisterAutomaton, piece_at
from oneann.middle.grid import Grid
from oneann.middle.network_lowering import lower_network
from oneann.numbers.intervals import Interval, overlapping
from oneann.support.errors import InputError, too_large
from oneann.support.limits import MAX_LETTERS, Budget, Limits
from oneann.support.numbering import Numbering

_RESOLUTION = 64


class _Basic(NamedTuple):
    letter: int
    state: int
    interval: int
    """From 0."""


class _Position(NamedTuple):
    """A state of the automaton for R."""

    state: int
    accepted: bool
    intervals: tuple[int, ...]
    """Those that the next letter may name."""
    context: _Basic | None
    """The last letter, if the next is contextual."""


def check_applies(network: Network) -> None:
    if network.analog is None:
        raise InputError("Theorem 4 does not apply: the network has no analog neuron")
    if not network.contracts:
        raise InputError(
            f"Theorem 4 does not apply: it needs 0 < |w| < 1, and w is {network.slope}"
        )


def represent(network: Network, limits: Limits) -> Representation:
    check_applies(network)
    encoder = _Encoder(lower_network(network, limits), limits)
    positions = Numbering(_Position(0, network.accepts_empty, (0,), None))
    letters: dict[str, Letter] = {}
    moves = []
    for source, position in enumerate(positions):
        for letter, target in encoder.moves(position):
            letters[letter.name] = letter
            moves.append((source, letter.name, positions(target)))
        if len(letters) > MAX_LETTERS:
            raise too_large("the number of letters in Γ", MAX_LETTERS)
    ordered = sorted(letters.values(), key=lambda z: z.interval or len(encoder.intervals) + 1)
    accepting = [i for i, position in enumerate(positions) if position.accepted]
    regular = Nfa.from_moves([letter.name for letter in ordered], [0], accepting, moves)
    return Representation(
        1 / network.slope,
        encoder.intervals,
        tuple(ordered),
        regular,
        network.alphabet,
        network.constants,
        encoder.automaton.active,
    )


class _Encoder:
    def __init__(self, automaton: RegisterAutomaton, limits: Limits) -> None:
        self.automaton = automaton
        self.intervals = partition(automaton.thresholds)
        self.last = len(self.intervals) - 1
        self.budget = Budget(limits, "listing the letters of Γ")
        self.grid = Grid(automaton, _RESOLUTION, self.budget)
        self.reached = self.grid.reachable()

    def moves(self, position: _Position) -> Iterator[tuple[Letter, _Position]]:
        for interval in position.intervals:
            for letter in range(len(self.automaton.alphabet)):
                basic = _Basic(letter, position.state, interval)
                yield self.letter(basic, position.context), self.after(basic)

    def piece(self, basic: _Basic) -> Piece:
        step = self.automaton.step(basic.state, basic.letter)
        return piece_at(step, self.intervals[basic.interval].lower)

    def name(self, basic: _Basic) -> str:
        state = f".q{basic.state}" if len(self.automaton.steps) > 1 else ""
        return f"{self.automaton.alphabet[basic.letter]}{state}.I{basic.interval + 1}"

    def letter(self, basic: _Basic, context: _Basic | None) -> Letter:
        slope, image = self.automaton.slope, self.automaton.alphabet[basic.letter]
        digit = self.piece(basic).offset / slope
        if context is None:
            return Letter(self.name(basic), basic.interval + 1, digit, image)
        carried = self.piece(context).offset + slope * (context.interval == self.last)
        return Letter(f"({self.name(basic)};{self.name(context)})", None, digit + carried, image)

    def after(self, basic: _Basic) -> _Position:
        piece, interval = self.piece(basic), self.intervals[basic.interval]
        if basic.interval in (0, self.last):
            [following] = self.meeting(interval.image(self.automaton.slope, piece.offset))
            context = None if following in (0, self.last) else basic
            return _Position(piece.target, piece.output, (following,), context)
        cells = self.reached[basic.state] & self.grid.covering(interval)
        images = [image for _, image in self.grid.moves(basic.state, basic.letter, cells)]
        met = {r for image in images for i in self.grid.intervals(image) for r in self.meeting(i)}
        return _Position(piece.target, piece.output, tuple(sorted(met)), None)

    def meeting(self, values: Interval) -> range:
        return overlapping(self.intervals, values)
