"""Seeded random models, as plain data and as text, and a naive interpreter of the data.

Nothing here uses oneann but `model_of`. A spec is a dict:

    inputs     name -> a list of levels, or a tuple (low, high) for a real range
    state      name -> its start, a Fraction or a bool
    constants  name -> a Fraction
    step       a list of statements: ("=", name, e), ("+=", name, e), ("if", e, [then], [else])
    output     an expression, which is a bit

An expression is a Fraction, a bool, a name, or a tuple of an operator and its operands. The
operators are those of OPERATIONS, and ("if", test, then, otherwise). Tests and the operands of
"and", "or" and "not" are always bits, and a bit counts as 0 or 1 in arithmetic.
"""

import math
import operator
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product
from random import Random


def tanh(x):
    """To about 80 digits."""
    with localcontext(prec=90):
        rise = (2 * Decimal(x.numerator) / x.denominator).exp()
        return Fraction((rise - 1) / (rise + 1))


FUNCTIONS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": round,
    "sign": lambda x: (x > 0) - (x < 0),
    "relu": lambda x: max(x, 0),
    "tanh": tanh,
    "sigmoid": lambda x: (1 + tanh(Fraction(x) / 2)) / 2,
}
OPERATIONS = FUNCTIONS | {
    "//": operator.floordiv,
    "%": operator.mod,
    ">>": lambda a, b: a // 2**b,
    "<<": lambda a, b: a * 2**b,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: Fraction(a) / b,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": operator.not_,
    "min": min,
    "max": max,
    "abs": abs,
    "clip": lambda x, low, high: min(max(x, low), high),
}
LEAKS = [Fraction(x) for x in ["1/2", "1/3", "2/3", "3/4", "4/5", "9/10", "-1/2", "-2/3"]]
LEVELS = [[0, 1], [0, 1], [0, 1], [-1, 0, 1], [0, 1, 2], [Fraction(1, 2), 2]]


def random_spec(seed, reals=None, real_input=False, leaks=LEAKS):
    """`reals` leaky variables (one to three by default), and perhaps a bit and a counter.

    Its output is sometimes on and sometimes off.
    """
    random = Random(seed)
    while True:
        spec = _any_spec(random, reals, real_input, leaks)
        rows = [row for _ in range(4) for row in run(spec, random_word(spec, random, 10))]
        if 3 <= sum(value_of(spec["output"], row) for row in rows) <= len(rows) - 3:
            return spec


def _any_spec(random, reals, real_input, leaks):
    inputs = {"x": [Fraction(level) for level in random.choice(LEVELS)]}
    if real_input:
        inputs["r"] = (Fraction(random.randint(-2, 0), 2), Fraction(random.randint(1, 2), 2))
    elif random.random() < 0.25:
        inputs["y"] = [Fraction(0), Fraction(1)]
    leaky = ["u", "v", "w", "z"][: random.choice([1, 1, 2, 2, 3]) if reals is None else reals]
    state = {name: Fraction(random.choice([0, 0, 0, 1, -1]), 2) for name in leaky}
    bits = ["on"] if random.random() < 0.6 else []
    state |= {name: random.random() < 0.2 for name in bits}
    if has_counter := random.random() < 0.35 or not leaky:
        state["n"] = Fraction(0)

    def number():
        return Fraction(random.choice([-3, -2, -1, 1, 1, 2, 3, 4]), random.choice([2, 4, 5]))

    def test(depth=1):
        if depth and random.random() < 0.25:
            if random.random() < 0.3:
                return ("not", test(depth - 1))
            return (random.choice(["and", "or"]), test(depth - 1), test(depth - 1))
        if bits and random.random() < 0.2:
            return random.choice(bits)
        if has_counter and (not leaky or random.random() < 0.25):
            return (random.choice(["==", "!=", "<", ">="]), "n", Fraction(random.randint(1, 2)))
        name = random.choice(leaky)
        side = random.choice([name, name, name, ("abs", name), ("-", name, random.choice(leaky))])
        side = name if side == ("-", name, name) else side
        return (random.choice(["<", "<=", ">", ">", ">=", ">="]), side, abs(number()))

    def update(name):
        leak = random.choice(["leak", "leak", random.choice(leaks)])
        if random.random() < 0.15:
            leak = ("if", ("==", "x", inputs["x"][0]), leak, random.choice(leaks))
        total = ("*", leak, name)
        for source in [*inputs, *random.sample([*state], random.randint(0, 1))]:
            if source != name:
                weight = number() / (4 if source in leaky else 1)
                total = (random.choice("++-"), total, ("*", weight, source))
        if random.random() < 0.1:
            total = ("+", total, ("/", number(), ("+", "x", Fraction(3))))
        bounded = [("max", total, Fraction(0)), ("clip", total, Fraction(-1), Fraction(1))]
        return ("=", name, random.choice([total, total, total, *bounded]))

    def reaction():
        name = random.choice([*state])
        if name in bits:
            return ("=", name, random.choice([True, False, ("not", name)]))
        if name == "n":
            return ("=", name, Fraction(0))
        return random.choice([("=", name, Fraction(0)), ("+=", name, -abs(number()))])

    step = list(map(update, leaky))
    step += [("=", name, ("if", name, test(0), test())) for name in bits]
    if has_counter:
        counts = test() if leaky else ("!=", "x", inputs["x"][0])
        step.append(
            ("=", "n", ("if", counts, ("min", ("+", "n", Fraction(1)), Fraction(3)), Fraction(0)))
        )
    step.append(("=", "out", test()))
    if random.random() < 0.6:
        otherwise = random.choice([[], [], [reaction()], [("if", test(), [reaction()], [])]])
        step.append(("if", random.choice(["out", test()]), [reaction()], otherwise))
    constants = {"leak": random.choice(leaks)}
    output = random.choice(["out", "out", test()])
    return {
        "inputs": inputs,
        "state": state,
        "constants": constants,
        "step": step,
        "output": output,
    }


