import json
import os
import re

import pytest

import oneann
from generators import FIXTURES, fixture
from oneann import InputError

FIGURE_1 = (FIXTURES / "figure1.toml").read_text()
BLOCKS = (FIXTURES / "blocks.toml").read_text()
THEOREM_7 = (FIXTURES / "theorem7.toml").read_text()


@pytest.mark.parametrize("format_", ["toml", "json"])
@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.[tj]*")), ids=lambda path: path.name)
def test_the_gallery_survives_a_round_trip(path, format_):
    value = oneann.load(path)
    text = oneann.dumps(value, format_)
    assert oneann.loads(text, format_) == value
    assert oneann.dumps(oneann.loads(text, format_), format_) == text


def test_writers_add_kind_and_format():
    file = json.loads(oneann.dumps(fixture("figure3"), "json"))
    assert (file["kind"], file["format"], file["weights"]["y"]["y"]) == ("network", 1, "1/rho")


def test_constants_may_come_in_any_order_and_hide_predefined_ones():
    constants = '[constants]\nhalf = "1/phi"\nphi = 2\ng = "root(x^2 - x - 1)"\n[weights]'
    network = oneann.loads(
        FIGURE_1.replace("[weights]", constants)
        .replace('"-1/2"', '"-half"')
        .replace('"1/3"', '"1/g"')
    )
    assert network.weights["cut"]["bias"] == oneann.number("-1/2")
    assert oneann.loads(oneann.dumps(network)) == network


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text + "\n\n  \n",
        lambda text: text.replace('"-1/2"', '" −1 / 2 "'),
        lambda text: text.replace("cut = -1", "cut = −1"),
        lambda text: text.replace('"-1/2"', "-0.5"),
        lambda text: text.replace(" = ", "\u00a0=\u00a0"),
    ],
)
def test_files_as_people_save_them(change, tmp_path):
    path = tmp_path / "NET.TOML"
    path.write_bytes(change(FIGURE_1).encode())
    assert oneann.load(path) == fixture("figure1")


def test_an_unquoted_decimal_is_exact():
    text = oneann.dumps(fixture("figure1"), "json").replace('"1/3"', "0.1")
    assert oneann.loads(text, "json").slope == oneann.number("1/10")


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (FIGURE_1, "x1 = ", "x2 = ", 'weights.y: unknown source "x2" (did you mean "x1"?)'),
        (FIGURE_1, "schedule", "shedule", 'unknown key "shedule" (did you mean "schedule"?)'),
        (
            FIGURE_1,
            'output = "out"',
            'output = "Out"',
            'output: unknown neuron "Out" (did you mean "out"?)',
        ),
        (FIGURE_1, 'output = "out"', "", 'the key "output" is missing'),
        (FIGURE_1, 'output = "out"', 'output = "y"', 'output: "y" is analog'),
        (FIGURE_1, 'output = "out"', "output = 3", "output: expected text, got a whole number"),
        (FIGURE_1, '["out"]', '["x0"]', 'active: "x0" is an input neuron'),
        (FIGURE_1, '["cut"], ', "", 'schedule: "cut" is never updated'),
        (FIGURE_1, '["cut"]', '["cut", "y"]', "in one step only"),
        (FIGURE_1, '0 = "x0"', '0 = "x1"', 'inputs: the neuron "x1" is repeated'),
        (FIGURE_1, '0 = "x0"', '0 = "bias"', "cannot name a neuron"),
        (FIGURE_1, '0 = "x0"', '"a b" = "x0"', "cannot be a letter"),
        (FIGURE_1, '0 = "x0"', '1 = "x0"', "a key is repeated"),
        (FIGURE_1, "cut = -1", "cut = true", "weights.out.cut: true is not a number"),
        (FIGURE_1, "cut = -1", "cut = inf", "not a finite number"),
        (FIGURE_1, "cut = -1", "cut = nan", "not a finite number"),
        (FIGURE_1, "cut = -1", "cut = 1e999999999", "limit"),
        (FIGURE_1, "cut = -1", "cut = " + "9" * 5000, "needs quotes"),
        (FIGURE_1, "cut = -1", "cut = 0,5", "decimal comma"),
        (FIGURE_1, "cut = -1", 'cut = "0,5"', "decimal comma"),
        (FIGURE_1, "cut = -1", "cut = 1/2", "need quotes"),
        (FIGURE_1, "cut = -1", 'cut = "pi"', "must be algebraic"),
        (FIGURE_1, "cut = -1", "cut = " + "[" * 5000, "nesting"),
        (FIGURE_1, "[inputs]", "format = 4\n[inputs]", 'format: this is format "4"'),
        (FIGURE_1, "[weights]", "[constants]\nx = 1\n[weights]", "cannot name a constant"),
        (FIGURE_1, "[weights]", '[constants]\na = "b"\nb = "a"\n[weights]', "defined by itself"),
        (BLOCKS, "z = { interval = 1", 'z = { image = "a", interval = 1', "has no image"),
        (BLOCKS, '"(0, 1/2)"', '"(0, 1/2]"', "must partition"),
        (BLOCKS, "interval = 4", "interval = 5, digit = 0", "from 1 to 4"),
        (BLOCKS, '"-3/2"', '"1/2"', "base: a base needs"),
        (
            THEOREM_7,
            "below = 1",
            "below = 1, above = 0",
            "cuts.L: a cut language needs exactly one",
        ),
        (THEOREM_7, "1 = 1 }", "2 = 1 }", "cuts.L: the alphabets differ"),
        (THEOREM_7, "<L>^R .", "", "expression: it is blank"),
        (THEOREM_7, "<L>^R", "<LL>^R", 'did you mean "L"'),
        (THEOREM_7, "L = {", "0 = {", "both a letter and a language"),
    ],
    ids=lambda value: value[:18],
)
def test_errors_name_the_file_the_key_and_the_cause(text, old, new, message, tmp_path):
    assert old in text
    path = tmp_path / "net.toml"
    path.write_text(text.replace(old, new, 1))
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        oneann.load(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"start": 0, "start": 1}', 'the key "start" is repeated'),
        ("[]", "JSON object"),
        ("{}", "empty"),
        ("[" * 100_000, "nesting"),
        ('{"alphabet": ["a"], "accepting": [], "transitions": [[true]]}', r"transitions\[0\]\[0\]"),
        (
            '{"alphabet": ["a"], "accepting": [], "transitions": [[0]], "start": 1}',
            "start: there is no state 1",
        ),
    ],
    ids=lambda value: value[:18],
)
def test_bad_json(text, message):
    with pytest.raises(InputError, match=message):
        oneann.loads(text, "json")


