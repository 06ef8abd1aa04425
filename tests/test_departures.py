"""A witness for each place where docs/theory/departures.md leaves the printed formulas."""

from dataclasses import replace
from fractions import Fraction

import pytest

import oneann
import reference
from generators import FIXTURES, fixture
from oneann.automata.languages.nfa import Nfa

FIGURE_1 = fixture("figure1")
REPRESENTATION = oneann.explain(FIGURE_1)


def with_regular(moves, accepting):
    regular = Nfa.from_moves(REPRESENTATION.gamma, [0], accepting, moves)
    return replace(REPRESENTATION, regular=regular)


def changed(network, **rows):
    return oneann.Network(
        inputs=network.inputs,
        weights={
            **network.weights,
            **{n: {**network.weights[n], **row} for n, row in rows.items()},
        },
        output=network.output,
        analog=network.analog,
        schedule=network.schedule,
        active=network.active,
    )


def test_an_encoding_has_n_letters_not_n_plus_1():
    assert "10" in FIGURE_1 + oneann.pattern(".", "01")
    assert "10" not in REPRESENTATION


def test_r_checks_the_interval_of_a_contextual_letter():
    liar = next(z for z in REPRESENTATION.letters if z.interval is None and z.image == "0")
    unchecked = with_regular([(0, "1.I1", 1), (1, liar.name, 2)], [2])
    assert "10" in unchecked
    assert "10" not in REPRESENTATION


def test_r_forbids_a_saturated_letter_after_an_excitation_inside_the_unit_interval():
    assert "10" in with_regular([(0, "1.I1", 1), (1, "0.I1", 2)], [2])
    assert ["1.I1", "0.I1"] not in REPRESENTATION.regular


def test_the_next_letter_does_not_copy_the_input_bits():
    assert [letter.image for letter in REPRESENTATION.encode("01")] == ["0", "1"]


def test_a_contextual_digit_tests_its_second_component():
    network = changed(FIGURE_1, y={"x1": 1})
    _, saturated, contextual, _ = oneann.explain(network).encode("1000")
    assert (saturated.interval, saturated.digit) == (4, 0)
    assert (contextual.interval, contextual.digit) == (None, Fraction(1, 3))


@pytest.mark.parametrize(
    ("row", "language"), [({"y": -1, "bias": 1}, ".*"), ({"y": 1, "bias": -2}, "ε")]
)
def test_thresholds_at_the_ends_and_outside(row, language):
    network = changed(FIGURE_1, out={"cut": 0, **row}, y={"x1": 1})
    assert oneann.compile(network, method="proof") == oneann.compile(oneann.pattern(language, "01"))


def test_pref_keeps_the_words_of_at_most_one_letter():
    assert oneann.compile(oneann.pattern("∅^Pref", "01"), method="proof") == oneann.compile(
        "re:0|1|ε"
    )
    assert "0" in oneann.compile(FIGURE_1, method="proof")


def test_the_value_in_formula_71():
    assert FIGURE_1.trace("1100").moments[2].values["y"] == Fraction(2, 3)


BLOCKS = oneann.load(FIXTURES / "blocks.toml")
THEOREM_5 = oneann.build(BLOCKS, method="theorem5")


def test_rej0_reads_rho0():
    assert "u" in THEOREM_5
    assert "u" not in changed(THEOREM_5, rej0={"rho0": 0})


def test_a_lone_linear_letter_needs_rho4():
    assert "z,lo" in BLOCKS
    assert "z,lo" in THEOREM_5
    assert "z,lo" not in changed(THEOREM_5, rho4={"bias": -9})


def test_w_includes_the_bias_of_out():
    all_words = replace(BLOCKS, regular=oneann.pattern(".*", BLOCKS.gamma))
    row = oneann.build(all_words, method="theorem5").weights["out"]
    assert "bias" in row
    assert row["rej"] == -1 - sum(abs(weight) for source, weight in row.items() if source != "rej")
    assert "rej" not in THEOREM_5.active


def test_theorem_5_does_not_need_formula_34():
    """The digit of s is not α(z₁) + α(z₂)/β for any letters of this file."""
    assert oneann.equivalent(THEOREM_5, BLOCKS)


def test_lemma_1_rejects_the_empty_word():
    assert oneann.equivalent(fixture("figure5"), fixture("theorem7")).witness == ()
    assert "" not in oneann.build(fixture("theorem7"))


def test_the_range_for_a_negative_base():
    cut = oneann.CutLanguage(-2, [1, 2], below=0)
    values = [reference.value(word, Fraction(-2)) for word in reference.words([1, 2], 8)]
    assert cut.value_range == (-1, 0) == (min(values), max(values))
    geometric_series = Fraction(2, -2 - 1)
    assert geometric_series not in cut.value_range


def test_lemma_1_with_a_negative_infimum():
    language = oneann.CutLanguage(2, [-1, 1], below=0).reverse() + oneann.pattern(".", ["-1", "1"])
    network = oneann.build(language, method="lemma1")
    assert "first" in network.active
    assert [word in network for word in ("-1,1", "1,1", "1")] == [True, False, False]


def test_formula_17_reduces_by_beta_squared():
    beta = oneann.number("root(x^4 - x - 1)")
    assert beta**2 * (beta**2 * (1 - beta**-4) - 1 / beta) == beta**4 - beta - 1 == 0


def test_the_last_omega_expression_of_example_3():
    beta = oneann.number("root(x^5 - x^4 - x^2 - x - 1)")
    c = (-(beta**4) + 3 * beta**3 - 2 * beta - 1) / 3
    assert oneann.expansion_value(beta, "01", "01111") == c
