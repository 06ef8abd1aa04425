import pickle
import re
from fractions import Fraction
from itertools import accumulate, product
from math import isqrt
from random import Random

import networkx
import pytest

import oneann
import reference
from oneann import InputError, Limits, expand, expansion_value, number
from oneann.middle.expansions import expansions as module
from oneann.middle.expansions.how_many import proves_continuum

SALEM, QUINTIC = number("root(x^4 - x^3 - x^2 - x + 1)"), number("root(x^5 - x^4 - x^2 - x - 1)")
SEXTIC = "root(x^6-x^5-7*x^4-11*x^3-7*x^2-x+1)"
EXAMPLE_3 = [
    ((4 * SALEM**3 - 2 * SALEM**2 - 2 * SALEM - 5) / 9, SALEM, 14, 16),
    (1, "plastic", 14, 20),
    ((-(QUINTIC**4) + 3 * QUINTIC**3 - 2 * QUINTIC - 1) / 3, QUINTIC, 10, 12),
]


@pytest.mark.parametrize(("value", "base", "nodes", "edges"), EXAMPLE_3)
def test_example_3(value, base, nodes, edges, engine):
    expansions = expand(value, base, [0, 1])
    graph = expansions.graph()
    assert (expansions.remainders, len(graph), graph.number_of_edges()) == (nodes, nodes, edges)
    for point in expansions.periodic_points():
        repetends = expansions.quasi_repetends(point, 12)
        assert repetends
        assert all(expansion_value(base, [], word) == point for word in repetends)


@pytest.mark.parametrize(
    ("value", "base"), [case[:2] for case in EXAMPLE_3] + [(1, "phi"), ("1/2", 2), ("-1/2", "-phi")]
)
def test_the_omega_expression_has_the_paths_of_the_graph(value, base):
    """A word starts an expansion iff it starts a word of the expression with * for ^ω."""
    expansions = expand(value, base, [0, 1])
    graph = expansions.graph()
    dfa = oneann.compile(
        oneann.pattern(re.sub(r"\^ω", "*", expansions.omega_expression), "01", textbook=True)
    )
    pairs = [(expansions.number, dfa.start)]
    for node, state in pairs:
        following = {str(digit): target for _, target, digit in graph.out_edges(node, keys=True)}
        for letter in "01":
            moved = dfa.next_state(state, letter)
            assert (letter in following) != dfa.dead_ends()[moved]
            if letter in following and (following[letter], moved) not in pairs:
                pairs.append((following[letter], moved))


@pytest.mark.parametrize(
    ("value", "base"),
    [(1, "3/2"), ("(sqrt(2) + 1)/2", "sqrt(2)"), ("1/3", "sqrt(2)"), ("sqrt(2) - 1", 2)],
)
def test_numbers_that_are_not_quasi_periodic(value, base, engine):
    expansions = expand(value, base, [0, 1])
    assert (expansions.quasi_periodic, expansions.remainders) == (False, None)
    prefix, remainder = expansions.divergence.prefix, expansions.divergence.escape.remainder
    assert expansion_value(base, prefix) + remainder / number(base) ** len(prefix) == number(value)


def test_greedy_and_lazy_of_example_4():
    first, second = (expand(value, "sqrt(2)", [0, 1]) for value in ("(sqrt(2) + 1)/2", "1/3"))
    assert list(map(str, [first.greedy, first.lazy, second.greedy])) == [
        "11(0)^ω",
        "00(1)^ω",
        "(0001)^ω",
    ]
    assert second.lazy.eventually_periodic is False


def test_a_number_with_no_expansion():
    for value in "1/2", 5:
        expansions = expand(value, 3, [0, 2])
        assert (expansions.quasi_periodic, expansions.remainders, expansions.greedy) == (
            True,
            0,
            None,
        )


def test_unknown_at_the_limit():
    assert expand("1/1000003", 2, [0, 1], oneann.Limits(max_states=10)).quasi_periodic is None


