import operator
import re
from fractions import Fraction
from math import sqrt
from random import Random

import pytest

import oneann
import reference
from generators import (
    FIXTURES,
    PISOT,
    RATIONAL_NON_PISOT,
    fixture,
    interesting_spec,
    network_of,
    random_cut,
    random_dfa,
    random_pattern,
)
from oneann import CutLanguage, pattern
from oneann.backend.synthesis.square_root import cheapest_shape

COMPARE = {
    "below": operator.lt,
    "above": operator.gt,
    "at_most": operator.le,
    "at_least": operator.ge,
}


def simulated(network, length):
    return reference.answers(reference.rational_spec(oneann.dumps(network)), length)


@pytest.mark.parametrize("method", [None, "positions", "one-hot", "sqrt"])
@pytest.mark.parametrize("seed", range(15))
def test_pattern_to_network_agrees_with_re(seed, method):
    text = random_pattern(Random(seed), 3)
    for word, answer in simulated(oneann.build(pattern(text, "abc"), method=method), 4).items():
        assert answer == bool(re.fullmatch(text, "".join(word))), (text, word)


@pytest.mark.parametrize("method", [None, "positions", "one-hot", "sqrt"])
@pytest.mark.parametrize("seed", range(8))
def test_dfa_to_network_to_dfa_gives_the_same_bytes(seed, method, engine):
    random = Random(seed)
    dfa = oneann.compile(
        random_dfa(random, random.choice([1, 2, 7, 33, 150]), "cab"[: random.randint(1, 3)])
    )
    network = oneann.loads(oneann.dumps(oneann.build(dfa, method=method)))
    assert oneann.dumps(oneann.compile(network), "json") == oneann.dumps(dfa, "json")


def test_the_square_root_bound():
    for letters in 1, 2, 3, 26, 200, 5000:
        for states in [*range(100, 1100), *(2**n + 1 for n in range(11, 21))]:
            assert cheapest_shape(states, letters)[0] <= 7 * sqrt(states * letters), (
                states,
                letters,
            )


def test_ten_thousand_states(tmp_path):
    dfa = oneann.compile(random_dfa(Random(0), 12_700))
    network, method = oneann.construct(dfa)
    assert (len(dfa) >= 10_000, method, len(network.schedule)) == (True, "sqrt", 4)
    assert len(network.neurons) - 2 <= 7 * sqrt(2 * len(dfa))
    oneann.save(network, tmp_path / "net.toml")
    assert oneann.compile(tmp_path / "net.toml") == dfa


@pytest.mark.parametrize("text", [".*1.{30}", "~(.*1.{30})", ".*1.{30} & .*0.{20}"])
def test_a_pattern_whose_dfa_is_huge(text):
    language, random = pattern(text, "01"), Random(0)
    network = oneann.build(language)
    assert len(network.neurons) <= 70
    for word in (random.choices("01", k=40) for _ in range(30)):
        assert network.accepts(word) == language.accepts(word)


@pytest.mark.parametrize("seed", range(60))
def test_cut_languages_in_both_directions(seed):
    base, digits, comparison, threshold = random_cut(Random(seed))
    cut = CutLanguage(base, digits, **{comparison: threshold})

    def holds(word):
        return COMPARE[comparison](reference.value([digits[x] for x in word], base), threshold)

    forms = [
        (cut, "forward", holds),
        (cut.reverse(), "lemma1", lambda word: holds(word[::-1])),
        (
            cut.reverse() + pattern("a|b", "ab"),
            "lemma1",
            lambda word: bool(word) and holds(word[-2::-1]),
        ),
    ]
    for language, method, definition in forms:
        others = [
            language,
            oneann.lower(language),
            oneann.build(language),
            oneann.build(language, method="register"),
        ]
        if base.denominator == 1:
            others.append(oneann.compile(language))
            assert oneann.compile(language, method="proof") == others[-1]
        for word, answer in simulated(oneann.build(language, method=method), 6).items():
            assert [answer, *(other.accepts(word) for other in others)] == [definition(word)] * (
                len(others) + 1
            ), word


@pytest.mark.parametrize(
    "text",
    [
        "<L>^R . & ~(.*111.*)",
        "~(<L>^R) | 0*1",
        "<L> & .*1.{30} | 01",
        "<L>^R & ~<M>^R",
        "(<L>^R & 0.*) | <M>^R .",
        "<L>^R 0* 11",
        "(<L>^R)^Pref",
        "(<L>^R 1)?",
        "1 <P> <P>^R",
    ],
)
def test_combinations_with_cut_languages(text):
    language = oneann.loads(
        f"""
        expression = "{text}"
        cuts.L = {{ base = "3/2", digits = [0, 1], below = 1 }}
        cuts.M = {{ base = "3/2", digits = [0, 1], at_most = "2/3" }}
        cuts.P = {{ base = -2, digits = [0, 1], above = "-1/5" }}
        """
    )
    for word, answer in simulated(oneann.build(language), 7).items():
        assert answer == language.accepts(word), word


def test_two_bases_cannot_share_a_neuron():
    first, second = (CutLanguage(base, [0, 1], below=1).reverse() for base in ("3/2", "4/3"))
    with pytest.raises(oneann.LimitError, match="differ in base"):
        oneann.build(first & second)


