from fractions import Fraction
from math import floor
from random import Random

import pytest

import oneann
from generators import cases, fixture, random_dfa, stock_network
from oneann import InputError, LimitError
from oneann.api.running import run_word_list
from oneann.automata.languages import acceptor
from oneann.automata.languages.batches import Batch
from oneann.domains.affine.word_runs import run_in_intervals
from oneann.machines.registers.side_by_side import OPEN, run_register
from oneann.middle.lowering import lower
from oneann.support.limits import DEFAULT_LIMITS


def random_words(letters, count=300, seed=1):
    random = Random(seed)
    return [random.choices(letters, k=random.randrange(25)) for _ in range(count)]


def exactly(language, word):
    """Step by step, on exact numbers."""
    state = language.initial_state()
    for letter in word:
        state = None if state is None else language.next_state(state, letter)
    return state is not None and language.is_accepting(state)


@pytest.mark.parametrize(
    "name", ["figure1", "figure3", "figure5", "ema_alarm", "point_guard", "leaky_neuron", "ties"]
)
def test_registers_side_by_side_agree_with_exact_runs(name):
    ties = oneann.CutLanguage(10, [0, 1, 3], at_most="0.3").reverse()
    language = ties if name == "ties" else fixture(name)
    words = random_words(language.alphabet)
    batch = Batch.of(list(map(language.letter_numbers, words)))
    answers = run_register(lower(language, DEFAULT_LIMITS), batch).tolist()
    settled = [
        (word, answer) for word, answer in zip(words, answers, strict=True) if answer != OPEN
    ]
    assert len(settled) > 50
    for word, answer in settled:
        assert answer == exactly(language, word), word


@pytest.mark.parametrize("letters", ["01", "αβ", ["tick", "t", "-1"]])
def test_a_word_list_in_bulk_agrees_with_one_word_at_a_time(letters, tmp_path):
    dfa = random_dfa(Random(2), 9, letters)
    words = [*random_words(letters), [letters[0]] * 70]
    shown = [("," * (len(letters) == 3)).join(word) or "ε" for word in words]
    shown[-1] = f"{letters[0]}{{70}}"
    typed = [", ".join(words[i]) if i % 7 == 1 and words[i] else x for i, x in enumerate(shown)]
    (path := tmp_path / "words.txt").write_text(" \r\n\r\n".join(typed), "utf-8-sig")
    expected = [exactly(dfa, word) for word in words]
    assert 0 < sum(expected) < len(words)
    assert run_word_list(dfa, path).text().split("\n") == [
        f"{'accepted' if answer else 'rejected'}  {text}"
        for answer, text in zip(expected, shown, strict=True)
    ]
    assert oneann.run(dfa, typed) == oneann.run(dfa, words) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("01\n\n 02 \n02", 'line 3: "2"'), ("1{6000000}\n0{6000000}", "line 2: .*limit")],
)
def test_a_bad_line_is_named(text, message, tmp_path):
    (path := tmp_path / "words.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        run_word_list(fixture("figure1"), path)


@pytest.mark.parametrize("word", ["1100", [1, 1, 0, 0]])
def test_one_word_is_not_a_list_of_words(word):
    with pytest.raises(InputError, match="list of words"):
        oneann.run(fixture("figure1"), word)


def test_a_language_that_may_start_anywhere_is_run_backwards(monkeypatch):
    monkeypatch.setattr(acceptor, "MAX_RUN_NUMBERS", 100)
    cut = oneann.CutLanguage("3/2", [0, 1], above="1.9")
    anything, one = oneann.pattern(".*", "01"), oneann.pattern("1", "01")
    language = anything + cut.reverse() + one
    noise = "".join(Random(1).choices("01", k=3000))
    assert oneann.run(language, [noise + "1" * 9, noise + "01"]) == [True, False]
    for word in noise[:70] + "1" * 9, noise[:70] + "01":
        assert language.accepts(word) == exactly(language, word)
    both_ways = anything + cut.reverse() + anything + cut + anything
    with pytest.raises(LimitError, match="100 numbers"):
        both_ways.accepts(noise)


@pytest.mark.parametrize("leak", [Fraction(n, 10**4) for n in range(9995, 10**4)], ids=str)
def test_roundings_that_add_up_over_a_long_word_decide_nothing(leak):
    """After n ones y is 1 − leakⁿ. The thresholds lie within 2⁻⁶⁰ of that, on either side."""
    word = [1] * 4000
    for above in 0, 1:
        threshold = Fraction(floor((1 - leak ** len(word)) * 2**60) + above, 2**60)
        network = oneann.Network(
            inputs={0: "x0", 1: "x1"},
            weights={"y": {"y": leak, "x1": 1 - leak}, "out": {"y": 1, "bias": -threshold}},
            output="out",
            analog="y",
            schedule=[["y"], ["out"]],
        )
        [answer, *_] = run_register(lower(network, DEFAULT_LIMITS), Batch.of([word] * 400))
        assert answer == OPEN
        assert network.accepts(word) != above


def in_intervals(model, words):
    """How many words that settles. Each answer is that of the word's own run."""
    answers = run_in_intervals(model, Batch.of(list(map(model.letter_numbers, words)))).tolist()
    alone = list(map(model.accepts, words))
    assert all(answer in (OPEN, own) for answer, own in zip(answers, alone, strict=True))
    assert oneann.run(model, words) == alone
    return len(words) - answers.count(OPEN)


@pytest.mark.parametrize("row", cases("stock.jsonl"), ids=lambda row: row["name"])
def test_trained_networks_side_by_side_agree_with_lone_runs(row):
    model, _ = stock_network(row)
    assert in_intervals(model, random_words(model.alphabet, 150)) > 80


@pytest.mark.parametrize(
    ("step", "output"),
    [
        ("a = tanh(b + x - y); b = b + sqrt(2)*(x - y)", "b > 0.1 and a > -0.9"),
        ("a = tanh(a/2 + x); b = b + 0.1 if a > y/2 else 0.3 - b", "b > 0.3"),
        ("a = tanh(a + x - y); b = 1 - 2*abs(b) + x*y*1e-17", "b + a/9 > 0"),
        ("a = tanh(a + x - y); b = 1e100*b*x + y", "b + a > 0.9"),
    ],
    ids=["ties", "branches", "chaos", "overflow"],
)
def test_intervals_leave_what_is_in_doubt(step, output):
    inputs, state = {"x": [0, 1], "y": [0, 1]}, {"a": 0, "b": "1/10"}
    model, random = oneann.Model(inputs=inputs, state=state, step=step, output=output), Random(2)
    words = [random.choices(model.alphabet, k=min(i, 80)) for i in range(150)]
    assert 0 < in_intervals(model, words) < len(words) - 1
