import re
from random import Random

import pytest

import oneann
import reference
from generators import random_pattern
from oneann import InputError, pattern
from oneann.frontend.condition_patterns import parse_condition_pattern

WORDS = ["".join(word) for word in reference.words("abc", 4)]


@pytest.mark.parametrize("seed", range(60))
def test_patterns_agree_with_re(seed, engine):
    text = random_pattern(Random(seed))
    language = pattern(text, "abc")
    dfa = oneann.compile(language)
    for word in WORDS:
        assert (word in language) == (word in dfa) == bool(re.fullmatch(text, word)), (text, word)


def random_extended(random, depth):
    """A pattern, and its words among WORDS by the definitions of the operators."""
    if depth == 0:
        text = random_pattern(random, 2)
        return text, {word for word in WORDS if re.fullmatch(text, word)}
    (a, left), (b, right) = random_extended(random, depth - 1), random_extended(random, depth - 1)
    starred = {""}
    for word in WORDS:
        starred |= {word for n in range(len(word)) if word[:n] in starred and word[n:] in left}
    return random.choice(
        [
            (f"({a})&({b})", left & right),
            (f"({a})|({b})", left | right),
            (f"~({a})", set(WORDS) - left),
            (f"({a})^R", {word[::-1] for word in left}),
            (f"({a})^Pref", {w for w in WORDS if all(w[:n] in left for n in range(2, len(w) + 1))}),
            (f"({a})({b})", {u + v for u in left for v in right if len(u + v) <= 4}),
            (f"({a})*", starred),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_added_operators_agree_with_their_definitions(seed):
    text, expected = random_extended(Random(seed), 3)
    language = pattern(text, "abc")
    dfa = oneann.compile(language)
    for form in language, dfa, oneann.build(language):
        assert {word for word in WORDS if word in form} == expected, text
    assert oneann.compile(language, method="proof") == dfa
    assert oneann.compile(oneann.loads(oneann.dumps(language))) == dfa


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("10{0}1", "11"),
        ("(10*)*", "ε|1(0|1)*"),
        ("01*|1", "(0(1*))|1"),
        ("a|b&b", "a|b"),
        ("a b*?", "ab*"),
        ("^a+$", "aa*"),
        ("^R+", "RR*"),
        ("(a|)b", "a?b"),
        ("a∅|b", "b|a{0}b"),
        (r"\d", "[0−9]"),
        (r"\+\x41[]\-]", r"<+>A(\]|-)"),
        ("(ab*)^R", "b*a"),
        ("[<tick><tock>]", "<tick>|<tock>"),
        ("^on$|^off$", "on|off"),
        (r"(^a|\Ab)(c$|d\Z)|^$", "[ab][cd]|ε"),
        ("a|^R", "[aR]"),
        ("(?P<first>ab)(?<second>c)*", "abc*"),
        ("abc*de {2}", "a b (c*) d e e"),
        ("(0∪1)∗·1 ∩ (ϵ∪0∪ɛ)1", "0?1"),
        ("[+−0]", r"\+|−|0"),
        ("[a, b]", "a|b"),
        ("[a - c]", "a|b|c"),
    ],
)
def test_equal_patterns(text, same):
    assert oneann.equivalent(f"re:{text}", f"re:{same}")


def test_complement_binds_between_postfix_and_concatenation():
    assert oneann.equivalent(pattern("~a*b", "ab"), pattern("(~(a*))b", "ab"))


def test_textbook_plus():
    assert oneann.equivalent(pattern("a*+b(a+λ)", textbook=True), "re:a*|ba?")
    assert oneann.equivalent(pattern("a(b+!)", textbook=True), "re:ab?")


def test_a_symbol_of_books_is_a_letter_if_the_alphabet_has_it():
    assert pattern("Σ∪²!", "Σ∪²!", textbook=True).accepts("Σ∪²!")
    assert oneann.equivalent(pattern("Σ∗1", "01"), "re:(0|1)*1")


@pytest.mark.parametrize(
    "text",
    [
        r"[_-z]",
        r"[_-~]",
        r"[^_-9]",
        r"[+−0]",
        r"\w",
        r"\W",
        r"\d",
        r"\D",
        r"\S",
        r"[\Wa]",
        r"[^\Wa]",
        r"[^,]",
        r"[^<>]",
        r"[^\n]",
        r"[^\s\d]",
        r"[^']",
        r"[\t-9]",
    ],
)
def test_letter_sets_agree_with_re(text):
    text, letters = text.replace("_", " "), "!+−-./09Aaz~é٣_"
    language = pattern(text, list(letters))
    assert [x for x in letters if x in language] == re.findall(text, letters)


@pytest.mark.parametrize("text", ["[40-63]", "63{15}", "1 263", "[7-64]", "(1|10)*"])
def test_bare_text_that_spells_a_long_letter_is_refused(text):
    with pytest.raises(InputError, match=r"write <\d\d>"):
        pattern(text, "0..63")


