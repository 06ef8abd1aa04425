"""The checker against forgeries, and the data form of each kind of proof."""

import ast
import json
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

import oneann
from generators import cases, fixture
from hard_networks import accumulator, alarm, coarse_cover_proof
from oneann import CutLanguage, InputError, LimitError, Limits, number
from oneann.backend.analysis.finiteness_search import regularity_proof
from oneann.backend.analysis.point_guards import find_exact_values
from oneann.backend.refutation.jumps import find_jump_proof
from oneann.checker.argument_check import check
from oneann.checker.cover_check import images
from oneann.checker.exact_values import ExactValues, without_point_guards
from oneann.checker.finiteness import FiniteCuts, FiniteValues, PisotBase
from oneann.checker.proof_json import read_exact_values, read_proof
from oneann.checker.proofs import CutProof, Remainders
from oneann.middle.enclosures import Sample
from oneann.middle.exact_points import guard_points
from oneann.middle.expansions.divergence import Divergence
from oneann.middle.expansions.escape_proof import Escape
from oneann.middle.fine_intervals import UNITS, branch
from oneann.numbers.syntax import read_interval
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError

REFUTED = {
    "jump": lambda: fixture("ema_alarm"),
    "slow jump": lambda: alarm("0.99999"),
    "negative jump": lambda: accumulator("-3/4", "3/4", 1, "1/2"),
    "conjugate jump": lambda: alarm("1/sqrt(2)"),
    "cover": lambda: fixture("ema_alarm"),
    "negative cover": lambda: accumulator("-1/sqrt(2)", "3/4", 1, "1/2"),
    "cut": lambda: fixture("figure5"),
    "closed cut": lambda: CutLanguage("3/2", [0, 1], at_most="26/27"),
    "conjugate cut": lambda: CutLanguage("sqrt(2)", [0, 1], below="sqrt(3)/2"),
    "separation": lambda: oneann.build(CutLanguage("3/2", [0, 1], below=1)),
    "conjugate separation": lambda: oneann.build(CutLanguage("-sqrt(2)", [0, 1], above="1/5")),
}
REGULAR = {
    "values": lambda: accumulator(2, "1/1000000007", "-1 + 1/1000000007", "1/2"),
    "reset values": lambda: accumulator(0, "1/sqrt(2)", "1/3", "1/2", [["out"], ["y"]]),
    "base": lambda: fixture("figure3"),
    "cuts": lambda: accumulator("2/5", 0, "3/5", "4/25"),
    "drift": lambda: accumulator("0.999", "0.001", "0.0007*sqrt(2)", "1/2"),
}


@cache
def proved(name):
    if name.endswith(" jump"):  # Theorem 2 might come first
        automaton = oneann.lower(REFUTED[name]())
        return automaton, next(filter(None, find_jump_proof(automaton, Limits())))
    if name.endswith("cover"):
        automaton = oneann.lower(REFUTED[name]())
        return automaton, coarse_cover_proof(automaton, Limits())
    if name in REFUTED:
        proof = oneann.classify(language := REFUTED[name]()).proof
        return oneann.lower(language.reverse() if proof.of_reversal else language), proof
    automaton = oneann.lower(REGULAR[name]())
    if name == "cuts":  # a drift is found first
        return automaton, FiniteCuts(tuple(map(number, ["2/5", 1])))
    return automaton, regularity_proof(automaton, Limits())


@pytest.mark.parametrize("name", [*REFUTED, *REGULAR])
def test_a_proof_is_read_back_from_its_json_and_checks(name):
    automaton, proof = proved(name)
    again = read_proof(json.loads(json.dumps(proof.as_json())), automaton.alphabet)
    assert (again, again.reason) == (proof, proof.reason)
    check(automaton, again)