@pytest.mark.parametrize("seed", range(30))
def test_remainders_agree_with_brute_force(seed, engine):
    random = Random(seed)
    base = Fraction(random.choice([2, 3, -2, -3]))
    digits = sorted({Fraction(random.randint(-4, 4), 2) for _ in range(3)})
    value, bound = Fraction(random.randint(-6, 6), 7), 3
    live = {Fraction(n, 14) for n in range(-14 * bound, 14 * bound + 1)}
    while live != (live := {r for r in live if any(base * r - a in live for a in digits)}):
        pass
    reached = [value] if value in live else []
    for remainder in reached:
        reached += {base * remainder - a for a in digits} & live - set(reached)
    expansions = expand(value, base, digits)
    assert set(expansions.graph()) == set(reached)
    for expansion, sign in [(expansions.greedy, 1), (expansions.lazy, -1)] * bool(reached):
        assert expansion_value(base, expansion.preperiod, expansion.period) == value
        remainder = value
        for position, digit in enumerate(expansion[:40], 1):
            allowed = [a for a in digits if base * remainder - a in live]
            assert digit == max(allowed, key=lambda a: sign * a / base**position)
            remainder = base * remainder - digit.as_fraction()
    dfa = oneann.compile(expansions.cut_language())
    for word in reference.words(digits, 4):
        assert dfa.accepts(list(map(str, word))) == (reference.value(word, base) < value)


def test_a_negative_base_has_the_alternate_order():
    """The greedy expansion is that of Hejda, Masáková and Pelantová (2013)."""
    assert str(expand("-1/2", "-phi").greedy) == "(111000)^ω"
    assert str(expand("-1/3", -2).greedy) == "(1)^ω"


@pytest.mark.parametrize(
    ("value", "base", "digits"),
    [("3/2", 2, [0, 1, 2, 9]), ("11/4", 3, [0, 1, 2, 8]), ("1/2", -3, [-5, 0, 1, 2])],
)
def test_the_best_digit_may_lead_into_a_gap(value, base, digits):
    for offset in range(-6, 7):
        expansions = expand(number(value) + Fraction(offset, 5), base, digits)
        graph = expansions.graph()
        for expansion, sign in [(expansions.greedy, 1), (expansions.lazy, -1)] * bool(graph):
            remainder = expansions.number
            for position, digit in enumerate(expansion[:30], 1):
                allowed = [key for _, _, key in graph.out_edges(remainder, keys=True)]
                assert digit == max(allowed, key=lambda a: sign * a / base**position)
                remainder = base * remainder - digit
        assert (expansions.greedy is None) == (not graph)


def test_a_long_period_is_found_without_the_other_remainders(engine, monkeypatch):
    monkeypatch.delattr(module, "explore")
    greedy = expand(1, SEXTIC).greedy
    assert (len(greedy.preperiod), len(greedy.period)) == (2438, 863)
    assert expansion_value(SEXTIC, greedy.preperiod, greedy.period) == 1


def test_digits_without_a_period_are_no_preperiod():
    greedy = pickle.loads(pickle.dumps(expand("sqrt(2) - 1", 10).greedy))
    assert (greedy.preperiod, greedy.period, greedy.eventually_periodic) == (None, None, False)
    assert greedy[:300] == tuple(map(int, str(isqrt(2 * 10**600))[1:]))
    assert (greedy[2], greedy[1:6:2]) == (4, (1, 2, 3))
    for index in -1, slice(3, None):
        with pytest.raises(InputError, match="no end"):
            greedy[index]
    with pytest.raises(TypeError):
        list(greedy)


@pytest.mark.parametrize(
    ("limits", "option"),
    [(Limits(max_states=10), "--max-states"), (Limits(timeout=1e-9), "--timeout")],
)
def test_the_period_search_stops_at_the_stated_limits(limits, option):
    expansions = expand("1/1000003", 2, limits=limits)
    assert expansions.greedy.eventually_periodic is expansions.quasi_periodic is None
    assert option in expansions.greedy.reason and option in expansions.reason
    assert "unknown" in oneann.describe(expansions)


@pytest.mark.parametrize(
    ("value", "base", "digits", "how_many", "count"),
    [
        (2, 2, None, "none", 0),
        ("1/3", 2, None, "one", 1),
        ("sqrt(2) - 1", 2, None, "one", 1),
        ("1/2", 10, None, "finitely many", 2),
        (1, "phi", None, "countably many", None),
        ("1/2", "phi", None, "a continuum", None),
        (1, "3/2", None, "a continuum", None),
        ("sqrt(2) - 1", 2, "0..3", "a continuum", None),
        (1, "19/10", None, None, None),
    ],
)
def test_how_many(value, base, digits, how_many, count):
    expansions = expand(value, base, digits)
    assert (expansions.how_many, expansions.count) == (how_many, count)


