"""A range is read as a range, or refused. It is never read as one number."""

import pickle
from fractions import Fraction

import pytest

import oneann
from oneann import InputError

ALARM = "fixtures/models/alarm.toml"
MODEL = """
step = "v = k*v + u"
inputs = {{ u = {u} }}
state = {{ v = {v} }}
constants = {{ k = {k} }}
"""
NETWORK = """
output = "out"
inputs = {{ 0 = "x0", 1 = "x1" }}
constants = {{ k = {k} }}
weights = {{ out = {{ bias = {w}, x1 = "-k" }} }}
"""


def model(u="[0, 1]", v="0", k="0.5"):
    return MODEL.format(u=u, v=v, k=k)


@pytest.mark.parametrize("sign", ["+-", "-+", "+–", "+−", " +/- ", "+/–", "±", "∓"])
def test_every_plus_minus_is_a_range(cli, sign):
    found = cli("verify", ALARM, "--always=leak < 0.89", f"--set=leak=0.88{sign}0.01", "--json")
    assert (found.code, found.json["constants"]) == (1, {"leak": "89/100"})


@pytest.mark.parametrize(
    "text",
    [
        "0.87-0.89",
        "0.87 - 0.89",
        "0.87–0.89",
        "0.89-0.87",
        "-1-1",
        "1e-4-1e-3",
        "1/2-3/4",
        "+-0.02",
    ],
)
def test_two_ends_are_refused_wherever_a_number_stands(cli, text):
    for arguments in (
        ("verify", ALARM, "--always=average <= 1", f"--set=leak={text}"),
        ("sweep", "compile", ALARM, f"--vary=leak={text}"),
    ):
        outcome = cli(*arguments)
        assert (outcome.code, "looks like a range" in outcome.err) == (2, True)
    quoted = f'"{text}"'
    for source in (
        model(u=f"[{quoted}]"),
        model(u=f"{{ from = {quoted}, to = 9 }}"),
        model(v=quoted),
        model(k=quoted),
        NETWORK.format(k=quoted, w=-1),
        NETWORK.format(k=1, w=quoted),
    ):
        with pytest.raises(InputError, match="looks like a range"):
            oneann.loads(source)


@pytest.mark.parametrize("text", ["1-0.125", "1 - 1/8", "0.9 - 0.025", "875e-3", "1-(1/8)"])
def test_a_plain_difference_is_one_number(text):
    assert oneann.loads(model(k=f'"{text}"')).program.constants["k"] == Fraction(7, 8)


@pytest.mark.parametrize("levels", ["0.0..5.0", "0..5.0", ["0-255"], ["+-1"]])
def test_ambiguous_levels_are_refused(levels):
    with pytest.raises(InputError, match="from = 0"):
        oneann.Model(inputs={"u": levels}, step="v = u")


@pytest.mark.parametrize("values", ["0.0..1.0", "0,05", "0.8-0.9:1:3", "0.5,0.8+-0.1"])
def test_ambiguous_values_of_a_sweep_are_refused(cli, values):
    assert cli("sweep", "compile", ALARM, f"--vary=leak={values}").code == 2


@pytest.mark.parametrize(
    ("keys", "word", "value"),
    [
        ({"u": '["0-255", 1]'}, ["0-255"], -255),
        ({"u": '"0.0..5.0"'}, "5", 5),
        ({"v": '"2-3"'}, "0", Fraction(-1, 2)),
        ({"k": '"0.87-0.89"'}, "10", Fraction(-2, 100)),
        ({"k": '"0.88-+0.01"'}, "10", Fraction(87, 100)),
        ({"k": '"+-0.02"'}, "10", Fraction(-2, 100)),
    ],
)
def test_a_file_with_a_format_line_keeps_its_meaning(keys, word, value, tmp_path):
    saved = oneann.loads("format = 2" + model(**keys))
    copies = [oneann.loads(oneann.dumps(saved, each), each) for each in ("toml", "json")]
    for each in saved, *copies, pickle.loads(pickle.dumps(saved)), saved.with_constants({}):
        assert each.signals(word).columns["v"][-1] == value
    assert not oneann.verify(saved, never=f"[v == {value}]", certificate=tmp_path / "c.json")
    assert oneann.check(tmp_path / "c.json")
    with pytest.raises(InputError, match="looks like a range"):
        oneann.load(saved, constants={"k": "0.1-0.2"})


@pytest.mark.parametrize("version", [1, 2])
def test_so_does_a_network(version):
    saved = oneann.loads(f"format = {version}" + NETWORK.format(k='"1-3"', w='"1-2"'))
    assert oneann.equivalent(saved, oneann.loads(NETWORK.format(k=-2, w=-1)))
