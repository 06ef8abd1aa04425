"""Trained RNNs, GRUs and LSTMs against their grammars, beside testing in PyTorch and extraction by
AALpy. It prints Markdown: a row for each network, and then the totals."""

import argparse
import json
import os
import platform
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from random import Random, SystemRandom, seed
from statistics import geometric_mean, median
from time import process_time
from typing import NamedTuple

# As in the command. A second thread saves no time, and its waiting would count as CPU time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import torch
from aalpy.base import SUL
from aalpy.learning_algs import run_Lstar
from aalpy.oracles import RandomWMethodEqOracle

import oneann
import training
from timing import FOLDER, duration, print_table, ratio

_KINDS = ("tanh", 16), ("gru", 16), ("lstm", 16), ("hardtanh", 32), ("hardtanh", 64)
_WORDS, _LETTERS, _BATCH = 10_000, 100, 1000
_LEARNING_ROUNDS = 4
_CHECK_SECONDS = 20
_OUTCOMES = {True: "proved", False: "refuted", None: "undecided"}


class Measured(NamedTuple):
    verdict: oneann.Verdict
    seconds: float
    testing: float
    is_extracted: bool
    """Whether AALpy's answer is the grammar."""
    is_compiled: bool | None = None
    """Whether ours is. This and the next are only for a network that is proved."""
    checking: float | None = None
    """None too if there is no certificate that passes in time."""


def _timed(job):
    started = process_time()
    return job(), process_time() - started


def _testing(network):
    """The seconds that PyTorch takes for random words, in batches that fit the cache."""
    words = torch.randint(len(network.alphabet), (_WORDS // _BATCH, _LETTERS, _BATCH))

    def run(batches):
        return [network.head(network.states(batch)[0][-1]) >= 0 for batch in batches]

    run(words[:1])
    return _timed(lambda: run(words))[1]


class _Teacher(SUL):
    def __init__(self, network):
        super().__init__()
        self.network, self.known = network, {}
        self.known[()] = torch.zeros(network.rnn.hidden_size), None

    def pre(self):
        self.word = ()

    def post(self):
        pass

    def step(self, letter):
        if letter is not None:
            _, state = self.known[self.word]
            self.word += (letter,)
            if self.word not in self.known:
                self.known[self.word] = self.network.states(torch.tensor([[letter]]), state)
        return bool(self.network.head(self.known[self.word][0]) >= 0)


def _extracted(network):
    """L* with the random W-method, at AALpy's default effort."""
    teacher, letters = _Teacher(network), list(range(len(network.alphabet)))
    oracle = RandomWMethodEqOracle(letters, teacher)
    learnt = run_Lstar(
        letters, teacher, oracle, "dfa", max_learning_rounds=_LEARNING_ROUNDS, print_level=0
    )
    number = {state: i for i, state in enumerate(learnt.states)}
    table = [[number[state.transitions[x]] for x in letters] for state in number]
    accepting = [i for state, i in number.items() if state.is_accepting]
    return oneann.Dfa(network.alphabet, table, accepting, number[learnt.initial_state])


def _measured(network, dfa):
    arrays, grammar = network.arrays(), oneann.compile(dfa)
    verdict, seconds = _timed(lambda: oneann.equivalent(network.model(arrays), dfa))
    with torch.no_grad():
        testing, extracted = _testing(network), oneann.compile(_extracted(network))
    found = Measured(verdict, seconds, testing, extracted == grammar)
    if not verdict.holds:
        return found
    path, limits = FOLDER / "stock.json", oneann.Limits(timeout=_CHECK_SECONDS)
    try:
        compiled = oneann.compile(network.model(arrays), limits, certificate=path)
    except oneann.CertificateError as error:
        return found._replace(is_compiled=error.answer == grammar)
    except oneann.LimitError:
        return found._replace(is_compiled=False)
    checked, checking = _timed(lambda: oneann.check(path))
    assert checked, checked
    return found._replace(is_compiled=compiled == grammar, checking=checking)


def _networks(options):
    """Each with its group, name, grammar and known answer."""
    for line in options.cases.read_text().splitlines()[:: options.every]:
        row = json.loads(line)
        yield "Stock", row["name"], training.of_row(row), oneann.Dfa(**row["dfa"]), row["holds"]
    random = Random(options.seed)
    for cell, hidden in islice(cycle(_KINDS), options.fresh):
        number = random.choice(list(training.TOMITA))
        dfa = oneann.Dfa("01", *training.TOMITA[number])
        if network := training.trained(cell, hidden, dfa, random.getrandbits(32)):
            group = "Fresh hardtanh" if cell == "hardtanh" else "Fresh"
            yield group, f"tomita{number}-{cell}-{hidden}", network, dfa, None


def _each(options, groups):
    yield (
        *("Network", "Verdict", "Witness", "Time", "PyTorch's test", "AALpy gives"),
        *("`compile` gives", "Check"),
    )
    answers = {True: "the grammar", False: "another", None: ""}
    for group, name, network, dfa, holds in _networks(options):
        if not groups:
            oneann.equivalent(network.model(network.arrays()), dfa)  # it loads the library
        groups[group].append(found := _measured(network, dfa))
        verdict = found.verdict
        assert holds is not False or not verdict.holds, name
        yield (
            *(name, _OUTCOMES[verdict.holds]),
            "" if verdict.witness is None else f"{len(verdict.witness)}, float32 {verdict.float32}",
            *(duration(found.seconds), duration(found.testing), answers[found.is_extracted]),
            "no DFA" if found.is_compiled is False else answers[found.is_compiled],
            "" if found.checking is None else duration(found.checking),
        )


def _totals(groups):
    yield (
        *("Networks", "Rows", "Proved", "Refuted", "Median settled", "Faster than the test by"),
        *("Refuted, yet AALpy gives the grammar", "Proved and compiled", "Certificates that pass"),
    )
    for group, rows in groups.items():
        settled = [row for row in rows if row.verdict.holds is not None]
        refuted = [row for row in settled if not row.verdict.holds]
        yield (
            *(group, str(len(rows)), str(len(settled) - len(refuted)), str(len(refuted))),
            duration(median(row.seconds for row in settled)) if settled else "",
            ratio(geometric_mean(row.testing / row.seconds for row in settled)) if settled else "",
            str(sum(row.is_extracted for row in refuted)),
            str(sum(bool(row.is_compiled) for row in rows)),
            str(sum(row.checking is not None for row in rows)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    few = Path(__file__).parents[1] / "tests" / "data" / "stock.jsonl"
    parser.add_argument("cases", nargs="?", type=Path, default=few, help="rows like stock.jsonl's")
    parser.add_argument("--every", type=int, default=1, help="take only each n-th row")
    parser.add_argument("--fresh", type=int, default=15, help="networks to train")
    parser.add_argument("--seed", type=int, default=SystemRandom().randrange(10**6))
    options, groups = parser.parse_args(), defaultdict(list)
    torch.set_num_threads(1)
    seed(options.seed)  # AALpy draws from it
    print(f"seed {options.seed}, Python {platform.python_version()}, CPU time")
    for table in _each(options, groups), _totals(groups):
        print_table(table)


if __name__ == "__main__":
    main()
