"""Damaged input gives a result or a clean error, never an internal one."""

import re
from random import Random

import pytest

import oneann
from generators import FIXTURES, fixture, random_pattern

SCRAPS = [
    *"\"'[]{}(),.=-*^~&|<>\\/#:;0179ε∅λ− \n\0é",
    *[
        "true",
        "null",
        "1e9",
        "-1",
        "0.5",
        "[]",
        "{}",
        '""',
        "[[]]",
        "bias",
        "y",
        "x",
        "sqrt(",
        "^R",
        "^Pref",
        "{2}",
        "\\ud800",
        "&#0;",
    ],
]
LIMITS = ["--max-states", "2000", "--max-steps", "5000"]


def mutated(random, text):
    parts = re.findall(r'"[^"\n]*"|\w+|.|\n', text) if random.random() < 0.6 else list(text)
    for _ in range(random.randint(1, 2)):
        at = random.randrange(len(parts))
        parts[at] = random.choice(
            ["", random.choice(SCRAPS), random.choice(parts), parts[at] + random.choice(SCRAPS)]
        )
    return "".join(parts)


def samples():
    dfa = oneann.compile(fixture("figure1"))
    for name in "figure3", "theorem7", "blocks", "token_bucket":
        yield "toml", re.sub("#.*", "", (FIXTURES / f"{name}.toml").read_text())
    yield "json", oneann.dumps(fixture("figure3"), "json")
    yield "json", oneann.dumps(oneann.explain(fixture("figure1")), "json")
    yield from ((format_, oneann.dumps(dfa, format_)) for format_ in ("json", "jff", "dot"))


@pytest.mark.parametrize(("format_", "text"), list(samples()), ids=lambda value: value[:4])
def test_mutated_files(format_, text, cli, tmp_path):
    random, path = Random(len(text)), tmp_path / f"mutant.{format_}"
    for _ in range(150):
        path.write_bytes((mutant := mutated(random, text)).encode())
        outcome = cli(
            random.choice(["compile", "build", "classify", "explain"]), path, *LIMITS, "--json"
        )
        assert outcome.code != 4, (mutant, outcome.err)
        assert outcome.code != 2 or "error" in outcome.json


@pytest.mark.parametrize("seed", range(4))
def test_mutated_patterns(seed, cli):
    random = Random(seed)
    for _ in range(150):
        text = mutated(random, random_pattern(random, 3))
        options = random.choice([[], ["--alphabet", "a,b,c"], ["--textbook"]])
        outcome = cli(random.choice(["compile", "build"]), f"re:{text}", *options, *LIMITS)
        assert outcome.code != 4, (text, outcome.err)


ARRAYS = """
output = "sum(s) > prev(x) % 2"
step = '''
a, b = (1, 0) if x else (0, 1 >> 1)
s = tanh(A @ s + B[x]*a)
s[0:1] += [round(s[-1] / (b + s[0]*s[1])), 2][:1] // 3
'''
inputs = { x = { letters = ["0", "1"] } }
state = { s = [1, "1/2"] }
constants = { A = { float32 = ["0.5 0.1", "0 -1"] }, B = [[1, 2], ["k", 4]], k = 3 }
claims = { small = { always = "s[0] < 9" } }
"""


def test_mutated_arrays(cli, tmp_path):
    random, path, codes = Random(0), tmp_path / "mutant.toml", set()
    for _ in range(500):
        path.write_bytes((mutant := mutated(random, ARRAYS)).encode())
        codes.add((outcome := cli("run", path, "1,0", "--trace")).code)
        assert outcome.code != 4, (mutant, outcome.err)
    assert codes & {0, 1} and 2 in codes


@pytest.mark.parametrize("name", ["alarm", "lif", "held_alarm", "thermostat", "balanced"])
def test_mutated_models(name, cli, tmp_path):
    text = re.sub("#.*", "", (FIXTURES / "models" / f"{name}.toml").read_text())
    random, path, codes = Random(name), tmp_path / "mutant.toml", set()
    word = "1:0,1:1" if name == "lif" else "1,0"
    commands = [["run", word], ["run", word, "--trace"], ["run", word, "--set", "leak=1+-1"]]
    for _ in range(150):
        path.write_bytes((mutant := mutated(random, text)).encode())
        command, *rest = random.choice([*commands, ["compile", *LIMITS]])
        codes.add((outcome := cli(command, path, *rest, "--json")).code)
        assert outcome.code != 4, (mutant, outcome.err)
    assert {0, 2} <= codes
