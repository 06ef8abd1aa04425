"""Trained networks from end to end, against their grammars and NumPy's or PyTorch's runs."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import oneann
from generators import cases, stock_network
from oneann.verifier.guessing import by_guessing

ROWS = {x["name"]: x for x in cases("stock.jsonl")}
TRUE, FALSE = ([name for name, row in ROWS.items() if row["holds"] is x] for x in (True, False))
LITTLE = oneann.Limits(max_steps=20_000)


def stock(name):
    return stock_network(ROWS[name])[0], oneann.Dfa(**ROWS[name]["dfa"])


def one_unit(step, output, start=0):
    weights = {"w": np.ones(1, np.float32)}
    return oneann.Model(
        inputs={"x": [0, 1]}, state={"h": start}, step=step, output=output, constants=weights
    )


@pytest.mark.parametrize("name", FALSE)
def test_a_wrong_network_is_refuted_by_a_short_word(name):
    model, dfa = stock(name)
    verdict = oneann.equivalent(model, dfa)
    assert verdict.holds is False
    assert len(verdict.witness) <= 3 * ROWS[name]["wrong_by"]
    assert dfa.accepts(verdict.witness) == (verdict.accepted_by == "b")
    assert verdict.as_json()["float32"] == "agrees"
    assert "float32" not in str(verdict)
    inside = (model, dfa) if verdict.accepted_by == "a" else (dfa, model)
    assert oneann.subset(*inside).holds is False


@pytest.mark.parametrize("name", FALSE)
def test_pytorch_agrees_about_the_witness(name):
    torch = pytest.importorskip("torch")
    (model, dfa), row = stock(name), ROWS[name]
    kind = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}.get(row["cell"], torch.nn.RNN)
    options = {"nonlinearity": "relu"} if row["cell"] == "relu" else {}
    rnn = kind(len(dfa.alphabet), row["hidden"], row["layers"], **options)
    weights = {key: torch.tensor(x) for key, x in row["state_dict"].items()}
    rnn.load_state_dict(weights, strict=False)
    word = oneann.equivalent(model, dfa).witness
    states, _ = rnn(torch.eye(len(dfa.alphabet))[[dfa.alphabet.index(x) for x in word]])
    assert bool(weights["head.weight"] @ states[-1] + weights["head.bias"] >= 0) != dfa.accepts(
        word
    )


@pytest.mark.parametrize("name", TRUE)
def test_compile_gives_the_grammar_with_a_certificate(name, tmp_path, caplog):
    model, dfa = stock(name)
    with caplog.at_level("INFO", "oneann"):
        assert oneann.compile(model, certificate=tmp_path / "c.json") == oneann.compile(dfa)
    assert caplog.text.count("landing: settled") + caplog.text.count("cover: settled") == 1
    assert oneann.check(tmp_path / "c.json")


def test_other_questions_go_through_the_dfa():
    (first, ones), (second, other) = stock("tomita1-gru-4"), stock("tomita4-tanh-4")
    assert oneann.classify(first).states == 2
    assert oneann.words(second, 5) == oneann.words(other, 5)
    assert oneann.compile(~first & second) == oneann.compile(~ones & other)
    assert oneann.subset(first, second)
    assert oneann.equivalent(first | second, other)
    verdict = oneann.subset(second, first)
    assert other.accepts(verdict.witness) and not ones.accepts(verdict.witness)


def test_with_no_dfa_the_answer_is_unknown():
    model, _ = stock("tomita3-tanh-4")
    for ask in oneann.compile, lambda x, limits: oneann.words(x, 3, limits):
        with pytest.raises(oneann.LimitError, match=r"no DFA was found: a guess of \d+ states"):
            ask(model, LITTLE)
    unknown = oneann.classify(model, LITTLE)
    assert (unknown.regular, unknown.context_sensitive) == (None, None)
    assert "context-sensitive" not in str(unknown)


def test_squaring_is_not_called_context_sensitive():
    model = one_unit("h = 3.9*h*(1 - h) if x else 1 - h", "h > 0.5", "1/3")
    assert oneann.classify(model, LITTLE).context_sensitive is None


def test_sets_that_touch_are_compiled(tmp_path):
    model = one_unit("h = (-0.9 if x else 0.9)*h", "h > 0", 1)
    dfa = oneann.compile(model, certificate=tmp_path / "c.json")
    assert dfa == oneann.compile(oneann.load("re:0*(10*10*)*", "01"))
    assert oneann.check(tmp_path / "c.json")


def test_a_guess_learns_from_its_witnesses():
    """It takes 13 ones in a row, which no first suffix has."""
    model = one_unit("h = 0.9*h + 0.1 if x else 0", "h > 0.73")
    expected = oneann.compile(oneann.load("re:.*1{13}", "01"))
    assert by_guessing(model, oneann.Limits()).outcome == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_guessed_dfa_agrees_with_numpy(seed):
    random = np.random.default_rng(seed)
    weights, added = random.normal(0, 3, (3, 3)), random.normal(0, 3, (2, 3))
    model = oneann.Model(
        inputs={"x": [0, 1]},
        state={"h": [0] * 3},
        step="h = tanh(U[x] + W @ h)",
        output="h[0] + h[1] >= 0.5",
        constants={"W": weights, "U": added},
    )
    try:
        dfa = oneann.compile(model, oneann.Limits(max_steps=60_000))
    except oneann.LimitError:
        pytest.skip("no DFA within the limit")
    for word in product(range(2), repeat=9):
        h = np.zeros(3)
        for length, x in enumerate(word, 1):
            h = np.tanh(added[x] + weights @ h)
            assert dfa.accepts_numbers(word[:length]) == (h[0] + h[1] >= 0.5), word


def test_an_error_after_a_long_cycle_is_found():
    """A unit creeps up while the letters alternate, and shows once two ones follow."""
    model = oneann.Model(
        inputs={"x": [0, 1]},
        state={"last": 1, "creep": 0, "ones": 0},
        step="alarm = sigmoid(40*(creep + ones + x - 2.5))\n"
        "ones = x*last*tanh(9*sigmoid(900*(creep - 0.7275)))\n"
        "creep = (0.99*creep + 0.01)*(1 - (1 - x)*(1 - last))*(1 - x*last) + creep*ones\n"
        "last = x",
        output="alarm > 0.5",
    )
    verdict = oneann.subset(model, "re:0&1")
    assert model.accepts("01" * 65 + "11") and not model.accepts("01" * 64 + "11")
    assert verdict.holds is False and len(verdict.witness) < 140


@pytest.mark.parametrize(
    ("step", "output", "float32", "text"),
    [
        ("h = h + w[0]*x/10**9", "h > 1 + 1/10**8", "differs", "which in float32 is none"),
        ("h = h*(1 + 999*w[0]*x)", "h > 10**50", "overflows", "on which float32 overflows"),
    ],
)
def test_a_witness_that_float32_loses_is_marked(step, output, float32, text):
    verdict = oneann.subset(one_unit(step, output, 1), "re:0&1")
    assert verdict.as_json()["float32"] == float32
    assert text in str(verdict)
    assert oneann.verify(one_unit(step, output, 1), never=f"[{output}]").float32 == float32


def test_the_picture_has_each_state():
    model, dfa = stock("tomita6-lstm-6")
    picture = oneann.draw(model, view="states").render("svg").decode()
    for text in "0, accepting", "1, rejecting", "2, rejecting", "first component of 12 variables":
        assert text in picture
    assert f"{len(dfa)} states" in picture


def test_a_tanh_model_loads_no_numba(tmp_path):
    for name in "tomita1-gru-4", "tomita7-gru-4":
        oneann.save(stock(name)[0], tmp_path / f"{name}.toml")
    script = (
        "import sys, oneann; right, wrong = 'tomita1-gru-4.toml', 'tomita7-gru-4.toml';"
        "assert oneann.equivalent(right, 're:1*') and len(oneann.compile(right)) == 2;"
        "assert not oneann.equivalent(wrong, 're:0*1*0*1*'); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