def arithmetic_spec(seed):
    """Whole numbers, products, quotients and activations, on operands of both signs and halves."""
    random, whole = Random(seed), ["floor", "ceil", "round", "sign"]

    def term(depth):
        if not depth:
            return random.choice(["x", "x", "u", "v", Fraction(random.randint(-5, 5), 2)])
        name = random.choice([*whole, "relu", "//", "%", ">>", "<<", *"**/+-"])
        if name in FUNCTIONS:
            return (name, term(depth - 1))
        if name in ("//", "%"):
            return (name, term(depth - 1), Fraction(random.choice([-4, -3, 1, 3, 4, 6]), 2))
        if name in (">>", "<<"):
            return (name, term(depth - 1), Fraction(random.randint(0, 2)))
        return (name, term(depth - 1), ("+", "x", "u") if name == "/" else term(depth - 1))

    def bounded(value):
        return ("/", ("round", ("*", Fraction(2), ("%", value, Fraction(7)))), Fraction(-2))

    smooth = (random.choice(["tanh", "sigmoid"]), ("+", ("*", "w", "u"), Fraction(1, 7)))
    step = [("=", "a", term(3)), ("=", "u", bounded(term(2))), ("=", "v", bounded("a"))]
    return {
        "inputs": {"x": [Fraction(level, 2) for level in range(-5, 6)]},
        "state": {"u": Fraction(1, 2), "v": Fraction(-3, 2), "w": Fraction(0)},
        "constants": {},
        "step": [*step, ("=", "w", smooth if seed % 2 else ("/", "v", Fraction(3)))],
        "output": (">", ("+", "w", "a"), Fraction(1, 11)),
    }


def text_of(expression):
    if not isinstance(expression, tuple):
        return f"({expression})" if "/" in str(expression) else str(expression)
    name, *operands = expression[0], *map(text_of, expression[1:])
    if name == "if":
        return f"({operands[1]} if {operands[0]} else {operands[2]})"
    if name in ("min", "max", "abs", "clip", *FUNCTIONS):
        return f"{name}({', '.join(operands)})"
    return f"(not {operands[0]})" if name == "not" else f"({operands[0]} {name} {operands[1]})"


def lines_of(statements):
    for kind, *parts in statements:
        if kind != "if":
            yield f"{parts[0]} {kind} {text_of(parts[1])}"
            continue
        test, then, otherwise = parts
        yield f"if {text_of(test)}:"
        yield from ("    " + line for line in lines_of(then))
        if otherwise:
            yield "else:"
            yield from ("    " + line for line in lines_of(otherwise))


def model_of(spec):
    from oneann.machines.models.model import Model

    inputs = {
        name: {"from": domain[0], "to": domain[1]} if isinstance(domain, tuple) else domain
        for name, domain in spec["inputs"].items()
    }
    texts = {"step": "\n".join(lines_of(spec["step"])), "output": text_of(spec["output"])}
    return Model(inputs=inputs, state=spec["state"], constants=spec["constants"], **texts)


def value_of(expression, values):
    if not isinstance(expression, tuple):
        return values[expression] if isinstance(expression, str) else expression
    name, *operands = expression
    if name == "if":
        return value_of(operands[1] if value_of(operands[0], values) else operands[2], values)
    return OPERATIONS[name](*(value_of(operand, values) for operand in operands))


def execute(statements, values):
    for kind, *parts in statements:
        if kind == "if":
            execute(parts[1] if value_of(parts[0], values) else parts[2], values)
        else:
            name, expression = parts
            values[name] = value_of(expression, values) + (values[name] if kind == "+=" else 0)


def run(spec, word):
    """Every name's value after each letter. A letter is text, such as "1:-1/2"."""
    values = spec["constants"] | spec["state"]
    for letter in word:
        values = values | dict(zip(spec["inputs"], map(Fraction, letter.split(":")), strict=True))
        execute(spec["step"], values)
        yield values


def accepts(spec, word):
    *_, values = spec["constants"] | spec["state"], *run(spec, word)
    return names_of(spec["output"]) <= values.keys() and bool(value_of(spec["output"], values))


def names_of(expression):
    if isinstance(expression, tuple):
        return set().union(*map(names_of, expression[1:]))
    return {expression} if isinstance(expression, str) else set()


def alphabet(spec):
    return [":".join(map(str, letter)) for letter in product(*spec["inputs"].values())]


def random_word(spec, random, length):
    def value(domain):
        if isinstance(domain, list):
            return random.choice(domain)
        return domain[0] + (domain[1] - domain[0]) * Fraction(random.randint(0, 7), 7)

    return [":".join(str(value(d)) for d in spec["inputs"].values()) for _ in range(length)]