@pytest.mark.parametrize("saved", cases("proofs.jsonl"), ids=lambda saved: saved["name"])
def test_a_proof_of_release_0_3_checks_and_is_written_alike(saved):
    automaton, _ = proved(saved["name"])
    proof = read_proof(saved["proof"], automaton.alphabet)
    check(automaton, proof)
    assert json.dumps(proof.as_json()) == json.dumps(saved["proof"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(kind="exact values"), "kind"),
        (lambda data: data.update(alphabet=["0", "1"]), "unknown field `alphabet`"),
        (lambda data: data["windows"][0].update(side=1), "unknown field `side`"),
        (lambda data: data["escape"].pop("conjugate"), "missing required field `conjugate`"),
        (lambda data: data.update(state=True), "Expected `int`"),
        (lambda data: data["windows"][0].update(letter="2"), "not in the alphabet"),
        (lambda data: data.update(point="1/9"), "not the remainder that escapes"),
    ],
)
def test_a_proof_is_read_strictly(change, message):
    automaton, proof = proved("jump")
    change(data := proof.as_json())
    with pytest.raises(InputError, match=message):
        read_proof(data, automaton.alphabet)


def test_every_kind_of_proof_is_among_the_examples():
    kinds = {name: proved(name)[1].as_json()["kind"] for name in (*REFUTED, *REGULAR)}
    assert len(set(kinds.values())) == 8
    assert all(proved(name)[1].as_json()["kind"] == kinds[name.split()[-1]] for name in kinds)


def test_the_json_and_the_reason_of_a_jump_show_its_windows():
    _, proof = proved("jump")
    data = proof.as_json()
    assert data.keys() == {
        "kind",
        "windows",
        "samples",
        "state",
        "point",
        "escape",
        "word",
        "reversed",
    }
    first = {"state": 0, "low": "0", "high": "49/80", "source": 0, "letter": "0", "offset": "0"}
    assert (data["windows"][0], data["samples"][0]) == (first, [0, "1"])
    assert all(
        f"({w['low']}, {w['high']}) in state {w['state']}" in proof.reason for w in data["windows"]
    )


def test_a_proof_through_the_reversal_says_so():
    proof = proved("closed cut")[1]
    assert (proof.as_json()["reversed"], "for its reversal" in proof.reason) == (True, True)
    assert proved("cut")[1].as_json()["reversed"] is False


def changed(items, position=0, **fields):
    items = list(items)
    items[position] = items[position]._replace(**fields)
    return tuple(items)


def window(**fields):
    return lambda p: replace(p, windows=changed(p.windows, **fields))


def escape(**fields):
    return lambda p: replace(p, escape=replace(p.escape, **fields))


def divergence(**fields):
    return lambda p: replace(p, divergence=replace(p.divergence, **fields))


def with_samples(*samples):
    """A parent of None is the sample before."""

    def forge(p):
        first = len(p.samples)
        added = [Sample(first + i if s[0] is None else s[0], *s[1:]) for i, s in enumerate(samples)]
        return replace(p, samples=(*p.samples, *added))

    return forge


def cut(base="3/2", digits=(0, 1), **comparison):
    return lambda p: replace(p, language=CutLanguage(base, digits, **comparison or {"below": 1}))


def fields(**values):
    return lambda p: replace(p, **values)


def first_row(change):
    return lambda p: replace(p, cover=(change(p.cover[0]), *p.cover[1:]))


def borrowed(name):
    return lambda _: proved(name)[1]


def transient(position=0, **values):
    return lambda p: replace(p, transient=changed(p.transient, position, **values))