def test_counts_and_cycles_agree_with_networkx(engine):
    """Finitely many paths stop growing in number; only a continuum has a dense component."""
    seen = set()
    tribonacci = number("root(x^3 - x^2 - x - 1)")
    systems = [("phi", "0,1"), ("-phi", "0,1"), (tribonacci, "0,1"), (3, "0,1,3"), (4, "0,1,3,4")]
    for (base, digits), value in product(systems, ["1", "1/2", "1/3", "1/beta", "1/(beta^2 - 1)"]):
        expansions = expand(value, base, digits)
        graph = expansions.graph()
        parts = [graph.subgraph(c) for c in networkx.strongly_connected_components(graph)]
        assert set(expansions.periodic_points()) == {n for p in parts if p.edges for n in p}
        paths = [dict.fromkeys(graph, 1)]
        for _ in range(2 * len(graph)):
            paths.append({n: sum(paths[-1][t] for _, t in graph.out_edges(n)) for n in graph})
        early, late = (paths[i].get(expansions.number, 0) for i in (len(graph), -1))
        continuum = any(part.number_of_edges() > len(part) for part in parts)
        assert expansions.count == (late if early == late else None)
        assert (expansions.how_many == "a continuum") == continuum
        assert (
            proves_continuum(expansions.number, expansions.base, expansions.digits, Limits())
            == continuum
        )
        seen.add(expansions.how_many)
    assert len(seen) == 5


def test_quasi_repetends_are_all_the_first_returns():
    rho, expected = number("plastic"), []
    for word in reference.words([0, 1], 9):
        remainders = list(accumulate(word, lambda r, a: rho * r - a, initial=number(1)))
        if word and remainders[-1] == 1 and 1 not in remainders[1:-1]:
            expected.append(tuple(word))
    assert expand(1, rho).quasi_repetends(1, 9) == expected
    assert expand("1/10007", 2).quasi_repetends("1/10007", 12) == []


@pytest.mark.parametrize(
    ("base", "digits", "expected"),
    [
        (3, None, [0, 1, 2]),
        ("-5/2", None, [0, 1, 2]),
        ("2 + 10^-30", None, [0, 1, 2]),
        (2, "-1..1, 5", [-1, 0, 1, 5]),
        (2, "{0, 1}", [0, 1]),
        (2, "10,", [10]),
        (4, "0,1/beta,2β", [0, Fraction(1, 4), 8]),
    ],
)
def test_digits(base, digits, expected):
    assert list(expand(0, base, digits).digits) == expected


@pytest.mark.parametrize(
    ("digits", "message"),
    [
        *((text, "one digit or several") for text in ["01", "10", "-101", "0 -1", "0 phi", "0-9"]),
        *((text, "no range") for text in ["9..0", "0..1/2", "0,1,...,9"]),
        ("0..10^9", "limit"),
        ("", "at least one"),
    ],
)
def test_ambiguous_digits_are_refused(digits, message, cli):
    outcome = cli("expand", "1/2", "--base", "phi", "--digits", digits)
    assert outcome.code == 2 and message in outcome.err
    with pytest.raises(InputError, match=message):
        expand("1/2", "phi", digits)


@pytest.mark.parametrize(
    "text", ["01^ω", "0(1)^ω", "110^w", "(10)", "1 1", "[β]", "[0][beta - 1/beta]^ω"]
)
def test_value_of_reads_what_is_printed(text, cli):
    assert cli("expand", text, "--value-of", "--base", "phi", "--json").json["number"] == "1"


def test_the_base_is_spelt_out_once(cli):
    text = cli("expand", "1/beta", "--base", SALEM, "--digits", "0,1/beta,1", "--max-states", 9).out
    assert text.count("root(") == 1 and "1/β" in text


def test_length(cli):
    answer = cli("expand", "1", "--base", "3/2", "--length", 100, "--json").json
    assert answer["greedy"]["preperiod"] is None
    for name in "greedy", "lazy":
        assert len(answer[name]["digits"]) == 100
        assert 0 <= 1 - expansion_value("3/2", answer[name]["digits"]) <= 2 * Fraction(2, 3) ** 100
    outcome = cli("expand", "1/7", "--base", 10, "--length", 8, "--only", "greedy")
    assert outcome.code == 0 and "14285714…" in outcome.out and "lazy" not in outcome.out


def test_lists_are_whole_or_marked(cli):
    arguments = "expand", "1", "--base", "plastic"
    answer, text = cli(*arguments, "--json").json, cli(*arguments).out
    assert len(answer["quasi_repetends"]) == text.count("by the quasi-repetends") == 14
    assert answer["quasi_repetends_complete"]["0"] and not answer["quasi_repetends_complete"]["1"]
    assert " 0, by the quasi-repetends 0\n" in text and "10000, 0010110, …\n" in text
    assert "… and 2 more" in cli("expand", "1/19", "--base", "2").out
