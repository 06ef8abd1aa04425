"""The stages of cut refinement, each against a plainer way to the same result."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest

import oneann
import reference
from generators import (
    EXPANDING,
    IRRATIONAL_NON_PISOT,
    PISOT,
    RATIONAL_NON_PISOT,
    fixture,
    interesting_spec,
    network_of,
    random_dfa,
)
from oneann import CutLanguage, Limits
from oneann.automata.mealy import Mealy, move
from oneann.automata.minimize import classes
from oneann.automata.reachable import layer_starts, trimmed
from oneann.backend.dfa import blocks, cells, gaps, schedule
from oneann.backend.dfa.cuts import Cuts, sorted_cuts, tabulate
from oneann.backend.dfa.forward import forward
from oneann.backend.dfa.refine import refine
from oneann.middle.orbits.orbit import Orbit
from oneann.numbers.intervals import BOTTOM, overlapping, point
from oneann.support.progress import watching

LIMITS = Limits(max_steps=100_000)


def with_feedback(seed):
    """A register automaton with several control states and a few thousand cuts."""
    random = Random(seed)
    field, prime = [(PISOT[0], 1019), (PISOT[2], 107), (PISOT[5], 17)][seed % 3]
    while True:
        spec = interesting_spec(random.getrandbits(32), [field])
        for name, row in spec["weights"].items():
            row.setdefault("bias", 0)
            if name != "y" and "y" in row:
                row["bias"] += Fraction(1, prime)
        if len((automaton := oneann.lower(network_of(spec))).steps) > 1:
            return automaton


def solved(automaton):
    return next(filter(None, refine(automaton, LIMITS)))


def same_partition(left, right):
    pairs = set(zip(left.tolist(), right.tolist(), strict=True))
    return len(pairs) == len(set(left.tolist())) == len(set(right.tolist()))


def test_the_example_in_the_docs():
    cuts = Cuts(oneann.lower(fixture("figure1")), LIMITS)
    assert cuts.orbit.grow(100)
    order = sorted_cuts(cuts)
    assert [str(cuts.orbit.cut(node).point) for node in order.nodes] == ["0", "1/2"]
    table = tabulate(cuts, order)
    assert (table.targets.tolist(), table.outputs.tolist()) == ([[0, 1], [0, 1]], [[1, 1], [0, 0]])


def test_the_shortcut_through_minimisation_agrees_with_hopcroft(monkeypatch):
    merging = []

    def both(table, its_blocks):
        found = blocks.equivalent_cells(table, its_blocks)
        assert same_partition(found, table.equivalent_rows())
        merging.append(len(table) > 1000 and len(set(found.tolist())) < len(table))
        return found

    monkeypatch.setattr(cells, "equivalent_cells", both)
    for seed in range(60):
        solved(with_feedback(seed))
    assert sum(merging) >= 10


def test_equivalent_cells_that_no_block_leads_to_need_no_full_comparison(monkeypatch):
    # Cells 0 and 1 are equivalent blocks. The long block after them leads only to cell 1.
    size = 1000
    moves = [(move(2, 0), move(2, 0))] * 2
    moves += [(move(cell + 1, 0), move(1, 1)) for cell in range(2, size - 1)]
    moves += [(move(size - 1, 1), move(size - 1, 1))]
    monkeypatch.setattr(blocks, "hopcroft", None)
    found = blocks.equivalent_cells(Mealy(np.int32(moves)), np.array([0, 1, 2, size - 1]))
    assert found.tolist() == [0, 0, *range(2, size)]


def test_the_shortcut_on_either_engine(engine, monkeypatch):
    automata = [oneann.lower(network_of(interesting_spec(seed, PISOT))) for seed in range(30)]
    monkeypatch.setattr(blocks, "_FEW_CELLS", 10**9)
    expected = [solved(automaton).dfa for automaton in automata]
    monkeypatch.setattr(blocks, "_FEW_CELLS", 0)
    monkeypatch.setattr(blocks, "_CELLS_A_NEEDED_RUN", 0.05)
    assert [solved(automaton).dfa for automaton in automata] == expected


@pytest.mark.parametrize("seed", range(24))
def test_no_schedule_changes_the_dfa(seed, monkeypatch):
    automaton = with_feedback(seed)
    monkeypatch.setattr(schedule, "_TRUSTED_SAMPLE", 10**9)
    expected = solved(automaton).dfa
    monkeypatch.setattr(schedule, "_TRUSTED_SAMPLE", 0)
    monkeypatch.setattr(schedule, "_FIRST_CHECK", 16)
    monkeypatch.setattr(schedule, "_LONG_RUN", 64)
    monkeypatch.setattr(gaps, "_SAMPLES", (50, 200))
    assert solved(automaton).dfa == expected


@pytest.mark.parametrize("unbounded", [False, True])
def test_dropping_cuts_in_gaps_changes_no_reached_cell(unbounded, monkeypatch):
    monkeypatch.setattr(gaps, "_SAMPLES", (40, 160))
    fewer = 0
    for automaton in map(with_feedback, range(24)):
        whole, sparse = Cuts(automaton, Limits()), Cuts(automaton, Limits())
        if not whole.orbit.grow(3000 if unbounded else 30_000):
            continue
        gaps.leave_out_gaps(sparse)
        if unbounded and not sparse.orbit.expanded.all():
            sparse.orbit._raise_precision()
        tables = []
        for cuts in whole, sparse:
            assert cuts.orbit.grow(10**6)
            order = sorted_cuts(cuts)
            unfolded = tabulate(cuts, order).unfolded(automaton.alphabet, False)
            some = order.nodes[unfolded.is_reached][::50]
            tables.append((unfolded.dfa, list(map(cuts.orbit.cut, some))))
        assert tables[0] == tables[1]
        fewer += len(sparse.orbit) < 0.7 * len(whole.orbit)
    assert fewer >= (2 if unbounded else 5)


def assert_cells_name_the_states(automaton, solution):
    listed, states, dfa = solution.cells(), solution.states(), solution.dfa
    assert listed == sorted(listed)
    configuration, state = automaton.initial_state(), dfa.start
    for letter in Random(0).choices(automaton.alphabet, k=40):
        rows = [i for i, (control, _) in enumerate(listed) if control == configuration.control]
        [found] = overlapping([listed[i][1] for i in rows], point(configuration.value))
        assert states[rows[found], int(configuration.accepted)] == state
        configuration = automaton.next_state(configuration, letter)
        state = dfa.next_state(state, letter)


@pytest.mark.parametrize("seed", range(12))
def test_each_cell_knows_its_dfa_state(seed):
    automaton = with_feedback(seed)
    assert_cells_name_the_states(automaton, solved(automaton))
    automaton = oneann.lower(network_of(interesting_spec(seed, EXPANDING)))
    assert_cells_name_the_states(automaton, next(filter(None, forward(automaton, LIMITS))))


@pytest.mark.parametrize("seed", range(20))
def test_dfas_with_non_pisot_bases_agree_with_simulation(seed, engine):
    """Networks are drawn until the cuts settle one, so that every seed tests a DFA."""
    random, solution = Random(seed), None
    while solution is None:
        slopes = [*RATIONAL_NON_PISOT, *IRRATIONAL_NON_PISOT]
        spec = interesting_spec(random.getrandbits(32), slopes)
        automaton = oneann.lower(network_of(spec))
        solution = next(refine(automaton, LIMITS))
    for word in (random.choices(automaton.alphabet, k=random.randint(0, 25)) for _ in range(15)):
        assert solution.dfa.accepts(word) == reference.accepts(spec, word), word
    # A DFA from too few cuts is wrong only near a threshold, so try many prefixes.
    configuration, state = automaton.initial_state(), solution.dfa.start
    for letter in random.choices(automaton.alphabet, k=600):
        configuration = automaton.next_state(configuration, letter)
        state = solution.dfa.next_state(state, letter)
        assert solution.dfa.is_accepting(state) == configuration.accepted


def test_compiling_through_a_reversal():
    """A pattern before a cut language has no form with one register, but its reversal has."""
    language = oneann.load("re:1*0") + CutLanguage("3", [0, 1], below="1/5")
    with pytest.raises(oneann.InputError):
        oneann.lower(language)
    dfa = oneann.compile(language)
    for word in reference.words("01", 9):
        _, zero, rest = "".join(word).partition("0")
        value = sum(Fraction(int(digit), 3**i) for i, digit in enumerate(rest, 1))
        assert dfa.accepts(word) == (bool(zero) and value < Fraction(1, 5)), word


@pytest.mark.parametrize("power", [30, 44, 50, 70])
def test_cuts_closer_than_their_keys_are_sorted_exactly(power, engine):
    network = oneann.Network(
        inputs={0: "x0", 1: "x1"},
        weights={
            "y": {"y": "1/phi", "x1": "1/phi^2"},
            "out": {"y": 1, "bias": f"-1/7 - phi^-{power}", "x1": f"2*phi^-{power}"},
        },
        output="out",
        analog="y",
    )
    orbit = Cuts(oneann.lower(network), LIMITS).orbit
    orbit.grow(400)
    cuts = [orbit.cut(node) for node in orbit.ascending()]
    assert len(cuts) > 30
    assert cuts == sorted(cuts)


@pytest.mark.parametrize("seed", range(10))
def test_classes_and_layers_of_random_dfas(seed, engine):
    dfa = trimmed(random_dfa(Random(seed), 40, "01"[: 1 + seed % 2]))
    table, leaders = dfa.transitions.tolist(), classes(dfa.transitions, dfa.is_final)
    assert (leaders[leaders] == leaders).all()
    assert len(set(leaders.tolist())) == reference.moore_size(table, set(dfa.accepting))
    distances = {0: 0}
    for state, row in enumerate(table):
        for target in row:
            distances.setdefault(target, distances[state] + 1)
    sizes = np.bincount(list(distances.values()))
    assert layer_starts(dfa.transitions) == [0, *np.cumsum(sizes).tolist()]


def test_every_long_stage_reports():
    seen = set()
    with watching(lambda activity, _: seen.add(activity)):
        oneann.compile(fixture("large-619k"))
    stages = (
        "pulling back the cuts",
        "sorting the cuts",
        "filling the table",
        "numbering the states",
    )
    assert seen >= set(stages)


def test_a_table_too_large_to_start_is_refused():
    seeds = [(place, BOTTOM) for place in range(50_000)]
    with pytest.raises(oneann.LimitError, match="too large a table; raise --max-states"):
        Orbit(oneann.number(2), [], seeds, 50_000, True, LIMITS, "pulling back the cuts")