FORGERIES = [
    ("jump", fields(alphabet=("1", "0")), "the proof is over another alphabet"),
    ("separation", borrowed("jump"), "the register does not contract"),
    ("jump", window(state=-1), "there is no such control state"),
    ("jump", window(source=2), "there is no such control state"),
    ("jump", window(letter=-2), "there is no such letter"),
    ("jump", window(high=number(0)), "a window is empty or leaves [0,1]"),
    ("jump", window(low=number(-1)), "a window is empty or leaves [0,1]"),
    ("jump", lambda p: replace(p, windows=p.windows[1:]), "a pull-back leaves the windows"),
    ("jump", window(letter=1), "a letter moves values differently"),
    ("jump", window(letter=1, high=number("1/2")), "a window is no image"),
    ("jump", fields(samples=()), "an overlap has no reachable value"),
    ("jump", with_samples((-1, (0,))), "a sample's parent is no earlier sample"),
    ("jump", with_samples((10**6, (0,))), "a sample's parent is no earlier sample"),
    ("jump", with_samples((0, ())), "a sample reads no letter"),
    ("jump", with_samples((0, (0,), 0)), "a sample reads no letter"),
    ("jump", with_samples((0, (-1,))), "there is no such letter"),
    ("jump", with_samples((0, (1,), 100)), "a letter moves values differently"),
    ("jump", with_samples((0, (1,) * 10, 2)), "a loop ends in another control state"),
    ("negative jump", with_samples((0, (0,) * 8), (None, (0,), 2)), "a loop has a negative slope"),
    ("jump", fields(state=-1), "the point is in no window"),
    ("jump", fields(windows=()), "the point is in no window"),
    ("jump", fields(word=()), "the word does not tell the two sides apart"),
    ("jump", fields(word=("2",)), "there is no such letter"),
    ("jump", escape(prime=None), "an escape needs a prime or else a conjugate"),
    ("jump", escape(conjugate=0), "an escape needs a prime or else a conjugate"),
    *(("jump", escape(prime=n), "that is no prime") for n in (-7, 0, 1, 14, 2**521 - 1)),
    ("jump", escape(prime=3), "no escape at the prime"),
    ("jump", escape(prime=None, conjugate=0), "no escape in the embedding"),
    *(("conjugate jump", escape(conjugate=n), "there is no such conjugate") for n in (-1, 2)),
    ("cover", fields(alphabet=("1", "0")), "the proof is over another alphabet"),
    ("separation", borrowed("cover"), "the register does not contract"),
    ("cover", lambda p: replace(p, cover=p.cover[:1]), "the cover has other control states"),
    *(
        ("cover", first_row(change), "the cover's ends are not pairs, in order")
        for change in (
            lambda ends: ends[1:],
            lambda ends: ends[::-1],
            lambda ends: (0, *ends[1:]),
            lambda ends: (*ends[:-1], 2**70),
        )
    ),
    *(
        (name, forge, "the images leave a part of the cover bare")
        for name in ("cover", "negative cover")
        for forge in (
            fields(samples=()),
            first_row(lambda ends: (1, *ends[1:])),
            first_row(lambda ends: (*ends[:-1], UNITS - 1)),
        )
    ),
    ("cover", with_samples((-1, (0,))), "a sample's parent is no earlier sample"),
    *(("cover", fields(state=n), "the point is not in the cover") for n in (-1, 2)),
    ("cover", fields(cover=((), ())), "the point is not in the cover"),
    ("cover", escape(remainder=number(10**30)), "the point is not in the cover"),
    ("cover", fields(word=()), "the word does not tell the two sides apart"),
    ("cover", escape(prime=3), "no escape at the prime"),
    ("cut", cut(equal=1), "Theorem 2 does not cover this comparison"),
    ("cut", cut(digits=[0, 1, 2]), "the cut language has other letters"),
    ("cut", cut(digits=[0]), "the cut language has other letters"),
    ("cut", cut(base="4/3"), "the base is not the inverse of the slope"),
    ("cut", fields(suffix=()), "the suffix is empty"),
    ("cut", fields(prefix=("2",)), "there is no such letter"),
    ("cut", cut(digits={"0": 0, "1": 1}), "y may saturate"),
    ("cut", cut(digits={"0": 0, "1": "1/3"}), "an offset is not the digit's"),
    ("cut", cut(digits={"0": 0, "1": "1/2"}, below="1/3"), "the cut does not decide"),
    ("cut", divergence(prefix=(number(7),)), "the expansion has a foreign digit"),
    ("cut", divergence(prefix=()), "the expansion leads to another remainder"),
    ("cut", divergence(covered=read_interval("[1, 0]")), "an interval is empty"),
    ("cut", divergence(covered=read_interval("[0, 2]")), "the interval is not covered"),
    (
        "cut",
        divergence(covered=read_interval("[0, 0]")),
        "the remainder may have no infinite expansion",
    ),
    (
        "closed cut",
        fields(remainders=None),
        "at_most and at_least need the remainders of the threshold",
    ),
    (
        "closed cut",
        fields(remainders=Remainders((), ())),
        "the threshold is not among the remainders",
    ),
    (
        "closed cut",
        lambda p: replace(p, remainders=Remainders((p.language.threshold,), ())),
        "a remainder is missing",
    ),
    (
        "closed cut",
        lambda p: replace(p, remainders=Remainders((), (Escape(p.language.threshold, 5),))),
        "no escape at the prime",
    ),
    ("jump", borrowed("separation"), "the register does not expand"),
    ("separation", fields(distance=number(0)), "the distance is not positive"),
    ("separation", fields(tests=((),)), "a test is empty"),
    ("separation", fields(tests=(("2",),)), "there is no such letter"),
    ("separation", window(state=-1), "there is no such control state"),
    ("separation", window(interval=read_interval("(1/2, 1/2)")), "an interval is empty"),
    ("separation", window(interval=read_interval("[0, 2]")), "a window leaves [0,1]"),
    ("separation", fields(distance=number("1/100")), "the tests leave distant values together"),
    ("separation", fields(tests=()), "a value saturates"),
    ("separation", lambda p: replace(p, windows=p.windows[1:]), "y leaves the windows"),
    ("separation", fields(prefix=()), "the prefix leads to another value"),
    ("separation", fields(windows=()), "the prefix leads to no window"),
    ("separation", escape(prime=3), "no escape at the prime"),
    ("values", fields(slope=number(3)), "the register has another slope"),
    ("separation", lambda _: FiniteValues(number("3/2")), "the values may be infinitely many"),
    ("base", fields(base=number(2)), "the register has another base"),
    ("jump", lambda _: PisotBase(number("8/7")), "Corollary 1 does not apply"),
    ("reset values", borrowed("cuts"), "nothing pulls back through a slope of 0"),
    ("cuts", fields(points=()), "a threshold is missing"),
    ("cuts", lambda p: replace(p, points=p.points[:1]), "a pull-back is missing"),
    ("drift", fields(settled=(), transient=()), "the start is in no cell"),
    ("drift", transient(state=-1), "there is no such control state"),
    ("drift", lambda p: replace(p, settled=p.settled * 2), "cells overlap or leave [0,1]"),
    ("drift", lambda p: replace(p, transient=()), "y leaves the cells"),
    ("drift", transient(direction=1), "the rank does not fall"),
    ("drift", transient(direction=0), "the rank does not fall"),
    (
        "drift",
        lambda p: replace(p, settled=tuple(c._replace(label=0) for c in p.settled)),
        "the values of one label behave differently",
    ),
]


