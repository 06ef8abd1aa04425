"""Patterns whose subset automata are far larger than their DFAs, and inclusion without DFAs."""

import re
from functools import reduce
from operator import gt, or_
from random import Random
from string import ascii_lowercase

import numpy as np
import pytest

import oneann
import reference
from generators import random_pattern
from oneann.automata import inclusion, shared_tails, subsets
from oneann.automata.determinize import determinize
from oneann.automata.inclusion import automaton_of, compare_regular
from oneann.automata.languages.nfa import Nfa
from oneann.automata.minimize import minimize
from oneann.automata.product import first_difference, first_in_product
from oneann.automata.simulation import largest_simulation
from oneann.support.kernels import Kernel
from oneann.support.limits import Budget

LIMITS = oneann.Limits()
TIGHT = oneann.Limits(max_states=3000)


def random_nfa(random, states=7):
    moves = [
        (
            random.randrange(states),
            random.choice(["a", "b", "a", "b", ""]),
            random.randrange(states),
        )
        for _ in range(5 * states // 2)
    ]
    return Nfa.from_moves("ab", [0, 1], random.sample(range(states), 2), moves)


def some_nfa(seed):
    random = Random(seed)
    if seed % 2:
        return random_nfa(random)
    return automaton_of(oneann.pattern(random_pattern(random), "abc"), LIMITS)


def completed(construction):
    while (dfa := construction.advance()) is None:
        pass
    return dfa


def agree(dfa, nfa):
    return all(dfa.accepts(w) == nfa.accepts(w) for w in reference.words(nfa.alphabet, 4))


def test_pruning_and_shared_tails_keep_the_language(engine):
    smaller = 0
    for nfa in map(some_nfa, range(150)):
        plain = completed(subsets.SubsetConstruction(nfa, LIMITS))
        assert agree(plain, nfa)
        assert first_difference(plain, shared_tails.by_shared_tails(nfa, LIMITS, 10**6)) is None
        if order := subsets.order_of(nfa, largest_simulation(nfa, Budget(LIMITS, ""))):
            pruned = completed(subsets.SubsetConstruction(nfa, LIMITS, order))
            assert first_difference(plain, pruned) is None
            smaller += len(pruned) < len(plain)
    assert smaller > 20


def test_the_simulation_is_the_largest():
    for nfa in map(some_nfa, range(60)):
        states, above = largest_simulation(nfa, Budget(LIMITS, ""))
        moves = {p: nfa.moves(nfa.closure([p])) for p in states}
        accepts = {p: nfa.is_accepting(nfa.closure([p])) for p in states}
        pairs, before = {(p, q) for p in states for q in states if accepts[p] <= accepts[q]}, None
        while pairs != before:
            before = pairs
            pairs = {
                (p, q)
                for p, q in before
                if all(
                    any((s, t) in before for t in moves[q].get(letter, ()))
                    for letter, targets in moves[p].items()
                    for s in targets
                )
            }
        numbered = list(enumerate(states))
        assert pairs == {(p, q) for i, p in numbered for j, q in numbered if above[i] >> j & 1}


def test_subsets_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(Kernel, "_worth_compiling", lambda *_: False)
    nfas = [*map(some_nfa, range(20)), automaton_of(oneann.pattern(".*1.{5}", "01"), LIMITS)]
    expected = [determinize(nfa, LIMITS) for nfa in nfas]
    monkeypatch.setattr(subsets, "_hash", lambda state: 0)
    assert [determinize(nfa, LIMITS) for nfa in nfas] == expected
    assert len(minimize(expected[-1])) == 64


@pytest.mark.parametrize("seed", range(40))
def test_alternatives_that_share_their_ends_agree_with_re(seed):
    random = Random(seed)
    factors = ["a", "b", "c", ".*", "a*", "b?", "(ab|c)", "(a?){2}", "(b*){2,3}", "(c{,2})+", "()"]
    factors = random.sample(factors, 4)
    text = "|".join("".join(random.choices(factors, k=random.randint(1, 4))) for _ in range(6))
    dfa = oneann.compile(oneann.pattern(text, "abc"))
    for word in map("".join, reference.words("abc", 5)):
        assert dfa.accepts(word) == bool(re.fullmatch(text, word)), (text, word)


KEYWORDS = ["".join(Random(seed).choices(ascii_lowercase, k=3)) for seed in range(200)]
ANY = "|".join(KEYWORDS[:18])


@pytest.mark.parametrize(
    ("text", "factored", "alphabet"),
    [
        (".*1.{0,30}", ".*10{0,30}", "01"),
        (".*1.{0,500}", ".*10{0,500}", "01"),
        (".*1(.(.(.(.(.(.(.(.(.(.(.(.(.(..?)?)?)?)?)?)?)?)?)?)?)?)?)?)?", ".*10{0,15}", "01"),
        (".*1.{40}|.{5,}", ".{5,}", "01"),
        ("0{0,900}0{0,900}", "0{0,1800}", "01"),
        ("(0?){2000}", "0{0,2000}", "01"),
        (".*0{2000}", "(.*1|ε)0{2000,}", "01"),
        ("(.*1){2000}", "(0*1){2000,}", "01"),
        ("|".join(f".*{w}.*" for w in KEYWORDS), f".*({'|'.join(KEYWORDS)}).*", ascii_lowercase),
        (
            "|".join(f".*{w}.{{0,{i}}}[a-z]*.?{'a?' * i}" for i, w in enumerate(KEYWORDS[:18])),
            f".*({ANY}).*",
            ascii_lowercase,
        ),
    ],
    ids=lambda text: text[:16],
)
def test_small_dfas_are_found_within_small_limits(text, factored, alphabet):
    dfa = oneann.compile(oneann.pattern(text, alphabet), TIGHT)
    assert dfa == oneann.compile(oneann.pattern(factored, alphabet))


def test_a_union_of_many_dfas():
    dfas = [oneann.compile(oneann.pattern(f".*{w}.*", ascii_lowercase)) for w in KEYWORDS]
    factored = oneann.pattern(f".*({'|'.join(KEYWORDS)}).*", ascii_lowercase)
    assert oneann.compile(reduce(or_, dfas), TIGHT) == oneann.compile(factored)


def test_a_long_periodic_keyword():
    dfa = oneann.compile(oneann.pattern(".*(01){2000}", "01"), oneann.Limits(max_states=4001))
    assert len(dfa) == 4001
    assert dfa.accepts("1" + "01" * 2001)
    assert not dfa.accepts("01" * 2000 + "1" + "01" * 1999)


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize("route", ["antichains", "DFAs"])
def test_comparisons_give_the_first_shortest_counterexample(both_ways, route, monkeypatch):
    if route == "DFAs":
        monkeypatch.setattr(inclusion, "_FIRST_STEPS", 1)
    lengths, proofs = [], 0
    for seed in range(120):
        random = Random(seed)
        a, b = (oneann.pattern(random_pattern(random, 3), "abc") for _ in "ab")
        left, right = random.choice(
            [(a, b), (a, a | b), (a + b, b + a), (a.star() + a, a + a.star()), (a & b, ~b | a)]
        )
        dfas = oneann.compile(left), oneann.compile(right)
        expected = first_difference(*dfas) if both_ways else first_in_product(*dfas, gt, LIMITS)
        word, antichains = compare_regular(left, right, LIMITS, both_ways=both_ways)
        assert word == expected
        assert len(antichains) in (0, (word is None) * (1 + both_ways))
        assert all(each.is_valid(Budget(LIMITS, "checking")) for each in antichains)
        proofs += bool(antichains)
        lengths.append(-1 if word is None else len(word))
    assert np.count_nonzero(np.array(lengths) > 1) > 10 < lengths.count(-1)
    assert proofs > 10 or route == "DFAs"


@pytest.mark.parametrize(
    ("left", "right", "counterexample"),
    [
        (".*11.{29}", ".*1.{30}", None),
        (".*00.{29}", ".*0.{30}", None),
        (".{31,}", ".*1.{30}|.*0.{30}", None),
        (".*1.{30}", ".*11.{29}", [1] + [0] * 30),
        (".*0.{30}", ".*00.{29}", [0, 1] + [0] * 29),
        (".{40,}", ".*0.{30}", [0] * 9 + [1] + [0] * 30),
    ],
)
def test_inclusion_where_the_dfas_have_billions_of_states(left, right, counterexample):
    sides = oneann.pattern(left, "01"), oneann.pattern(right, "01")
    outcome = compare_regular(*sides, TIGHT, both_ways=False)
    assert outcome.counterexample == counterexample
    assert all(antichain.is_valid(Budget(LIMITS, "checking")) for antichain in outcome.antichains)


@pytest.mark.parametrize(
    ("left", "right", "alphabet"),
    [
        (".*(0.{24}1|1.{24}0)", ".*0.{23}(01|11)|.*1.{24}0", "01"),  # the search backwards
        (".*a.{20}b.*|.*b.{20}a.*", ".*(a.{20}b|b.{20}a).*", "abc"),  # dropping covered pairs
    ],
)
def test_equivalences_that_need_each_part_of_the_antichain_search(left, right, alphabet):
    assert oneann.equivalent(oneann.pattern(left, alphabet), oneann.pattern(right, alphabet))


def test_forged_antichains_are_rejected():
    left, right = oneann.pattern(".*11.{5}", "01"), oneann.pattern(".*1.{6}", "01")
    [antichain] = compare_regular(left, right, LIMITS, both_ways=False).antichains
    assert antichain.is_valid(Budget(LIMITS, "checking"))
    for pair in antichain.pairs:
        assert not antichain._replace(pairs=antichain.pairs - {pair}).is_valid(
            Budget(LIMITS, "checking")
        )
    everything = frozenset((state, frozenset()) for state in range(antichain.left.states))
    assert not antichain._replace(pairs=everything).is_valid(Budget(LIMITS, "checking"))
    assert not antichain._replace(pairs=antichain.pairs | {(999, frozenset())}).is_valid(
        Budget(LIMITS, "checking")
    )


def test_a_comparison_that_neither_way_settles_names_both_limits():
    left = oneann.pattern(".*1.{20}1.*|.*0.{20}0.*", "01")
    right = oneann.pattern(".*(1.{20}1|0.{20}0).*", "01")
    with pytest.raises(oneann.LimitError, match=r"--max-states.*--max-steps"):
        compare_regular(left, right, oneann.Limits(max_states=9, max_steps=5000), both_ways=False)
