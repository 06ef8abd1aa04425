"""Each rewrite of a step program keeps its values, on programs full of equal subexpressions."""

import json
from fractions import Fraction
from functools import cache
from math import floor
from random import Random
from textwrap import dedent

import pytest

import oneann
from oneann.checker.saved_differences import with_saved_differences
from oneann.frontend.claim_text import Claim
from oneann.machines.claims.assumptions import conditioned
from oneann.machines.claims.constructions import as_acceptor
from oneann.machines.claims.extremes import with_tested_extremes
from oneann.machines.claims.monitor import ALWAYS, BROKEN, monitor
from oneann.machines.claims.question import Run, replayed
from oneann.machines.programs.alphabets import every_letter, over_alphabet
from oneann.machines.programs.bits import bits_among
from oneann.machines.programs.execution import exact_steps
from oneann.machines.programs.linear import constant
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.parts import only_for
from oneann.machines.programs.program import Fault, Range
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.machines.programs.signs import signs
from oneann.numbers.real import ZERO, rational

SEEDS, HALF = range(40), Fraction(1, 2)
GAIN, LEVELS = Fraction(3, 4), {"x": [0, 1], "y": [-1, 0, 2]}
NAMES = ["monitor state 0", "monitor state 0", "monitor state 1"]
"""Names only label variables, so they may repeat, or be those that a rewrite gives."""


def terms_of(seed):
    """Each is an operator and earlier terms. Terms 0 to 2 are the state, 3 is a gain with a range,
    and 4 and 5 are the inputs. Few weights and few operands make many terms equal."""
    random, terms = Random(seed), [None] * 6
    while len(terms) < 40:
        a, b, c = (random.choice([*range(6), *range(len(terms))[-6:]]) for _ in "abc")
        at, weight = len(terms), random.choice([1, -1, -1, HALF])
        terms += random.choice(
            [
                [("+", a, weight, b)],
                [("+", a, -1, b), ("named", at), ("+", at + 1, weight, b)],
                [("+", b, -1, a), ("*", 3, at), ("+", a, weight, at + 1)],
                [
                    ("+", a, -1, b),
                    ("named", at),
                    (">", at, c),
                    (">", at + 1, c),
                    ("+", at + 2, 1, at + 3),
                ],
                [("+", a, -2, a), ("max", a, at), ("max", at, a), ("+", at + 1, 1, at + 2)],
                [(">", a, b), ("if", at, b, c)],
                [("+", 0, weight, 1), ("min", at, c)],
                [(random.choice(["min", "max", ">", "*"]), a, 4)],
                [("floor", a)],
            ]
        )
    return terms


def naive_run(seed, word):
    """The value of each term at each step. Two variables are averages, and one is the last term."""
    state, rows = [HALF, 0, 1], []
    for x, y in word:
        row = [*state, GAIN, LEVELS["x"][x], LEVELS["y"][y]]
        for operator, *operands in terms_of(seed)[6:]:
            a, b = row[operands[0]], row[operands[-1]]
            match operator:
                case "+":
                    row.append(a + operands[1] * b)
                case "if":
                    row.append(row[operands[1]] if a else b)
                case _:
                    known = {"named": a, "*": a * b, ">": int(a > b), "floor": floor(a)}
                    row.append((known | {"min": min(a, b), "max": max(a, b)})[operator])
        rows.append(row)
        state = [row[0] * HALF + row[4], row[1] * GAIN + row[4], max(-2, min(row[-1], 2))]
    return rows


@cache
def built(seed):
    """Signal i is term i, and the output is whether the last term exceeds the first input."""
    builder = ProgramBuilder()
    values = [builder.variable(n, rational(x)) for n, x in zip(NAMES, [HALF, 0, 1], strict=True)]
    values.append(builder.variable("gain", Range(ZERO, rational(1))))
    for name, levels in LEVELS.items():
        number = builder.levels(name, map(str, levels))
        values.append(builder.lookup(number, dict(enumerate(map(rational, levels)))))
    rules = {
        "named": builder.assigned,
        "*": builder.times,
        ">": builder.above,
        "if": builder.choice,
    }
    rules |= {"min": builder.least, "max": builder.greatest, "floor": builder.floor}
    for operator, *operands in terms_of(seed)[6:]:
        if operator == "+":
            values.append(values[operands[0]] + values[operands[2]].scaled(rational(operands[1])))
        else:
            values.append(rules[operator](*(values[i] for i in operands)))
    after = [values[i].scaled(rational(leak)) + values[4] for i, leak in enumerate([HALF, GAIN])]
    after.append(
        builder.greatest(constant(rational(-2)), builder.least(values[-1], constant(rational(2))))
    )
    signals = {str(i): value for i, value in enumerate(values)}
    output = builder.above(values[-1], values[4])
    return builder.finish(zip(values, after, strict=False), signals, output=output)