def test_theorem_7_agrees_with_figure_5():
    network, method = oneann.construct(FIXTURES / "theorem7.toml")
    figure = reference.answers(reference.rational_spec((FIXTURES / "figure5.toml").read_text()), 10)
    assert (method, simulated(network, 10)) == ("lemma1", figure | {(): False})


def test_constants_stay_symbolic():
    cut = CutLanguage("rho", [0, 1], below=1, constants={"rho": "root(x^3 - x - 1)"})
    assert 'y = "1/rho"' in oneann.dumps(oneann.build(cut.reverse(), method="lemma1"))


@pytest.mark.parametrize("seed", range(25))
def test_theorem_5_on_typed_representations(seed):
    random = Random(seed)
    base = Fraction(random.choice(["2", "-2", "3/2", "-3/2", "-5/2"]))
    half, closed = Fraction(1, 2), random.random() < 0.5
    tests = [
        lambda y: y == 0,
        lambda y: 0 < y < half or (closed and y == half),
        lambda y: half < y < 1 or (not closed and y == half),
        lambda y: y == 1,
    ]
    letters = {
        name: (r, base * Fraction(random.randint(-1, 5), 4))
        for name, r in zip("stzlhu", [None, None, 1, 2, 3, 4], strict=True)
    }
    regular = random.choice([".*", ".*", "[^l]*l?[^l]*", "(..)*", ".*[zu]"])
    places = {z: f"interval = {r}" if r else "contextual = true" for z, (r, _) in letters.items()}
    rows = (f'{z} = {{ digit = "{a}", {places[z]} }}' for z, (_, a) in letters.items())
    middle = '"(0, 1/2]", "(1/2, 1)"' if closed else '"(0, 1/2)", "[1/2, 1)"'
    header = f"""
        base = "{base}"
        intervals = ["[0, 0]", {middle}, "[1, 1]"]
        regular = "{regular}"
        [letters]
    """
    representation = oneann.loads(header + "\n".join(rows))
    network, lowered = oneann.build(representation, method="theorem5"), oneann.lower(representation)
    assert len(network.schedule) == 4

    def expected(word):
        return reference.in_formula_80(word, base, tests, letters) and bool(
            re.fullmatch(regular, "".join(word))
        )

    for word, answer in simulated(network, 2).items():
        assert answer == expected(word), word
    for word in reference.words(letters, 4):
        assert (
            representation.accepts(word)
            == network.accepts(word)
            == lowered.accepts(word)
            == expected(word)
        ), word


@pytest.mark.parametrize("seed", range(12))
def test_network_to_representation_to_theorem_5(seed):
    random = Random(seed)
    spec = interesting_spec(seed, [*PISOT[:3], *RATIONAL_NON_PISOT[:3]])
    representation = oneann.loads(oneann.dumps(oneann.explain(network_of(spec))))
    bare = representation.without_morphism()
    network = oneann.build(bare, method="theorem5")
    assert oneann.equivalent(network, bare)
    assert oneann.equivalent(representation, network_of(spec))
    for word, answer in reference.answers(spec, 3).items():
        encoding = representation.encode(word)
        assert (encoding is not None) == answer
        if encoding:
            names = [letter.name for letter in encoding]
            assert network.accepts(names)
            names[random.randrange(len(names))] = random.choice(bare.alphabet)
            assert network.accepts(names) == bare.accepts(names)


def test_a_representation_with_images_builds_although_it_has_no_dfa():
    network = oneann.build(oneann.explain(fixture("figure5")))
    assert simulated(network, 8) == simulated(fixture("figure5"), 8)


def test_a_method_that_does_not_apply():
    with pytest.raises(oneann.InputError, match="does not apply"):
        oneann.build("re:a", method="lemma1")


def test_a_morphism_that_leaves_no_single_register():
    text = """
        base = 3
        intervals = ["[0, 0]", "(0, 1/2)", "[1/2, 1)", "[1, 1]"]
        regular = "(s|t)(l|h)*h"
        letters.s = { contextual = true, digit = 1, image = "a" }
        letters.t = { contextual = true, digit = 2, image = "a" }
        letters.l = { interval = 2, digit = 2, image = "a" }
        letters.h = { interval = 3, digit = "1/2", image = "b" }
    """
    representation = oneann.loads(text)
    with pytest.raises(oneann.InputError, match="one register"):
        oneann.lower(representation)
    assert oneann.compile(representation) == oneann.compile(representation, method="proof")
    for word, answer in simulated(oneann.build(representation), 6).items():
        assert answer == bool(re.fullmatch("ab(ab)*|(aab)(ab)*", "".join(word)))


def test_theorem_5_with_an_r_whose_dfa_is_huge():
    text = (FIXTURES / "blocks.toml").read_text().replace("<hi> <hi> .*", "<hi> .{30}")
    network = oneann.build(oneann.loads(text), method="theorem5")
    assert (len(network.schedule), len(network.neurons) < 70) == (4, True)
    assert network.accepts("s,lo,hi") == oneann.loads(text).accepts("s,lo,hi")