def test_long_letters_and_their_ranges():
    def members(text, alphabet):
        language = pattern(text, alphabet)
        return [x for x in language.alphabet if language.accepts([x])]

    assert members("[<40>-<63>]", "0..63") == [str(n) for n in range(40, 64)]
    assert members("[^<2>-<62>]", "0..63") == ["0", "1", "63"]
    assert members("[0-1]", "-1..1") == ["0", "1"]
    assert members("[<−1>-0]", "-1..1") == ["-1", "0"]
    assert pattern("6 3{15}<63>", "0..63").accepts("6,3{15},63")
    with pytest.raises(InputError, match=r"write <0\.5>"):
        pattern("0.5", "0,0.5,5")
    with pytest.raises(InputError, match="comes after"):
        pattern("[<63>-<40>]", "0..63")


def test_patterns_of_conditions():
    claim = parse_condition_pattern("^[not on] [max(v, 1) > 2]{1,N} . [not on]")
    assert claim.conditions == (("not on", 2), ("max(v, 1) > 2", 11))
    assert (claim.anchored, claim.is_monotone, claim.count_names) == (True, True, {"N"})
    language = claim.language(tuple("abc"), {"not on": "a", "max(v, 1) > 2": "bc"}, {"N": 3}.get)
    assert oneann.equivalent(language, "re:a[bc]{1,3}.a")
    for text in "[a] & [b]", "~[a]", "[a]^Pref":
        claim = parse_condition_pattern(text)
        assert not claim.anchored and not claim.is_monotone
    for text, message in ("^[a]|[b]", "only one side"), ("[a] alarm", "column 5.*brackets"):
        with pytest.raises(InputError, match=message):
            parse_condition_pattern(text)


@pytest.mark.parametrize(
    ("text", "states"), [("(0|1){14}1(0|1)*", 17), ("1|101", 5), ("ε", 1), ("∅", 1)]
)
def test_sizes(text, states):
    assert len(oneann.compile(f"re:{text}")) == states


def test_the_digits_of_a_count_are_not_letters():
    assert pattern("a{2}").alphabet == ("a",)


def test_none_of_200_letters_is_lost():
    letters = [f"s{i}" for i in range(200)]
    dfa = oneann.compile(pattern("|".join(f"<{x}><{x}>" for x in letters), letters))
    assert len(dfa) == 203
    network = oneann.loads(oneann.dumps(oneann.build(dfa)))
    assert oneann.compile(network) == dfa
    assert all(network.accepts([x, x]) for x in letters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ab)", "column 3"),
        ("a(b", "column 4.*not closed"),
        ("*a", "column 1"),
        ("a&", "column 3"),
        ("a$b", "column 3"),
        ("a{2", "column 2"),
        ("[ab", "column 1"),
        ("a{3,2}", "column 2.*at least 3"),
        ("a*+", "possessive"),
        (r"(a)\1", "backreferences"),
        ("(?=a)a", "lookarounds"),
        (r"a\b", "escape"),
        ("[z-a]", "not a range"),
        ("a,b", "cannot be a letter"),
        (".", "needs an alphabet"),
        ("a(^b)", "column 3.*start of the word"),
        ("(a$)*", "column 3.*end of the word"),
        ("a²", r"column 2.*a\{2\}"),
        ("Σ*", "--alphabet"),
        ("a|λ", "write ε"),
        ("[<1>-<20>]", "needs an alphabet"),
        (r"a\s", "whitespace"),
        ("[,]", "cannot be a letter"),
        ("ab" * 950_000, "limit"),
        ("(a|b)" * 390_000, "limit"),
        ("a~b", "column 2.*needs an alphabet"),
        ("a{999999999}", "limit"),
        ("((a{1000}){1000}){1000}", "limit"),
        ("a{" + "9" * 5000 + "}", "limit"),
        ("(" * 5000 + "a" + ")" * 5000, "limit"),
        ("a" + "*" * 5000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        pattern(text)


def test_the_deepest_nesting_allowed_works():
    language = pattern("(a" * 49 + ")*" * 49 + "b")
    assert oneann.equivalent(oneann.build(language), "re:a*b")
    assert "aab" in oneann.loads(oneann.dumps(language))


def test_a_letter_outside_the_alphabet_is_named():
    with pytest.raises(InputError, match='"c": not in the alphabet'):
        pattern("ac", "ab")


def test_operators_in_python():
    a, b = pattern("a"), pattern("b")
    language = ((a | b).star() + a) - pattern("ba")
    assert [word in language for word in ("a", "ba", "aba", "")] == [True, False, True, False]
    image = (~language).map({"a": "x", "b": "x"})
    assert [word in image for word in ("", "x", "xx")] == [True, True, True]
    assert oneann.equivalent(pattern("ab|ba").map({"a": 0, "b": 0}), "re:00")
    with pytest.raises(InputError, match="alphabet"):
        _ = ~a