def run(program, word, nodes):
    start = Run([], {"gain": rational(GAIN)}).start(program)
    return [[row[i] for i in nodes] for row in exact_steps(program, start, word)]


def a_word(seed):
    return Random(seed).choices(every_letter(built(seed)), k=8)


def outputs(seed):
    return [[int(row[-1] > row[4])] for row in naive_run(seed, a_word(seed))]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_builder_keeps_every_value(seed):
    program, word = built(seed), a_word(seed)
    assert run(program, word, program.signals.values()) == naive_run(seed, word)


@pytest.mark.parametrize("rewrite", ["_cancelled", "_factored"])
def test_these_programs_meet_the_builders_rewrites(rewrite, monkeypatch):
    original, changes = getattr(ProgramBuilder, rewrite), []

    def watched(builder, value):
        changes.append((result := original(builder, value)) != value)
        return result

    monkeypatch.setattr(ProgramBuilder, rewrite, watched)
    for seed in SEEDS:
        built.__wrapped__(seed)
    assert sum(changes) > len(SEEDS)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sum_that_is_written_out_keeps_its_value(seed):
    """Copies make sums whose operands repeat, which the builder's own never do."""
    program, random = built(seed), Random(seed)
    builder = ProgramBuilder.extending(program)
    for node in program.nodes:
        if isinstance(node, Sum):
            builder.copy(node, dict.fromkeys(node.operands, random.randrange(len(program.nodes))))
    program = builder.finish()
    nodes = range(len(program.nodes))
    for row in run(program, a_word(seed)[:2], nodes):
        for i in nodes:
            form = builder.written_out(i)
            assert sum((w * row[j] for j, w in form.weights.items()), form.constant) == row[i]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_part_of_a_program_keeps_its_signals(seed):
    chosen, word = Random(seed).sample(range(40), 2), a_word(seed)
    part = only_for(built(seed), map(str, chosen))
    assert run(part, word, part.signals.values()) == [
        [row[i] for i in chosen] for row in naive_run(seed, word)
    ]
    assert run(part, word, [part.output]) == outputs(seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_included_program_keeps_its_output(seed):
    host = built(seed // 2)
    builder = ProgramBuilder.extending(host)
    both = builder.finish(output=builder.include(built(seed)))
    word = a_word(seed)
    assert run(both, word, [both.output]) == outputs(seed)
    assert run(both, word, host.signals.values()) == naive_run(seed // 2, word)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_alphabet_keeps_every_value(seed):
    program, word = built(seed), a_word(seed)
    alphabet = tuple(Random(seed).sample(list(map(program.spelt, every_letter(program))), 6))
    letters = [(alphabet.index(program.spelt(letter)),) for letter in word]
    found = run(over_alphabet(program, alphabet), letters, program.signals.values())
    assert found == naive_run(seed, word)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_acceptor_accepts_the_runs_that_break_the_claim(seed):
    """The claim is broken by the output, any step, and the output again."""
    program, bits = built(seed), [bit for [bit] in outputs(seed)]
    edges = [(0, ALWAYS, 0), (0, program.output, 1), (1, ALWAYS, 2), (2, program.output, BROKEN)]
    acceptor = as_acceptor(replayed(program, monitor(3, edges)))
    expected = [[int(t >= 2 and bits[t - 2] and bit)] for t, bit in enumerate(bits)]
    assert run(acceptor, a_word(seed), [acceptor.output]) == expected


@pytest.mark.parametrize("rewrite", [with_tested_extremes, with_saved_differences])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_rewritten_question_keeps_what_its_monitor_reads(seed, rewrite):
    program, word = built(seed), a_word(seed)
    other, watching = rewrite(program, monitor(1, [(0, i, 0) for i in program.signals.values()]))
    assert run(other, word, watching.conditions.tolist()) == naive_run(seed, word)


@pytest.mark.parametrize("anchored", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_conditioned_monitor_breaks_where_an_assumed_run_does_or_has_a_fault(seed, anchored):
    """The claim is broken by any step, and then the output."""
    program, word, random = built(seed), a_word(seed), Random(seed)
    builder, (kept, wrong) = ProgramBuilder.extending(program), random.sample(range(6, 40), 2)
    assumed, fault = (
        builder.above(builder.read(program.signals[str(i)]), constant(rational(level)))
        for i, level in [(kept, -1), (wrong, 1)]
    )
    edges = [(0, ALWAYS, 0)] * (not anchored) + [(0, ALWAYS, 1), (1, program.output, BROKEN)]
    watching = conditioned(builder, monitor(2, edges), assumed, (Fault(builder.node(fault), ""),))
    question, rows = replayed(builder.finish(), watching), naive_run(seed, word)
    for t, (row, [output]) in enumerate(zip(rows, outputs(seed), strict=True)):
        breaks = (output and (t == 1 if anchored else t >= 1)) or row[wrong] > 1
        expected = breaks and all(each[kept] > -1 for each in rows[: t + 1])
        assert question.is_broken_by(Run(word[: t + 1], {"gain": rational(GAIN)})) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_signs_and_bits_hold_on_runs(seed):
    program = built(seed)
    nodes = range(len(program.nodes))
    found, bits = signs(program), bits_among(program, nodes)
    for row in run(program, a_word(seed), nodes):
        assert all(value.sign() in own for value, own in zip(row, found, strict=True))
        assert all(row[i] in (0, 1) for i in bits)


def test_a_repeated_operand_hides_no_break():
    step = """
        a = 0.99*a + 0.01*x
        b = 0.9901*b + 0.0099*x
        e = a - b
        z = a - b + k*((e > -1) + (a - b > -1) - x)
    """
    constants = {"k": {"from": 1, "to": "1.1"}}
    model = oneann.Model(
        step=dedent(step), inputs={"x": [0, 1]}, state={"a": 0, "b": 0}, constants=constants
    )
    assert oneann.verify(model, never="[2.0314 < z < 2.0315]").holds is not True
    verdict = oneann.verify(model, never="[2.0314 < z < 2.0315]", constants={"k": "1.01572"})
    assert (verdict.holds, verdict.witness) == (False, ("0",))


@pytest.mark.parametrize("low", ["2.51", "2.71", "2.93"])
def test_a_repeated_extreme_gives_no_false_shortest(low):
    """For x from 1/2 on, y is 3x. So one letter is enough, while n needs three."""
    step = "y = max(abs(x) + max(x, -x) + x, x + 1)\nn = min(n + 1, 3)"
    model = oneann.Model(step=step, inputs={"x": {"from": -1, "to": 1}}, state={"n": 0})
    verdict = oneann.verify(model, never=f"[{low} < y < {low} + 0.0001 or n == 3]")
    assert verdict.holds is False
    assert (len(verdict.witness), verdict.shortest) == (1, True)


def leaky(name, leak):
    weights = {name: {name: leak, "x1": "1/2"}, "out": {name: 1, "bias": "-0.9"}}
    return oneann.Network(
        output="out",
        analog=name,
        schedule=[[name], ["out"]],
        inputs={"0": "x0", "1": "x1"},
        weights=weights,
    )


@pytest.mark.parametrize("name", ["y", "monitor state 0", "monitor state 1"])
def test_a_neuron_may_have_the_name_of_a_monitors_state(name):
    """It is 1 − 2⁻ⁿ after n ones, so it fires after four."""
    verdict = oneann.verify(leaky(name, "1/2"), never="[out]")
    assert (verdict.holds, verdict.witness) == (False, ("1",) * 4)
    program, watching, _ = Claim("[out]", None).question(
        leaky(name, "1/2").program, {}, oneann.Limits()
    )
    acceptor = as_acceptor(replayed(program, watching))
    assert run(acceptor, [(1,)] * 4, [acceptor.output]) == [[0], [0], [0], [1]]


def test_two_sides_may_have_the_same_names(tmp_path):
    def side(threshold):
        step = f"u = u/2 + x\nv = v/3 + x\nout = u + v > {threshold}"
        return oneann.Model(step=step, inputs={"x": [0, 1]}, state={"u": 0, "v": 0}, output="out")

    verdict = oneann.equivalent(side(3), side("3.3"), certificate=tmp_path / "differ.json")
    assert verdict.witness == ("1",) * 3
    assert oneann.check(tmp_path / "differ.json")
    path = tmp_path / "subset.json"
    assert oneann.subset(side("3.3"), side(2), certificate=path)
    data = json.loads(path.read_text())
    assert sorted(data["evidence"]["invariant"]["variables"]) == ["u", "u", "v", "v"]
    assert oneann.check(path)
    data["sources"].reverse()
    path.write_text(json.dumps(data))
    assert not oneann.check(path)
