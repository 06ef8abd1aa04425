"""Switch each strategy off in turn, and print the rows that are lost or clearly slower without it.

A row is lost if its verdict, its DFA, or the proof that its witness is a shortest is lost.
"""

import argparse
import logging
from collections import defaultdict
from functools import partial
from time import process_time

import oneann
from inputs import (
    FIXTURES,
    cases,
    claim_text,
    model_of,
    random_claim,
    random_model_spec,
    stock_network,
)
from loops import textbook
from oneann.support.strategies import without
from timing import print_table

_SLOWER, _NOTICED = 2, 0.01
"""Clearly slower is by this factor, and by so many seconds."""
_SHOWN = 4
_COMPARISONS = {"equiv": oneann.equivalent, "subset": oneann.subset}
_AVERAGES = "a = 0.99*a + 0.01*x\nb = 0.9901*b + 0.0099*x"
_CORNERS = {
    "two averages": (_AVERAGES, "abs(a - b) < 0.01"),
    "no margin": ("a = 0.9*a + 0.1*x\nb = 0.5*b + 0.5*a", "a < 1 and b < 1"),
    "a value that is never met": ("a = a/2 + x/2\nb = 0", "a != 1/3"),
    "a tie in a difference": ("a += x\nb += (a - b)/2", "a - b <= 1"),
    "past the floats": ("a = a + 10**400*x\nb = 0", "a < 7*10**400"),
}
_DENSE = oneann.CutLanguage("3/2", [0, 1], below=1)
_TERNARY = oneann.CutLanguage(3, [0, 1], below="1/3")
_LANGUAGES = {
    "saturating": "a = min(max(1.5*a + x - 0.75, 0), 1)\nout = a > 0.5",
    "counting": "a = min(max(a + 0.1*x - 0.05, 0), 1)\nout = a > 0.5",
    "a drift": "a = 0.99999*a + 0.00001*(1 + x/100)\nout = a > 0.7",
    "a point": "a = 0.6*a + 0.4*x\nout = a == 0.64",
    "growing to a reset": "a = 1.5*a + x/10 if a < 1 else 0\nout = a > 0.7",
}


def _model(step, **more):
    return oneann.Model(inputs={"x": [0, 1]}, state={"a": 0, "b": 0}, step=step, **more)


def _claims(count):
    for i, case in enumerate(cases("signals.jsonl")):
        model = oneann.load(FIXTURES / "models" / f"{case['model']}.toml", constants=case["set"])
        yield f"signals {i}", partial(oneann.verify, model, never=case["never"])
    for name, (step, always) in _CORNERS.items():
        yield name, partial(oneann.verify, _model(step), always=always)
    step, inputs = "u = u/2 + x\nv = v/3 - 3*x", {"x": {"from": -1, "to": 1}}
    real = oneann.Model(inputs=inputs, state={"u": 0, "v": 0}, step=step)
    yield "exact inputs", partial(oneann.verify, real, never="[u + v == 2/7] [u - v == 1/3]")
    for seed in range(count):
        spec = random_model_spec(seed, real_input=seed % 4 == 0)
        claim = claim_text(random_claim(spec, seed))
        yield f"random {seed}", partial(oneann.verify, model_of(spec), never=claim)


def _loops():
    for i, (case, path, claim) in enumerate(textbook()):
        yield f"{case['model']} {i}", partial(oneann.verify, oneann.load(path), **claim)


