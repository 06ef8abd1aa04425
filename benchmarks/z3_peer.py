"""Z3 on the same questions: Spacer in two encodings, and bounded model checking.

Its time is that of reading the SMT-LIB text and solving. A wrong answer fails the benchmark.
"""

import multiprocessing
import threading
import time
from dataclasses import replace
from itertools import count, groupby

import z3

from oneann.machines.claims.monitor import ALWAYS, BROKEN
from oneann.machines.programs.operations.nonlinear import Inverse
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.parts import only_for
from oneann.machines.programs.program import Lookup
from oneann.machines.programs.smtlib import SmtStep
from oneann.numbers.real import ZERO

TIME_OUT = 5
"""Seconds. A longer one would only raise the ratios, and Z3 reaches it on most of the loops."""


_workers = threading.local()
"""Each thread has a process for Z3, since Spacer sometimes ignores its time-out for good."""


def best_time(program, monitor, holds):
    """The least seconds of the three. Each is stopped once another has done better."""
    methods = [_spacer_with_a_counter, _spacer_with_a_predicate_a_state]
    seconds = TIME_OUT
    for method in methods if holds else [_bounded_model_checking, *methods]:
        answer, taken = _in_a_worker(method, _Encoding(program, monitor), seconds)
        assert holds is None or answer in (holds, None), method
        seconds = seconds if answer is None else min(seconds, taken)
    return seconds


def _in_a_worker(method, encoding, seconds):
    if not hasattr(_workers, "pool"):
        _workers.pool = multiprocessing.get_context("spawn").Pool(1)
        _workers.pool.apply(_spacer, (1, "(assert true)"))  # so that no timed call loads Z3
    try:
        # Writing the text of a deep unrolling is off the clock, but not off this one.
        return _workers.pool.apply_async(method, (encoding, seconds)).get(3 * seconds + 10)
    except multiprocessing.TimeoutError:
        vars(_workers).pop("pool").terminate()
        return None, seconds


class _Encoding:
    def __init__(self, program, monitor):
        read = sorted(set(monitor.conditions.tolist()) - {ALWAYS})
        named = replace(program, signals=dict(zip(read, read, strict=True)))
        self.program, self.monitor = _without_division(only_for(named, read)), monitor

    def edges(self):
        """Each source, letter class, condition and target."""
        monitor = self.monitor
        for at in range(monitor.states * monitor.classes):
            for edge in range(monitor.first_edges[at], monitor.first_edges[at + 1]):
                yield *divmod(at, monitor.classes), monitor.conditions[edge], monitor.targets[edge]

    def guard(self, step, letter_class, condition):
        terms = [] if condition == ALWAYS else [step.nodes[self.program.signals[condition]]]
        terms = [node.name if node.sort == "Bool" else f"(= {node.name} 1.0)" for node in terms]
        if self.monitor.classes > 1:
            levels = (self.monitor.letter_classes == letter_class).nonzero()[0].tolist()
            spans = [f"(<= {a} {step.inputs[0].name} {b})" for a, b in _spans(levels)]
            terms.append(applied("or", spans, "false"))
        return applied("and", terms, "true")

    def moves(self, step, state, following):
        """The monitor as a counter: like edges of neighbouring states are one formula."""
        edges, shares = list(self.edges()), {}
        for _, letter_class, condition, target in edges:
            key = letter_class, condition, target
            shares[key] = shares.get(key, 0) + 1
        sources = {}
        for source, letter_class, condition, target in edges:
            is_fixed = target == BROKEN or shares[letter_class, condition, target] > 2
            to = _integer(target) if is_fixed else f"(+ {state} {_integer(target - source)})"
            sources.setdefault((self.guard(step, letter_class, condition), to), []).append(source)
        terms = [
            f"(and (<= {a} {state} {b}) {guard} (= {following} {to}))"
            for (guard, to), states in sources.items()
            for a, b in _spans(sorted(set(states)))
        ]
        return applied("or", terms, "false")


def _without_division(program):
    """Spacer refuses a division. Each divisor here depends on one input's level, so its inverse is
    a table."""

    def tabulated(node):
        if not isinstance(node, Inverse):
            return node
        divisor = program.nodes[node.operands[0]]
        [lookup] = (program.nodes[operand] for operand in divisor.operands)
        levels = range(len(program.inputs[lookup.input].domain))
        values = (node.of([divisor.of([lookup.table.get(level, ZERO)])]) for level in levels)
        return Lookup(lookup.input, dict(enumerate(values)))

    return replace(program, nodes=tuple(map(tabulated, program.nodes)))


