"""From a network to its register automaton."""

from typing import TypeGuard

from oneann.automata.languages.language import Language
from oneann.machines.networks.letter_steps import Stepper
from oneann.machines.networks.network import Network
from oneann.machines.registers.pieces import Step
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.simplify import merged
from oneann.support.limits import Limits
from oneann.support.progress import report


def is_1ann(language: Language) -> TypeGuard[Network]:
    """Such a network's own y is the register. Any other is lowered as a step program."""
    return isinstance(language, Network) and len(language.analogs) <= 1


def lower_network(network: Network, limits: Limits) -> RegisterAutomaton:
    """Explores only reachable control states. With a register, merges those that step alike.

    Pieces are made once the states are known, so a network with too many is refused sooner.
    """
    stepper, letters = Stepper(network, limits), len(network.alphabet)
    batches, done = [], 0  # a case is numbered state·letters + letter
    while done < (total := len(stepper.states) * letters):
        limits.check_control_states(len(stepper.states), letters)
        cases = range(done, min(total, done + stepper.batch_size))
        batches.append(stepper.moves([divmod(case, letters) for case in cases]))
        done += len(cases)
        report("finding control states", len(stepper.states))
    steps: list[Step] = []
    for batch in batches:
        steps += stepper.steps_of(batch)
        report("listing the steps", len(steps))
    rows = tuple(tuple(steps[s * letters : (s + 1) * letters]) for s in range(len(stepper.states)))
    if network.analog is None:
        return RegisterAutomaton(network.alphabet, rows, network.accepts_empty)
    active = tuple(map(stepper.active, range(len(rows))))
    return merged(RegisterAutomaton(network.alphabet, rows, network.accepts_empty, active))
