"""The scheduler, what an undecided answer says, and certificates that need no second search."""

import logging
import pickle
from itertools import count, product
from random import Random

import pytest

import oneann
from generators import FIXTURES
from oneann.backend.analysis import regularity
from oneann.support.errors import InputWarning, LimitError
from oneann.support.strategies import Strategy, afresh, first_answer, once, without
from oneann.verifier import policy

LIMITS = oneann.Limits(max_steps=100_000)
ALARM, FIGURE_1 = FIXTURES / "models" / "alarm.toml", FIXTURES / "figure1.toml"
QUIET = "[not alarm] [alarm]{1,6} [not alarm]"


def needing(steps, answer):
    def search(turns):
        while turns.spent < steps:
            turns.spend(turns.effort)
            yield None
        yield answer

    return search


def failing(error):
    def search(turns):
        raise error

    return search


def obstacle(*searches):
    with pytest.raises(LimitError) as raised:
        first_answer([Strategy(str(i), each) for i, each in enumerate(searches)], LIMITS, "it")
    return raised.value


def test_the_cheapest_strategy_answers_whatever_the_others_do():
    strategies = [
        Strategy("no rule", failing(LimitError("no rule"))),
        Strategy("idle", lambda _: (None for _ in count())),
        Strategy("slow", needing(30_000, "slow")),
        Strategy("quick", needing(3_000, "quick")),
    ]
    assert first_answer(strategies, LIMITS, "it") == "quick"
    with without("quick"):
        assert first_answer(strategies, LIMITS, "it") == "slow"


def test_a_later_strategy_is_not_built_before_its_turn():
    def strategies():
        yield Strategy("first", once(lambda: 0))
        raise AssertionError

    assert first_answer(strategies(), LIMITS, "it") == 0


def test_a_search_that_starts_afresh_gets_its_whole_part_at_last():
    given = []

    def attempt(limits):
        given.append(limits.max_steps)
        raise limits.reached("max_steps", "too few")

    assert obstacle(afresh(attempt, 1 / 4)).limits == {"max_steps": 100_000}
    assert given[-1] == 25_001
    assert sum(given) < 3 * given[-1]


def test_an_own_cause_comes_first_and_silences_the_steps():
    endless, few = needing(10**9, None), oneann.Limits(max_states=7)
    assert str(obstacle(endless)) == "it did not end; raise --max-steps (now 100,000)"
    large, no_rule = failing(few.reached("max_states", "large")), failing(LimitError("no rule"))
    assert str(obstacle(endless, large, no_rule)) == (
        "no rule, and large; raise --max-states (now 5,000,000)"
    )


def test_a_limit_error_pickles_with_its_fields():
    error = pickle.loads(pickle.dumps(LimitError("slow", {"timeout": 0.5})))
    assert (error.cause, error.limits) == ("slow", {"timeout": 0.5})
    assert str(error) == "slow; raise --timeout (now 0.5 seconds)"


@pytest.mark.parametrize(
    "ask",
    [
        lambda **more: oneann.verify(ALARM, never=QUIET, **more),
        lambda **more: oneann.subset("re:.*(110){20}", FIXTURES / "ema_alarm.toml", **more),
        lambda **more: oneann.equivalent(FIGURE_1, "re:~(.*1.)", **more),
        lambda **more: oneann.compile(FIGURE_1, **more),
        lambda **more: oneann.compile(FIXTURES / "trained_rnn.toml", **more),
        lambda **more: oneann.classify(FIGURE_1, **more),
        lambda **more: oneann.classify(FIXTURES / "ema_alarm.toml", **more),
    ],
)
def test_a_certificate_takes_no_second_search(ask, tmp_path, caplog):
    def searches(**more):
        caplog.clear()
        with caplog.at_level(logging.INFO, "oneann"):
            ask(**more)
        return [record.args[0] for record in caplog.records if "settled" in record.msg]

    assert searches(certificate=tmp_path / "c.json") == searches() != []
    assert oneann.check(tmp_path / "c.json").valid


@pytest.mark.parametrize("by", ["subsets of boxes", "listing states"])
@pytest.mark.parametrize("seed", range(10))
def test_the_graph_that_gave_a_dfa_is_its_proof(by, seed, tmp_path, monkeypatch):
    random, path = Random(seed), tmp_path / "c.json"
    a, b, c = (random.choice([-4, -3, 3, 4]) for _ in range(3))
    leak, c = (1, c / 5) if by == "listing states" else (0.5, c)  # finitely many values, or not
    step = f"p, q = clip({a}*q + x/2, 0, 1), clip({b}*p - {leak}*q + {c}*x + 1, 0, 1)"
    model = oneann.Model(
        inputs={"x": [0, 1, -1]}, state={"p": 0, "q": 1}, step=step, output="p + q/3 > 0.45"
    )
    language = model.over(tuple(random.sample(model.alphabet, 3)))
    monkeypatch.setattr(regularity, "lower", lambda *_: None)
    monkeypatch.setattr(policy, "BoxSearch", None)  # no strategy for a claim may run
    with without("guessing", *{"subsets of boxes", "listing states"} - {by}):
        dfa = oneann.compile(language, LIMITS, certificate=path)
    assert oneann.check(path)
    for word in product(model.alphabet, repeat=4):
        assert dfa.accepts(word) == model.accepts(word), word


@pytest.mark.parametrize("pattern", ["re:~(.*1.)", "re:.*0"])
def test_a_certificate_for_sides_whose_letters_are_in_different_orders(pattern, tmp_path):
    other = oneann.compile(oneann.load(pattern, ("1", "0")))
    for sides in (FIGURE_1, other), (other, FIGURE_1):
        verdict = oneann.equivalent(*sides, certificate=tmp_path / "c.json")
        assert verdict.witness == oneann.equivalent(*sides).witness
        assert oneann.check(tmp_path / "c.json").valid


def test_an_undecided_run_keeps_an_old_certificate_and_says_so(tmp_path):
    (path := tmp_path / "c.json").write_text("old")
    with pytest.warns(InputWarning, match="c.json is left from before"):
        verdict = oneann.verify(ALARM, oneann.Limits(max_steps=1), never=QUIET, certificate=path)
    with pytest.warns(InputWarning, match="left from before"), pytest.raises(LimitError):
        oneann.compile(FIGURE_1, oneann.Limits(max_states=1), certificate=path)
    assert (verdict.holds, path.read_text()) == (None, "old")


def test_a_failed_compile_does_not_forbid_a_second_real_variable():
    step = "a = 0.6*a + 0.4*x\nb = 0.7*b + 0.3*x\nout = a > b"
    model = oneann.Model(inputs={"x": [0, 1]}, state={"a": 0, "b": 0}, step=step, output="out")
    with pytest.raises(LimitError, match=r"2 real variables.*boxes") as raised:
        oneann.compile(model, oneann.Limits(max_steps=2000))
    assert "allowed" not in str(raised.value)
