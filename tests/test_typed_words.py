from random import Random

import pytest

import oneann
from oneann import InputError
from oneann.automata.languages.letters import make_alphabet, show_word, split_word


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("01", "0 1"),
        ("0,1", "0 1"),
        (" 0 1 ", "0 1"),
        ("tick, tock", "tick tock"),
        ("tick,", "tick"),
        ("{0,1}", "0 1"),
        ("[a, b]", "a b"),
        ("{,}", "{ }"),
        ("+-0", "+ - 0"),
        ("-1..2", "-1 0 1 2"),
    ],
)
def test_alphabets_typed_as_text(text, letters):
    assert make_alphabet(text) == tuple(letters.split())


@pytest.mark.parametrize("text", ["a-z", "0-9", "9..0", "0..99999999", "a,,b", "00"])
def test_doubtful_alphabets_are_refused(text):
    with pytest.raises(InputError):
        make_alphabet(text)


@pytest.mark.parametrize(
    ("word", "alphabet", "text"),
    [
        ("1" * 46 + "0" * 9, "01", "1" * 46 + "0" * 9),
        ("1" * 460 + "0" * 9, "01", "1{460}0{9}"),
        ("1" + "0001" * 30, "01", "(1000){30}1"),
        (("0" * 10 + "1") * 20, "01", "(0{10}1){20}"),
        (["up"] * 9 + ["a", "up"] * 40, "a,up", "up{9},(a,up){40}"),
        ("(" * 40 + ")" * 40, "()", "<(>{40}<)>{40}"),
    ],
)
def test_long_words_are_shown_by_their_runs(word, alphabet, text):
    assert show_word(word, make_alphabet(alphabet)) == text


@pytest.mark.parametrize(
    "alphabet", ["01", "{}12", "()a", "tick,t,1/3", "0.5:1,-1:0", "a{2},a,f(x)"]
)
def test_every_word_reads_back(alphabet):
    random, language = Random(alphabet), oneann.pattern(".*", alphabet)
    letters = language.alphabet

    def block(depth):
        if depth == 0:
            return [random.choice(letters)]
        return [x for _ in range(2) for x in block(depth - 1) * random.choice([1, 1, 3, 12])]

    folded = 0
    for word in (block(3) for _ in range(40)):
        text = show_word(word, letters)
        assert [letters[i] for i in language.letter_numbers(text)] == word, text
        if len(text) < len(word):
            folded += 1
            assert split_word(show_word(word)) == word
    assert folded > 10


def test_a_word_of_letters_is_never_a_repeat():
    assert oneann.pattern(".{4}", "a{}3").accepts("a{3}")
    assert oneann.pattern("aaa", "a{}3").accepts("<a>{3}")
    assert split_word("sqrt(2), 1/3") == ["sqrt(2)", "1/3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1{99999999}", "limit"),
        ("((1{1000}){1000}){1000}", "limit"),
        ("1{" + "9" * 5000 + "}", "limit"),
        ("{3}", "column 1"),
        ("1{2}{3}", "column 5"),
        ("1{2,3}", "column 2"),
        ("(1{2}", "not closed"),
        ("sqrt(2){3}", "with brackets"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_repeats(text, message):
    with pytest.raises(InputError, match=message):
        split_word(text)