@pytest.mark.parametrize(("name", "forge", "failure"), FORGERIES)
def test_the_checker_rejects_a_forgery(name, forge, failure):
    automaton, proof = proved(name)
    with pytest.raises(InvalidProofError) as raised:
        check(automaton, forge(proof))
    assert str(raised.value) == failure


@pytest.mark.parametrize("seed", range(20))
def test_rounded_images_lie_strictly_inside_the_exact_ones(seed):
    random = Random(seed)
    slope = number(f"{random.choice([-1, 1])}/sqrt({random.randint(2, 7)})")
    offset = number(f"{random.randint(1, 5)}/7") + (1 if slope < 0 else 0) / number(4)
    guard = number("1/7"), number("6/7")
    piece = next(oneann.lower(fixture("ema_alarm")).pieces())[2]
    piece = piece._replace(target=0, update=piece.update._replace(slope=slope, offset=offset))
    row = np.array(sorted(random.sample(range(UNITS), 40))).reshape(-1, 2).T
    [found] = images(slope, [branch(0, 0, piece, *guard)], [row], Budget(Limits(), "covering"))
    exact = []
    for low, high in row.T.tolist():
        low, high = max(number(low) / UNITS, guard[0]), min(number(high) / UNITS, guard[1])
        ends = sorted(piece.apply(y) * UNITS for y in (low, high))
        exact += [ends] if low < high and ends[0] < ends[1] else []
    assert exact
    for (low, high), (start, end) in zip(sorted(exact), found.T.tolist(), strict=True):
        assert low < start < low + 5
        assert high - 5 < end < high


