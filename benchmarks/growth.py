"""Each job through the command and the library, at a usual size and at ten times that."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import ceil, log, log10
from string import ascii_lowercase
from typing import NamedTuple

import nir
import numpy as np
from sympy import is_primitive_root, nextprime

import designs
import oneann
from inputs import FIXTURES, cases, edited, many_letters, random_dfa
from timing import FOLDER, command, ratio, saved, warm

MODELS = FIXTURES / "models"


class Job(NamedTuple):
    arguments: list
    library: Callable
    prepare: Callable = tuple
    """Makes the library's arguments, off the clock."""


def _on_file(name, library, value, *more):
    """The library gets a freshly loaded value, so that no run profits from the one before."""
    path = saved(value, "input.json")
    return Job([name, path, *more], library, lambda: [oneann.load(path)])


def _long_period(size):
    """A fraction whose binary expansion has a period of about this size."""
    prime = nextprime(size)
    while not is_primitive_root(2, prime):
        prime = nextprime(prime)
    return Fraction(prime // 2, prime)


def _quiet_alarm(memory, holds):
    """The alarm, and the tightest true claim on how long it stays on, or the next one."""
    leak = 1 - Fraction(1, memory)
    steps = ceil(log(0.3) / log(leak)) - (not holds)
    model = oneann.load(MODELS / "alarm.toml", constants={"leak": leak})
    return model, f"[alarm and x == 0]{{{steps}}}"


def _verify(memory, holds):
    model, claim = _quiet_alarm(memory, holds)

    def library(loaded):
        assert oneann.verify(loaded, never=claim).holds is holds

    return _on_file("verify", library, model, "--never", claim)


def _certify(memory):
    model, claim = _quiet_alarm(memory, holds=True)
    path = FOLDER / "certificate.json"
    library = partial(oneann.verify, never=claim, certificate=path)
    return _on_file("verify", library, model, "--never", claim, "--certificate", path)


def _check_claim(memory):
    model, claim = _quiet_alarm(memory, holds=True)
    oneann.verify(model, never=claim, certificate=(path := FOLDER / "certificate.json"))
    return _check(path)


def _check_dfa(states):
    oneann.compile(_halving_model(states), certificate=(path := FOLDER / "certificate.json"))
    return _check(path)


def _check(path):
    def library():
        assert oneann.check(path)

    return Job(["check", path], library)


def _bounds(count, certifies=False):
    """Averages, each of the one before."""
    names = [f"a{i}" for i in range(count)]
    steps = [f"{a} += ({b} - {a})/4" for a, b in zip(names, ["x", *names], strict=False)]
    model = oneann.Model(
        inputs={"x": {"from": -1, "to": 1}}, state=dict.fromkeys(names, 0), step="\n".join(steps)
    )
    path = FOLDER / "certificate.json" if certifies else None
    options = ["--certificate", path] * certifies
    return _on_file("verify", partial(oneann.verify, certificate=path), model, *options)


def _plant(random, states, certifies=False):
    model, peak, _ = designs.plant(random, states)
    claim = f"abs(y) <= {1.02 * peak:.6g}"
    if certifies:
        oneann.verify(model, always=claim, certificate=(path := FOLDER / "certificate.json"))
        return _check(path)
    return _on_file("verify", partial(oneann.verify, always=claim), model, "--always", claim)


def _saturating_loop(memory):
    """A PI loop whose time constant is so many steps."""
    step = f"u = clip(2*(1 - y) + i, -2, 2)\ni += 0.8*(1 - y)/{memory}\ny += (u + d - y)/{memory}"
    inputs = {"d": {"from": "-0.1", "to": "0.1"}}
    model = oneann.Model(inputs=inputs, state={"y": 0, "i": 0}, step=step)
    return _on_file(
        "verify", partial(oneann.verify, always="y < 1.2"), model, "--always", "y < 1.2"
    )


def _wrapping(states):
    step = f"y = (3*y + x) % {nextprime(states)}"
    model = oneann.Model(inputs={"x": "0..3"}, state={"y": 0}, step=step, output="y == 1")
    return _on_file("compile", oneann.compile, model)


def _tanh_network(random, units):
    """It contracts, and accepts the words that end in 1."""
    weights = np.random.default_rng(random.getrandbits(32)).normal(size=(units, units)) / units
    return oneann.Model(
        inputs={"x": [0, 1]},
        state={"h": [0] * units},
        constants={"W": weights.astype(np.float32)},
        step="h = tanh(W @ h + 4*x - 2)",
        output="sum(h) > 0",
    )


def _compile_tanh(random, units):
    return _on_file("compile", oneann.compile, _tanh_network(random, units))


def _run_tanh(random, letters):
    return _run(random, _tanh_network(random, 16), 1, letters)


def _run_tanh_words(random, words):
    return _run(random, _tanh_network(random, 16), words, 20)


def _run_log(random, rows):
    word = random.choices(range(-5, 16), k=rows)
    (path := FOLDER / "log.csv").write_text("\n".join(map(str, ["outside", *word])))
    source = MODELS / "thermostat.toml"
    return Job(["run", source, path], lambda: oneann.load(source).signals(word))


def _sweep(points):
    source, claim = MODELS / "alarm.toml", "[alarm and x == 0]{10}"
    leaks = f"0.8:0.9:{points}"
    return Job(
        ["sweep", "verify", source, "--never", claim, "--vary", f"leak={leaks}"],
        lambda: oneann.sweep("verify", source, never=claim, vary={"leak": leaks}),
    )


def _halving_model(states):
    return oneann.Model(
        inputs={"x": [0, 1]},
        state={"v": 0},
        step="v += (x - v)/2",
        output="v >= level",
        constants={"level": _long_period(states)},
    )


def _compile_model(states):
    return _on_file("compile", oneann.compile, _halving_model(states))


def _compile_rnn(neurons):
    """A trained RNN of four neurons. Each is split into equal copies, which keeps its language."""
    trained = next(c["network"] for c in cases("trained.jsonl") if c["name"] == "tomita4-4-0")
    hidden = trained["analog"]
    copies = {h: [f"{h}_{i}" for i in range(neurons // len(hidden))] for h in hidden}

    def split(name):
        return copies.get(name, [name])

    weights = {
        copy: {part: Fraction(w) / len(split(s)) for s, w in row.items() for part in split(s)}
        for target, row in trained["weights"].items()
        for copy in split(target)
    }
    analog = [copy for h in hidden for copy in copies[h]]
    changes = {"weights": weights, "analog": analog, "schedule": [analog, ["out"]]}
    return _on_file("compile", oneann.compile, oneann.Network(**trained | changes))


def _run_nir(random, neurons):
    """Four inputs, a layer of leaky neurons and a readout, on 100 letters, with the reading."""
    generator, ones = np.random.default_rng(random.getrandbits(32)), np.ones(neurons)
    graph = nir.NIRGraph.from_list(
        nir.Linear(generator.random((neurons, 4), np.float32)),
        nir.LIF(tau=ones / 100, r=ones, v_leak=0 * ones, v_threshold=ones / 2, v_reset=0 * ones),
        nir.Linear(generator.random((1, neurons), np.float32)),
    )
    nir.write(path := FOLDER / "layer.nir", graph)
    word = ",".join(":".join(random.choices("01", k=4)) for _ in range(100))
    return Job(
        ["run", path, word, "--set", "dt=1e-3", "--set", "reset=value", "--columns", "out_0"],
        lambda: oneann.load(path, constants={"dt": "1e-3", "reset": "value"}).signals(
            word, ["out_0"]
        ),
    )


def _run(random, source, count, length):
    words = ["".join(random.choices("01", k=length)) for _ in range(count)]
    (path := FOLDER / "words.txt").write_text("\n".join(words))
    return _on_file("run", partial(oneann.run, words=words), oneann.load(source), "--words", path)


def _list_words(count):
    length = round(log10(count))
    source = f"re:[0-9]{{{length}}}"
    return Job(["words", source, "--up-to", length], lambda: oneann.words(source, length))


def _sample_words(count):
    source = FIXTURES / "figure3.toml"
    arguments = "words", source, "--up-to", 40, "--sample", count
    return Job(arguments, lambda: oneann.sample(source, 40, count))


def _to_pattern(random, count):
    words = ("".join(random.choices(ascii_lowercase, k=8)) for _ in range(count))
    dfa = oneann.compile(oneann.pattern("|".join(words), ascii_lowercase))
    return _on_file("compile", oneann.to_pattern, dfa, "--pattern")


def _expand(size):
    number = _long_period(size)
    arguments = "expand", number, "--base", 2, "--digits", "0,1"
    return Job(arguments, lambda: oneann.describe(oneann.expand(number, 2, [0, 1])))


def _expand_digits(length):
    arguments = "expand", "1", "--base", "3/2", "--length", length
    return Job(arguments, lambda: oneann.expand(1, "3/2").greedy[:length])


def _explain(count):
    tests = {f"t{i}": {"y": 1, "bias": Fraction(-i, count + 1)} for i in range(1, count + 1)}
    network = edited("figure5", **tests, out={name: (-1) ** i for i, name in enumerate(tests)})
    return _on_file("explain", oneann.explain, network)


def _alarm_network(memory):
    gain = Fraction(1, memory)
    return edited("ema_alarm", average={"average": 1 - gain, "fault": gain})


def _classify(memory):
    return _on_file("classify", oneann.classify, _alarm_network(memory))


def _subset(memory):
    claim = f"re:.*10{{0,{memory}}}"
    return _on_file("subset", partial(oneann.subset, b=claim), _alarm_network(memory), claim)


def _compile_many_letters(cuts):
    return _on_file("compile", oneann.compile, many_letters(200, _long_period(cuts // 100)))


def _build(random, states):
    return _on_file("build", oneann.build, random_dfa(random, states))


def _read(random, format_, states):
    path = saved(random_dfa(random, states), f"read.{format_}")
    return Job(["run", path, "0"], lambda: oneann.load(path))


def _rows(random):
    """A name, what its size counts, the usual size, and what makes the job for a size."""
    figure_5, alarm = FIXTURES / "figure5.toml", MODELS / "alarm.toml"
    return [
        ("`verify` a true claim", "1/(1 − leak)", 100, partial(_verify, holds=True)),
        ("`verify` a false claim", "1/(1 − leak)", 100, partial(_verify, holds=False)),
        ("`verify` with no claim, for bounds", "variables", 2, _bounds),
        ("The same with a certificate", "variables", 2, partial(_bounds, certifies=True)),
        ("`verify --certificate`", "1/(1 − leak)", 100, _certify),
        ("`check` that certificate", "1/(1 − leak)", 100, _check_claim),
        ("`check` a DFA's certificate", "states", 1000, _check_dfa),
        ("`verify` a dense linear plant", "states", 5, partial(_plant, random)),
        ("`check` its certificate", "states", 5, partial(_plant, random, certifies=True)),
        ("`verify` a PI loop that saturates", "time constant", 5, _saturating_loop),
        ("`compile` a model in whole numbers", "states", 1000, _wrapping),
        ("`compile` a tanh network", "units", 8, partial(_compile_tanh, random)),
        ("`run` one of 16 units", "letters", 100, partial(_run_tanh, random)),
        ("`run --words` on it", "words", 1000, partial(_run_tanh_words, random)),
        ("`run` a CSV log, with its trace", "rows", 1000, partial(_run_log, random)),
        ("`sweep verify`", "points", 20, _sweep),
        ("`run` a model", "letters", 10**4, partial(_run, random, alarm, 1)),
        ("`run` a `.nir` file on 100 letters", "neurons", 10, partial(_run_nir, random)),
        ("`run` a network", "letters", 10**5, partial(_run, random, figure_5, 1)),
        ("`run --words`", "words", 10**5, partial(_run, random, figure_5, length=20)),
        ("`compile` a model", "states", 10**5, _compile_model),
        ("`compile` a trained RNN", "neurons", 4, _compile_rnn),
        ("`compile` with 200 letters", "cuts", 5000, _compile_many_letters),
        ("`compile --pattern`", "keywords", 100, partial(_to_pattern, random)),
        ("`words`", "words", 10**4, _list_words),
        ("`words --sample`", "words", 10**4, _sample_words),
        ("`expand` to its period", "remainders", 10**4, _expand),
        ("`expand --length`", "digits", 1000, _expand_digits),
        ("`classify` an alarm", "1/(1 − w)", 100, _classify),
        ("`subset` on an alarm", "1/(1 − w)", 100, _subset),
        ("`explain`", "thresholds", 4, _explain),
        ("`build` a DFA", "states", 1000, partial(_build, random)),
        *(
            (f"Read a DFA, .{format_}", "states", size, partial(_read, random, format_))
            for format_, size in [("json", 10**5), ("toml", 5000), ("jff", 3000), ("dot", 3000)]
        ),
    ]


def table(random):
    yield "Job", "Size", "Command, ms", "Library, ms", "Library's growth", "Peak MB"
    for name, unit, size, make in _rows(random):
        commands, times, peaks = [], [], []
        for scale in 1, 10:
            job = make(size * scale)
            seconds, peak = command(*job.arguments)
            times.append(warm(job.library, job.prepare, seconds=0.5))
            commands.append(seconds)
            peaks.append(f"{peak / 2**20:.0f}")
        pairs = (
            ", ".join(f"{1000 * x:,.{int(x < 0.01)}f}" for x in each) for each in (commands, times)
        )
        yield name, f"{unit} = {size:,}", *pairs, ratio(times[1] / times[0]), ", ".join(peaks)
