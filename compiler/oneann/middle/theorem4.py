"""Theorem 4, with the corrections in docs/theory/departures.md: a language by cut languages.

A basic letter is an input letter, a control state and an interval. Control states stand for the
paper's vectors of bits, less the neurons that cannot matter. R is an NFA that follows the control
state, and lets a letter name only the intervals that the grid shows y may be in.
"""

from collections.abc import Iterator
from typing import NamedTuple

from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import GammaLetter, Representation, partition
from oneann.machines.networks.network import Network
from oneann.machines.registers.pieces import Piece, piece_at
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.lowering import lower_analog_model
from oneann.middle.model_lowering import irrational_constants, meaning_of_y
from oneann.middle.network_lowering import is_1ann, lower_network
from oneann.middle.register_grid import RegisterGrid
from oneann.middle.simplify import pruned
from oneann.numbers.intervals import Interval, overlapping
from oneann.support.errors import InputError, located, too_large
from oneann.support.limits import MAX_LETTERS, Budget, Limits
from oneann.support.numbering import Numbering

_DOES_NOT_APPLY = "Theorem 4 does not apply"
_RESOLUTION = 64
"""Cells in the grid that bounds y. More can only leave out more letters that no run uses."""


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
    """The intervals that the next letter may name."""
    context: _Basic | None
    """The last letter, if the next is contextual."""


def check_applies(network: Network) -> None:
    with located(_DOES_NOT_APPLY):
        if network.analog is None:
            raise InputError("the network has no analog neuron")
        _check_contracts(network)


def _check_contracts(machine: Network | RegisterAutomaton) -> None:
    if not machine.contracts:
        raise InputError(f"it needs 0 < |w| < 1, and w is {machine.slope}")


def contracting_model(model: System, limits: Limits) -> tuple[RegisterAutomaton, str]:
    """The automaton that the theorem is applied to, and its variable in terms of y."""
    with located(_DOES_NOT_APPLY):
        lowered = lower_analog_model(model, limits)
        _check_contracts(automaton := pruned(lowered.automaton))
    return automaton, meaning_of_y(model, lowered)


def represent(source: System, limits: Limits) -> Representation:
    if is_1ann(source):
        check_applies(source)
        automaton, meaning, constants = lower_network(source, limits), "", source.constants
    else:
        automaton, meaning = contracting_model(source, limits)
        constants = irrational_constants(source)
    encoder = _Encoder(automaton, limits)
    letters, regular = encoder.letters_and_nfa()
    return Representation(
        1 / automaton.slope,
        encoder.intervals,
        letters,
        regular,
        source.alphabet,
        constants,
        automaton.active,
        meaning,
    )


class _Encoder:
    def __init__(self, automaton: RegisterAutomaton, limits: Limits) -> None:
        self.automaton = automaton
        self.intervals = partition(automaton.thresholds)
        self.last = len(self.intervals) - 1
        self.budget = Budget(limits, "listing the letters of Γ")
        self.grid = RegisterGrid(automaton, _RESOLUTION, self.budget)
        self.reached = self.grid.reachable()

    def letters_and_nfa(self) -> tuple[tuple[GammaLetter, ...], Nfa]:
        """Γ, by interval with the contextual letters last, and the automaton for R."""
        positions = Numbering(_Position(0, self.automaton.accepts_empty, (0,), None))
        letters: dict[str, GammaLetter] = {}
        moves = []
        for source, position in enumerate(positions):
            for letter, target in self.moves(position):
                self.budget.spend()
                letters[letter.name] = letter
                moves.append((source, letter.name, positions(target)))
                if len(letters) > MAX_LETTERS:
                    raise too_large("the number of letters in Γ", MAX_LETTERS)
        ordered = sorted(letters.values(), key=lambda z: z.interval or len(self.intervals) + 1)
        accepting = [i for i, position in enumerate(positions) if position.accepted]
        return tuple(ordered), Nfa.from_moves([z.name for z in ordered], [0], accepting, moves)

    def moves(self, position: _Position) -> Iterator[tuple[GammaLetter, _Position]]:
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

    def letter(self, basic: _Basic, context: _Basic | None) -> GammaLetter:
        """A contextual letter's digit also carries the value that y took on leaving 0 or 1."""
        slope, image = self.automaton.slope, self.automaton.alphabet[basic.letter]
        digit = self.piece(basic).offset / slope
        if context is None:
            return GammaLetter(self.name(basic), basic.interval + 1, digit, image)
        carried = self.piece(context).offset + slope * (context.interval == self.last)
        return GammaLetter(
            f"({self.name(basic)};{self.name(context)})", None, digit + carried, image
        )

    def after(self, basic: _Basic) -> _Position:
        """R's next state. From 0 or 1 the next interval is known, and else the grid bounds it."""
        piece, interval = self.piece(basic), self.intervals[basic.interval]
        if basic.interval in (0, self.last):
            [following] = self.meeting(piece.image(interval))
            context = None if following in (0, self.last) else basic
            return _Position(piece.target, piece.output, (following,), context)
        cells = self.reached[basic.state] & self.grid.covering(interval)
        images = [image for _, image in self.grid.moves(basic.state, basic.letter, cells)]
        met = {r for image in images for i in self.grid.intervals(image) for r in self.meeting(i)}
        return _Position(piece.target, piece.output, tuple(sorted(met)), None)

    def meeting(self, values: Interval) -> range:
        return overlapping(self.intervals, values)