def _integer(number):
    return f"(- {-number})" if number < 0 else str(number)


def _spans(numbers):
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in run]
        yield run[0], run[-1]


def _rule(step, extra, body, head):
    symbols = [*step.before, *step.inputs, *((name, "Int") for name in extra), ("unused", "Bool")]
    text = f"(=> (and {step.is_letter} {body}) {head})"
    for symbol, term in reversed(step.definitions()):
        text = f"(let (({symbol.name} {term})) {text})"
    return f"(assert (forall ({' '.join(f'({n} {s})' for n, s in symbols)}) {text}))"


def _call(predicate, arguments):
    return f"({predicate} {' '.join(arguments)})" if arguments else predicate


def _spacer_with_a_counter(encoding, seconds):
    step = SmtStep(encoding.program)
    before, sorts = [s.name for s in step.before], " ".join(s.sort for s in step.before)
    here, moves = _call("reached", ["q", *before]), encoding.moves(step, "q", "r")
    return _spacer(
        seconds,
        f"(declare-fun reached (Int {sorts}) Bool)",
        _rule(step, [], step.is_start, _call("reached", ["0", *before])),
        _rule(step, "qr", f"{here} {moves} (>= r 0)", _call("reached", ["r", *step.after])),
        _rule(step, "qr", f"{here} {moves} (< r 0)", "false"),
    )


def _spacer_with_a_predicate_a_state(encoding, seconds):
    step = SmtStep(encoding.program)
    before, sorts = [s.name for s in step.before], " ".join(s.sort for s in step.before)
    guards = {}
    for source, letter_class, condition, target in encoding.edges():
        guards.setdefault((source, target), []).append(
            encoding.guard(step, letter_class, condition)
        )
    return _spacer(
        seconds,
        *(f"(declare-fun q{state} ({sorts}) Bool)" for state in range(encoding.monitor.states)),
        _rule(step, [], step.is_start, _call("q0", before)),
        *(
            _rule(
                step,
                [],
                f"{_call(f'q{source}', before)} {applied('or', terms, 'false')}",
                "false" if target == BROKEN else _call(f"q{target}", step.after),
            )
            for (source, target), terms in guards.items()
        ),
    )


def _spacer(seconds, *lines):
    solver = z3.SolverFor("HORN", ctx=z3.Context())
    solver.set("engine", "spacer")
    result, taken = _checked(solver, lines, seconds)
    return {"sat": True, "unsat": False}.get(result), taken


def _bounded_model_checking(encoding, seconds):
    solver, spent = z3.Solver(ctx=z3.Context()), 0
    for depth in count():
        step, earlier = (SmtStep(encoding.program, f"_{t}") for t in (depth, depth - 1))
        lines = [f"(declare-const {n} {s})" for n, s in (*step.before, *step.inputs)]
        lines.append(f"(declare-const q{depth + 1} Int)")
        for symbol, term in step.definitions():
            lines.append(
                f"(declare-const {symbol.name} {symbol.sort}) (assert (= {symbol.name} {term}))"
            )
        if depth:
            pairs = zip(step.before, earlier.after, strict=True)
            lines += (f"(assert (= {symbol.name} {value}))" for symbol, value in pairs)
        else:
            lines.append(f"(assert {step.is_start})")
        moves = encoding.moves(step, f"q{depth}" if depth else "0", f"q{depth + 1}")
        lines.append(f"(assert (and {step.is_letter} {moves}))")
        result, taken = _checked(
            solver, lines, seconds - spent, z3.Int(f"q{depth + 1}", solver.ctx) < 0
        )
        spent += taken
        if result != "unsat" or spent >= seconds:
            break
    return (False if result == "sat" else None), spent


def _checked(solver, lines, seconds, *assumptions):
    solver.set("timeout", max(1, round(1000 * seconds)))
    text, started = "\n".join(lines), time.perf_counter()
    solver.from_string(text)
    result = solver.check(*assumptions)
    taken = time.perf_counter() - started
    # A term that Spacer refuses is a fault of the encoding, and must not pass for a time-out.
    assert result != z3.unknown or "Uninterpreted" not in solver.reason_unknown()
    return str(result), taken
