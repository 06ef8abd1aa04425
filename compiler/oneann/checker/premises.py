"""The conditions that several proofs share. Each holds, or raises InvalidProofError."""

from collections.abc import Iterable, Sequence

from flint import fmpz

from oneann.automata.languages.letters import Word
from oneann.machines.registers.pieces import Piece
from oneann.machines.registers.register import Configuration, RegisterAutomaton
from oneann.middle.expansions.escape_proof import Escape, outweighs, root_moduli
from oneann.numbers.conjugates import conjugate_moduli, pole_order
from oneann.numbers.intervals import ABOVE, BELOW, UNIT, Interval, overlapping
from oneann.numbers.real import Real, common_field
from oneann.support.errors import OneannError
from oneann.support.limits import Budget

MAX_PRIME_BITS = 256
"""Proving a number prime takes a twentieth of a second here. `pole_primes` gives no larger one."""


class InvalidProofError(OneannError):
    """The proof fails the condition that the message names. The claim may still be true."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidProofError(failure)


def require_states(automaton: RegisterAutomaton, states: Iterable[int]) -> None:
    require(all(0 <= q < len(automaton.steps) for q in states), "there is no such control state")


def require_letters(automaton: RegisterAutomaton, letters: Iterable[int]) -> None:
    require(all(0 <= x < len(automaton.alphabet) for x in letters), "there is no such letter")


def require_interval(interval: Interval) -> None:
    has_sides = all(end.side in (BELOW, ABOVE) for end in interval)
    require(has_sides and not interval.is_empty, "an interval is empty")


def is_within(cover: Sequence[Interval], values: Interval) -> bool:
    """Whether one of these disjoint intervals, in ascending order, holds all the values."""
    return any(cover[i].meet(values) == values for i in overlapping(cover, values))


def spelt(automaton: RegisterAutomaton, word: Word) -> tuple[int, ...]:
    """The positions of the word's letters in the alphabet."""
    letters = tuple(automaton.letter_index.get(letter, -1) for letter in word)
    require_letters(automaton, letters)
    return letters


def after(automaton: RegisterAutomaton, word: Word, budget: Budget) -> Configuration:
    configuration = automaton.initial_state()
    for letter in spelt(automaton, word):
        budget.spend(1, configuration.value.bits)
        configuration = automaton.next_state(configuration, automaton.alphabet[letter])
    return configuration


def only_move(automaton: RegisterAutomaton, state: int, letter: int, values: Interval) -> Piece:
    """A piece with the target and the update that the letter has on all these values."""
    met = [p for p in automaton.step(state, letter) if not p.guard.meet(values).is_empty]
    require(len({(p.target, p.update) for p in met}) == 1, "a letter moves values differently")
    return met[0]


def linear_image(piece: Piece, values: Interval) -> Interval:
    """Where the piece's update sends the values, none of which may saturate."""
    image = Interval(*sorted(end.mapped(*piece.update) for end in values))
    require(image.meet(UNIT) == image, "a value saturates")
    return image


def check_escape(base: Real, digits: Sequence[Real], escape: Escape) -> None:
    """Under r ↦ base·r − digit, an absolute value of the remainder grows at every step.

    So the remainders after it are distinct, and none is 0. There is at least one digit.
    """
    value, prime, conjugate = escape.remainder, escape.prime, escape.conjugate
    require((prime is None) != (conjugate is None), "an escape needs a prime or else a conjugate")
    if prime is not None:
        require(1 < prime < 1 << MAX_PRIME_BITS and fmpz(prime).is_prime(), "that is no prime")
        others = max(pole_order(x, prime) for x in (value, *digits))
        require(pole_order(base * value, prime) > others, "no escape at the prime")
    if conjugate is not None:
        roots, field = root_moduli(base), common_field([base, *digits, value])
        require(0 <= conjugate < len(roots), "there is no such conjugate")
        moduli = (conjugate_moduli(x, field) for x in (base, value, *digits))
        grows = (
            growth.overlaps(roots[conjugate]) and outweighs(growth, size, sizes)
            for growth, size, *sizes in zip(*moduli, strict=True)
        )
        require(any(grows), "no escape in the embedding")
