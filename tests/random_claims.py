"""Seeded claims about random models, with two judges that share no code with oneann.

A claim is a list of (condition, least, most): the condition, or None for any step, is repeated.
"""

import re
from fractions import Fraction
from random import Random

import z3

from random_models import OPERATIONS, random_word, run, text_of, value_of


def random_claim(spec, seed):
    """Thresholds lie near the extremes of a random run, so that claims hold about half the time."""
    random = Random(seed)
    rows = list(run(spec, random_word(spec, random, 40)))
    reals = [name for name in "uvwz" if name in spec["state"]]

    def condition():
        kind = random.random()
        if kind < 0.45 or not reals:
            return random.choice(["out", ("not", "out")])
        if kind < 0.6:
            return ("and", condition(), ("==", "x", random.choice(spec["inputs"]["x"])))
        name, sign = random.choice(reals), random.choice([1, -1])
        extreme = sign * max(sign * row[name] for row in rows)
        threshold = Fraction(round(20 * extreme) + sign * random.randint(-3, 2), 20)
        return (random.choice([">", ">="] if sign > 0 else ["<", "<="]), name, threshold)

    def repeated():
        count = random.choice([1, 1, 1, 2, 3, 5])
        return condition(), count, count

    claim = [repeated()]
    for _ in range(random.choice([0, 1, 1, 2])):
        claim += [(None, 0, random.randint(1, 3))] * (random.random() < 0.3) + [repeated()]
    return claim


def claim_text(claim):
    return " ".join(f"{'.' if c is None else f'[{text_of(c)}]'}{{{a},{b}}}" for c, a, b in claim)


def ends_in_a_match(spec, claim, word):
    """By Python's re, with one character for the conditions that each step meets."""
    steps = [
        chr(
            256 + sum(bool(c is None or value_of(c, row)) << i for i, (c, _, _) in enumerate(claim))
        )
        for row in run(spec, word)
    ]
    classes = (
        "".join(chr(256 + x) for x in range(1 << len(claim)) if x >> i & 1) for i in range(9)
    )
    pattern = "".join(
        f"[{chars}]{{{a},{b}}}" for chars, (_, a, b) in zip(classes, claim, strict=False)
    )
    return bool(re.search(pattern + r"\Z", "".join(steps)))


def _number(term):
    return z3.If(term, z3.RealVal(1), z3.RealVal(0)) if z3.is_bool(term) else term


def _term(expression, values):
    if isinstance(expression, bool):
        return z3.BoolVal(expression)
    if not isinstance(expression, tuple):
        return values[expression] if isinstance(expression, str) else z3.RealVal(expression)
    name, *operands = expression[0], *(_term(each, values) for each in expression[1:])
    if name in ("if", "and", "or", "not"):
        return {"if": z3.If, "and": z3.And, "or": z3.Or, "not": z3.Not}[name](*operands)
    a, *rest = map(_number, operands)
    match name, *rest:
        case ("abs",):
            return z3.If(a < 0, -a, a)
        case "min", b:
            return z3.If(a < b, a, b)
        case "max", b:
            return z3.If(a > b, a, b)
        case "clip", low, high:
            return z3.If(a < low, low, z3.If(a > high, high, a))
        case "/", b:
            return a / b
    return OPERATIONS[name](a, *rest)


def _executed(statements, values):
    for kind, *parts in statements:
        if kind == "if":
            test = _term(parts[0], values)
            then, otherwise = (_executed(branch, values) for branch in parts[1:])
            values = {name: z3.If(test, then[name], otherwise[name]) for name in values}
        else:
            term = _term(parts[1], values)
            values = values | {parts[0]: values[parts[0]] + term if kind == "+=" else term}
    return values


def _step(spec, values, time, solver):
    """Each level is put in as a number, which keeps a division by an input linear."""
    inputs = {name: z3.Real(f"{name}{time}") for name in spec["inputs"]}
    for name, domain in spec["inputs"].items():
        if isinstance(domain, tuple):
            solver.add(z3.RealVal(domain[0]) <= inputs[name], inputs[name] <= z3.RealVal(domain[1]))
        else:
            solver.add(z3.Or([inputs[name] == z3.RealVal(level) for level in domain]))
    after = {}
    for level in map(z3.RealVal, spec["inputs"]["x"]):
        for name, term in _executed(spec["step"], values | inputs | {"x": level}).items():
            if name in spec["constants"]:
                after[name] = values[name]
            else:
                own = after.setdefault(name, z3.Const(f"{name}_after{time}", term.sort()))
                solver.add(z3.Implies(inputs["x"] == level, own == z3.simplify(term)))
    return after


def shortest_by_z3(spec, claim, up_to):
    """The length of a shortest word that ends in a match, or None if it is longer."""
    solver = z3.Solver()
    values = {name: _term(value, {}) for name, value in (spec["constants"] | spec["state"]).items()}
    positions = [(c, copy >= least) for c, least, most in claim for copy in range(most)]
    matched = [z3.BoolVal(True)] + [z3.BoolVal(False)] * len(positions)
    for length in range(1, up_to + 1):
        values, before, matched = _step(spec, values, length, solver), matched, [z3.BoolVal(True)]
        for was, (condition, is_optional) in zip(before, positions, strict=False):
            taken = was if condition is None else z3.And(was, _term(condition, values))
            matched.append(z3.Or(taken, matched[-1]) if is_optional else taken)
        if solver.check(matched[-1]) == z3.sat:
            return length
    return None