def test_a_float_weight_says_how_to_write_it():
    with pytest.raises(TypeError, match=r"weights\.out\.bias: .*as a string"):
        oneann.Network(inputs={"a": "x"}, weights={"out": {"bias": 0.1}}, output="out")


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "dfa.json"
    path.write_text("old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(oneann.LimitError, match="No space"):
        oneann.save(oneann.compile("re:a"), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("dfa.json", "old")]


def test_saving_keeps_a_link_and_a_mode(tmp_path):
    target, link = tmp_path / "target.json", tmp_path / "link.json"
    target.touch(mode=0o600)
    link.symlink_to(target)
    oneann.save(oneann.compile("re:a"), link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, len(oneann.load(target))) == (
        True,
        0o600,
        3,
    )


def test_a_forgotten_analog_line_is_refused_unless_the_file_is_format_1():
    text = re.sub("analog = .*", "", (FIXTURES / "figure3.toml").read_text())
    with pytest.raises(
        InputError, match=r'"y" is binary.*list it under "analog", or write bias = 0'
    ):
        oneann.loads(text)
    old = oneann.loads("format = 1\n" + text)
    assert old == oneann.loads(text.replace("y = { ", "y = { bias = 0, "))
    assert len(oneann.compile(old)) == 3


@pytest.mark.parametrize(
    ("name", "key", "table"),
    [
        ("figure3", "analog", "inputs"),
        ("figure3", "schedule", "weights"),
        ("figure3", "active", "constants"),
        ("models/alarm", "output", "state"),
        ("models/ewma", "step", "inputs"),
        ("theorem7", "expression", "cuts"),
    ],
)
def test_a_top_level_key_under_a_table(name, key, table):
    text = (FIXTURES / f"{name}.toml").read_text()
    line = re.search(f"(?m)^{key} = .*\n", text)[0]
    with pytest.raises(InputError, match=rf'"{key}" stands under \[{table}\]'):
        oneann.loads(text.replace(line, "").replace(f"[{table}]\n", f"[{table}]\n{line}"))


def test_a_constant_with_a_tolerance_is_a_sum_only_in_format_1():
    text = re.sub("rho = .*", 'rho = "3+-1"', (FIXTURES / "figure3.toml").read_text())
    assert oneann.loads("format = 1\n" + text).slope * 2 == 1
    with pytest.raises(InputError, match="has a range, which only verify takes"):
        oneann.loads(text).accepts("1")


def test_a_network_with_a_range_reads_back():
    network = oneann.load(FIXTURES / "figure3.toml", constants={"rho": "1.3+-0.1"})
    assert oneann.loads(text := oneann.dumps(network)) == network
    assert oneann.loads(text, constants={"rho": 2}).slope * 2 == 1