def _comparisons():
    for case in cases("stock.jsonl"):
        a, b = stock_network(case)[0], oneann.Dfa(**case["dfa"])
        yield case["name"], partial(oneann.equivalent, a, b)
    for name, read in ("scale", oneann.loads), ("claims", FIXTURES.joinpath):
        for i, case in enumerate(cases(f"{name}.jsonl")):
            a, b = (x if x.startswith("re:") else read(x) for x in (case["a"], case["b"]))
            yield f"{name} {i}", partial(_COMPARISONS[case["command"]], a, b)
    for case in cases("trained.jsonl"):
        a, b = oneann.Network(**case["network"]), oneann.Dfa(**case["dfa"])
        yield case["name"], partial(oneann.equivalent, a, b)
    figure, alarm = FIXTURES / "figure1.toml", FIXTURES / "ema_alarm.toml"
    yield "figure 1", partial(oneann.equivalent, figure, "re:~(.*1.)")
    yield "in step", partial(oneann.equivalent, alarm, FIXTURES / "models" / "alarm.toml")
    gru, zeros = oneann.load(FIXTURES / "gru.toml"), oneann.pattern("0*", "01")
    either = oneann.compile(gru) | zeros
    yield "a network in a union", partial(oneann.equivalent, gru | zeros, either)
    yield "itself", partial(oneann.equivalent, *[_DENSE + _TERNARY] * 2)
    few = oneann.pattern(".{0,3}", "01")
    yield "two bases", partial(oneann.subset, (_DENSE + _TERNARY) & few, few)
    yield "2^30 subsets", partial(oneann.subset, "re:[01]*11[01]{29}", "re:[01]*1[01]{29}")


def _compiles():
    for path in sorted(FIXTURES.glob("*.toml")):
        yield path.stem, partial(oneann.classify, path)
    yield "base 3/2", partial(oneann.classify, _DENSE)
    for case in cases("stock.jsonl"):
        if case["holds"]:
            yield case["name"], partial(oneann.classify, stock_network(case)[0])
    for name, step in _LANGUAGES.items():
        yield name, partial(oneann.classify, _model(f"{step}\nb = 0", output="out"))


class _Winners(logging.Handler):
    """The names of the strategies that took a turn, and of those that gave an answer."""

    def __init__(self):
        super().__init__()
        self.tried, self.won = set(), set()

    def emit(self, record):
        self.tried.add(name := record.args[0])
        self.won |= {name} if "settled" in record.msg else set()


def _measured(job, limits):
    """How much is settled, and the CPU time."""
    started, answer = process_time(), job(limits)
    seconds = process_time() - started
    if isinstance(answer, oneann.Classification):
        parts = answer.regular, answer.context_free, answer.states
        return sum(part is not None for part in parts), seconds
    return (answer.holds is not None) * (1 + (answer.shortest is not False)), seconds


def table(rows, limits):
    log = logging.getLogger("oneann")
    log.setLevel(logging.INFO)
    won, lost, slower = (defaultdict(list) for _ in range(3))
    names = set()
    for row, job in rows:
        log.addHandler(seen := _Winners())
        job(limits)
        log.removeHandler(seen)
        names |= seen.tried
        settled, seconds = _measured(job, limits)
        for name in seen.tried:
            won[name] += [row] * (name in seen.won)
            with without(name):
                less, longer = _measured(job, limits)
            if less < settled:
                lost[name].append(row)
            elif longer > max(_SLOWER * seconds, seconds + _NOTICED):
                slower[name].append(row)
    yield "Strategy", "Gives the answer", "Lost without it", "Clearly slower without it"
    for name in sorted(names):
        yield name, str(len(won[name])), _some(lost[name]), _some(slower[name])


def _some(rows):
    return f"{len(rows)}: {', '.join(rows[:_SHOWN])}{', …' * (len(rows) > _SHOWN)}" if rows else "0"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="of claims, loops, comparisons and compiles")
    parser.add_argument("--random", type=int, default=100, help="how many random claims")
    parser.add_argument("--max-steps", type=int, default=100_000)
    options = parser.parse_args()
    limits = oneann.Limits(50_000, 10_000, options.max_steps)
    rows = {
        "claims": _claims(options.random),
        "loops": _loops(),
        "comparisons": _comparisons(),
        "compiles": _compiles(),
    }
    for name in options.tables or rows:
        print_table(table(rows[name], limits))


if __name__ == "__main__":
    main()