def test_each_condition_of_the_checker_has_a_forgery():
    folder = Path(oneann.__file__).parent
    kinds = "argument jump cover quotient separation regularity"
    paths = [folder / f"checker/{kind}_check.py" for kind in kinds.split()]
    shared = "checker/premises middle/moves middle/enclosures middle/dense_windows"
    paths += [folder / f"{name}.py" for name in shared.split()]
    calls = (n for path in paths for n in ast.walk(ast.parse(path.read_text())))
    conditions = {
        call.args[1].value
        for call in calls
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "require"
    }
    assert conditions == {failure for _, _, failure in FORGERIES}


@pytest.mark.parametrize("backwards", [False, True])
def test_exact_values_are_read_back_and_their_forgeries_rejected(backwards):
    language = CutLanguage("3/2", [0, 1], equal="26/27")
    automaton = oneann.lower(language := language.reverse() if backwards else language)
    found = find_exact_values(automaton, Limits())
    assert read_exact_values(json.loads(json.dumps(found.as_json()))) == found
    simpler = without_point_guards(automaton, found, Limits())
    assert not guard_points(simpler)
    for word in (word for n in range(9) for word in product("01", repeat=n)):
        assert simpler.accepts(word) == language.accepts(word), word
    fled = tuple((state, Escape(value, prime=2)) for state, value in found.kept)
    for failure, forged in {
        "an origin is missing": ExactValues((), ()),
        "a neighbour is missing": replace(found, escaping=()),
        "no such control state": replace(found, kept=changed(found.kept, state=-1)),
        "no escape at the prime": ExactValues((), fled),
    }.items():
        with pytest.raises(InvalidProofError, match=failure):
            without_point_guards(automaton, forged, Limits())
    with pytest.raises(InvalidProofError, match="nothing escapes"):
        without_point_guards(proved("reset values")[0], found, Limits())


def test_two_forged_proofs_that_a_regular_language_is_not_context_free():
    """In base 5/2 with the digits 0 and 1/2, the threshold 2/15 is periodic. Each forgery is right
    but for one thing: a third digit that the network lacks, or the "prime" 6."""
    network = accumulator("2/5", 0, "1/5", "2/15", schedule=[["out"], ["y"]])
    automaton, digits, third = oneann.lower(network), {"0": 0, "1": "1/2"}, number("1/3")
    assert oneann.classify(network).regular
    wider = CutLanguage("5/2", digits | {"2": "1/4"}, at_least="2/15")
    expansions = oneann.expand("2/15", "5/2", [0, "1/4", "1/2"])
    with pytest.raises(InvalidProofError, match="other letters"):
        check(automaton, CutProof((), ("0",), wider, expansions.divergence))
    periodic = Divergence((number(0),), Escape(third, prime=6), read_interval("[1/3, 1/3]"))
    with pytest.raises(InvalidProofError, match="no prime"):
        check(
            automaton, CutProof((), ("0",), CutLanguage("5/2", digits, at_least="2/15"), periodic)
        )


JUNK = [None, True, -1, 0, 1, 2, 6, 10**30, 0.5, "", "0", "1", "2", "1/3", "-1", "1/0", "sqrt(2)"]
JUNK += ["[0, 1]", "(1, 0)", "[", "cut language", [], [[]], ["0"], [0, "0"], [0, [], 2], {}]


def mutated(data, random):
    """One value, anywhere, is replaced or removed."""
    parent = data = deepcopy(data)
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.8):
            break
        parent = parent[key]
    if random.random() < 0.15:
        del parent[key]
    else:
        parent[key] = random.choice(JUNK)
    return data


@pytest.mark.parametrize("name", ["jump", "cover", "closed cut", "separation", *REGULAR])
def test_no_mutant_proves_the_opposite_or_crashes(name):
    """Each is also checked against automata for which its claim is false."""
    random, (own, proof) = Random(name), proved(name)
    if name in REGULAR:
        opposites = [proved(other)[0] for other in ("jump", "cut", "separation")]
    else:
        slope = own.slope
        opposites = [oneann.lower(accumulator(slope, "1/4", "1/3", "1/2")), proved("values")[0]]
    refused = 0
    for _ in range(150):
        refused += 1
        with suppress(InputError, InvalidProofError, LimitError):
            mutant = read_proof(mutated(proof.as_json(), random), own.alphabet)
            for automaton in opposites:
                with pytest.raises(InvalidProofError):
                    check(automaton, mutant)
            check(own, mutant)
            refused -= 1
    assert refused > 100
