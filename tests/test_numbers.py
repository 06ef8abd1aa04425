import operator
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Context, Decimal
from fractions import Fraction
from itertools import product
from math import ceil, floor, inf, isqrt, nan, trunc
from random import Random

import flint
import numpy as np
import pytest
import sympy

from oneann import InputError, Limits, number
from oneann.machines.programs.operations.rules import ball
from oneann.numbers import conjugates
from oneann.numbers.balls import precision
from oneann.numbers.conjugates import base_kind, conjugate_moduli, pole_order
from oneann.numbers.field import scaled_powers
from oneann.numbers.floats import enclosure
from oneann.numbers.points import points_of, ranks
from oneann.numbers.printing import show
from oneann.numbers.real import binary_value
from oneann.numbers.roots import real_roots
from oneann.numbers.syntax import resolve_constants
from oneann.numbers.tanh import scaled_tanh
from oneann.support.limits import Budget

COMPARISONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("0.1", Fraction(1, 10)),
        ("-0.050", Fraction(-1, 20)),
        (Decimal("2.5e-1"), "1/4"),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", " 1 / 2 "),
        ("−1/2", "-.5"),
        ("8^(2/3)", 4),
        ("cbrt(-8)", -2),
        ("plastic^-2 + plastic^-3", 1),
        ("(1 + sqrt(5))/2", "phi"),
        ("sqrt(2)*sqrt(3)", "sqrt(6)"),
        ("sqrt(3 + 2*sqrt(2))", "1 + sqrt(2)"),
        ("(cbrt(9 - sqrt(69)) + cbrt(9 + sqrt(69)))/cbrt(18)", "root(x^3 - x - 1, 1.32)"),
        ("root(x^2 - 2)", "sqrt(2)"),
        ("root((x - 1)^2*(x^2 - 2), -5)", "-sqrt(2)"),
        ("root(x^2 - sqrt(2))", "2^(1/4)"),
        ("root((x - sqrt(2))^2*(x + 5))", "sqrt(2)"),
        ("2phi", "2*phi"),
        ("-2 phi^2/3", "-2*phi^2/3"),
        ("root(x^3-2x-1)", "phi"),
        ("root((x-1)(x+2)^2, -3)", -2),
        ("root(x³−x²−2x, 5)", 2),
        ("3√2/2 + ∛8", "3*sqrt(2)/2 + 2"),
        ("(1+√5)/2", "φ"),
        ("√(2)phi", "sqrt(2)*phi"),
        ("½φ² - φ⁻¹", "phi^2/2 - 1/phi"),
        ("-1½", "-3/2"),
        ("2e3", 2000),
        ("2e-1phi", "phi/5"),
        (np.int8(3), 3),
        (sympy.sqrt(5) - 3, "2*phi - 4"),
        (
            sympy.CRootOf(sympy.Symbol("x") ** 3 - 3 * sympy.Symbol("x") + 1, 1),
            "root(x^3 - 3*x + 1, 0.3)",
        ),
    ],
)
def test_equal_spellings(left, right):
    assert number(left) == number(right)
    assert hash(number(left)) == hash(number(right))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (0.5, "write it as a string"),
        (np.float32(0.1), "the float 0.1 is not exact"),
        (np.float16(0.5), "write it as a string"),
        ("1/2phi", "where the divisor ends"),
        ("1/-2√5", "where the divisor ends"),
        ("2^3phi", "where the exponent ends"),
        ("3√2phi", "where the root ends"),
        ("2³√5", "ambiguous"),
        ("0.1(6)", "repeating decimal"),
        ("2 1/2", "column 3"),
        ("phi(1 + phi)", r"write a product as phi\*"),
        ("1/(10+(1+2^(1/64))^10000)", "of degree 64 is past the limit of 2,048"),
        ("root(x^64 - 2*(10^70*x - 1)^2)", "too close"),
        ("(10^300+1)^(1/8) + (10^300+3)^(1/8)", "length in bits"),
        ("(10^999+1)^(1/16) + (10^999+3)^(1/16)", "length in bits"),
        ("2^(1/32) + 2^(1/16)", "product of the degrees"),
        (sympy.Float(0.5), "not exact"),
        (sympy.pi, "algebraic"),
        (True, "not a number"),
        ("pi", "must be algebraic"),
        ("2^sqrt(2)", "algebraic"),
        ("0,5", "decimal comma"),
        ("1/(phi^2 - phi - 1)", "division by zero"),
        ("sqrt(-1)", "not real"),
        ("root(x^2 + 1)", "no real root"),
        ("root(x^2 - 2, 0)", "equally near"),
        ("x", "only in the polynomial"),
        ("plastik", 'did you mean "plastic"'),
        ("__import__('os')", "column 12"),
        ("nan", "finite"),
        ("9^9^9", "limit"),
        ("1e999999999", "limit"),
        ("1e" + "9" * 30, "limit"),
        ("root(x^99999 - 2)", "limit"),
        ("(" * 500 + "1" + ")" * 500, "nesting"),
        ("+".join(f"sqrt({p})" for p in sympy.primerange(72)), "degree of the number field"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(value, message):
    with pytest.raises(InputError, match=message):
        number(value)


def test_order_on_convergents():
    p, q = 1, 1
    for i in range(300):
        assert (number("sqrt(2)") > Fraction(p, q)) == (i % 2 == 0)
        assert floor(number("sqrt(2)") * q) == p - i % 2
        p, q = p + 2 * q, p + q


def just_below_root(square, bits):
    return Fraction(isqrt(square << 2 * bits), 1 << bits)


SQUARES = [2, 3, 5, 6, 7, 10, 11, 13]
"""The estimates of some of their roots are too high, and of others too low."""


@pytest.mark.parametrize("unit", [Fraction(1), Fraction(1, 2**1074)], ids=["normal", "subnormal"])
@pytest.mark.parametrize("square", SQUARES)
def test_floats_decide_no_order_at_a_tie_of_their_rounding(square, unit):
    tie = unit * (1 + Fraction(1, 2**53) if unit == 1 else Fraction(3, 2))
    excess = (number(f"sqrt({square})") - just_below_root(square, 200)) * unit
    assert tie + excess > number(tie + unit / 2**300)
    assert tie - excess < number(tie - unit / 2**300)


@pytest.mark.parametrize("square", SQUARES)
def test_roots_that_are_closer_than_their_estimates_are_in_order(square):
    root = number(f"sqrt({square})")
    for near in (just_below_root(square, 200) + Fraction(up, 2**200) for up in (0, 1)):
        found = real_roots(list(map(number, [square * near, -square, -near, 1])))
        assert found == sorted([-root, root, number(near)])


@pytest.mark.parametrize("square", SQUARES)
def test_a_tie_between_roots_is_not_broken_by_rounding(square):
    with pytest.raises(InputError, match="equally near"):
        number(f"root((x - sqrt({square}))^2 - 1, sqrt({square}))")


@pytest.mark.parametrize("square", SQUARES)
def test_long_coordinates_that_cancel_are_ranked_exactly(square):
    root = number(f"sqrt({square})")
    parts = [q * root - isqrt(square * q * q) for q in (3**n for n in range(50, 70))]
    found = ranks(points_of(parts, root.field), Budget(Limits(), ""))
    assert found.tolist() == list(map(sorted(parts).index, parts))


def test_the_scaled_power_of_a_large_root_is_within_1():
    square = 10**101
    assert abs(scaled_powers(number(f"sqrt({square})").field, 64)[1] - isqrt(square << 128)) <= 1


def test_a_ball_holds_an_irrational_whose_estimate_is_only_just_good_enough():
    for square, bits in product(range(2, 60), range(122, 130)):
        with precision(bits):
            found = ball(number(f"sqrt({square})"))
        with precision(400):
            assert found.overlaps(flint.arb(square).sqrt())


def test_the_floats_round_a_number_hold_it():
    for value in map(number, ["1/3", "1/10", "1/2", "sqrt(2)", "sqrt(3)"]):
        low, high = enclosure(value)
        assert low <= value <= high


def test_a_scaled_tanh_that_is_almost_whole_rounds_outwards():
    for x, unit in product(range(1, 9), [2**70, 10**21]):
        assert scaled_tanh(x, x, unit)[0] < x and scaled_tanh(-x, -x, unit)[1] > -x


@pytest.mark.parametrize("seed", range(25))
def test_arithmetic_agrees_with_sympy(seed):
    random = Random(seed)
    atoms = [sympy.sqrt(2), sympy.sqrt(3), sympy.cbrt(5), sympy.GoldenRatio]
    a, b, c = (random.choice(atoms) + sympy.Rational(random.randint(-9, 9), 4) for _ in range(3))
    exact = (number(a) * number(b) - 1) / number(c)
    assert float(exact) == pytest.approx(float((a * b - 1) / c), rel=1e-12)
    assert (
        number(str(exact))
        == pickle.loads(pickle.dumps(exact))
        == number(sympy.sympify(exact))
        == exact
    )


def test_order_beyond_the_range_of_floats():
    for scale in "10^400", "10^-400":
        assert number(f"{scale}*sqrt(2)") < number(f"{scale}*3/2") < number(f"{scale}*sqrt(3)")


def test_printing_keeps_constants():
    constants = {"rho": number("plastic"), "phi": number(2)}
    assert show(1 / constants["rho"], constants) == "1/rho"
    assert number(show(number("phi"), constants), constants) == number("phi")


@pytest.mark.parametrize(
    ("base", "kind"),
    [
        ("2", "Pisot"),
        ("-phi", "Pisot"),
        ("phi^2", "Pisot"),
        ("3/2", "neither"),
        ("sqrt(2)", "neither"),
        ("sqrt(phi^2 + 1)", "neither"),
        ("root(x^4 - 3*x^2 + 1)", "Pisot"),
        ("root(x^4 - 10*x^2 + 1)", "neither"),
        ("root(x^4 - x^3 - x^2 - x + 1)", "Salem"),
        ("root(x^10 + x^9 - x^7 - x^6 - x^5 - x^4 - x^3 + x + 1)", "Salem"),
        ("root(x^5 - x^4 - x^2 - x - 1)", "neither"),
    ],
)
def test_kinds_of_base(base, kind):
    assert base_kind(number(base)) == kind


def test_pole_orders():
    assert [pole_order(number(x), 2) for x in ("5/24", "4", "1/sqrt(8)", "phi", "2^-77")] == [
        3,
        0,
        1.5,
        0,
        77,
    ]


@pytest.mark.parametrize("depth", [5, 6])
def test_nested_square_roots(depth):
    value = number("sqrt(2 + " * depth + "0" + ")" * depth)
    assert value.field.degree == 2**depth
    for _ in range(depth):
        assert value > 0
        value = value * value - 2
    assert value == 0


def test_constants_beside_numerals():
    values = resolve_constants({"a": "2b²", "b": "½φ", "phi": 6, "e": "1e-3", "w²": 5, "c": "w²"})
    assert [values[name] for name in "abec"] == [18, 3, Fraction(1, 1000), 5]
    for name, text in ("e3", "2e3"), ("e", "2e-3"):
        with pytest.raises(InputError, match=rf"ambiguous beside the constant {name}: write 2\*e"):
            resolve_constants({"a": text, name: 7})


@pytest.mark.parametrize("seed", range(5))
def test_rationals_behave_as_fractions(seed):
    random = Random(seed)

    def fraction():
        size = random.choice([4, 2**53, 2**62, 10**40])
        return Fraction(random.randint(-size, size), random.choice([2, random.randint(1, size)]))

    for _ in range(100):
        a, b = fraction(), fraction() or Fraction(3)
        for unary in floor, ceil, trunc, int, round, float, hash, bool:
            assert repr(unary(number(a))) == repr(unary(a))
        assert round(number(a), 2) == round(a, 2)
        for binary in operator.floordiv, operator.mod, divmod, operator.truediv, *COMPARISONS:
            assert binary(number(a), b) == binary(a, number(b)) == binary(a, b)
        for compare in COMPARISONS:
            for other in float(a), round(a), inf, -inf, nan:
                assert compare(number(a), other) == compare(a, other)
                assert compare(other, number(a)) == compare(other, a)


def test_rounding_beyond_floats():
    above = number("1 + sqrt(2)/10^20")
    assert (ceil(above), int(-above), floor(-above), round(above / 2)) == (2, -1, -2, 1)
    assert divmod(number("10phi"), 3) == (5, number("10phi - 15"))
    assert round(number("phi"), 3) == Fraction(1618, 1000)
    assert above > 1.0 and above != 1.0


def test_floats_compare_by_their_exact_value():
    assert {0.5: "found"}[number("1/2")] == "found"
    assert number("1/2") == np.float32(0.5) and number("1/10") == Decimal("0.1")
    assert np.float32(0.1) > number("1/10") < 0.1
    assert binary_value(np.float32(0.1)) == Fraction(13421773, 2**27)
    for operation in operator.add, operator.truediv, operator.floordiv, operator.mod:
        with pytest.raises(TypeError):
            operation(number(1), 0.5)
    with pytest.raises(InputError, match="not whole"):
        number(2) ** Fraction(1, 2)


@pytest.mark.parametrize("spec", [".40f", "+012.3f", ",.2f", ".30e", ".25g", ".1%", ".0f"])
def test_format_agrees_with_decimal(spec):
    for square in "2", "2e-60", "7e41":
        expected = Decimal(square).sqrt(Context(prec=200))
        assert format(number(f"sqrt({square})"), spec) == format(expected, spec)


def test_format_rounds_once():
    eighth, tiny = number("1/8"), number("10^-50")
    assert f"{eighth:.2f} {eighth + tiny:.2f} {eighth:f} {eighth:>5}" == "0.12 0.13 0.125000   1/8"


def test_threads_do_not_disturb_each_others_precision():
    def work(n):
        value = number(f"root(x^5 - {n}x - 1)")
        sizes = conjugate_moduli(value * 2**300, value.field)
        return number(str(value)) ** 5 - n * value, min(size.rel_accuracy_bits() for size in sizes)

    interval, before = sys.getswitchinterval(), flint.ctx.prec
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(work, range(1000, 1100)))
    finally:
        sys.setswitchinterval(interval)
    assert all(value == 1 and bits > 400 for value, bits in results)
    assert flint.ctx.prec == before


def test_conjugates_of_long_numbers_keep_their_order():
    rho = number("plastic")
    with precision(4096):
        expected = [size**-2000 for size in conjugate_moduli(rho, rho.field)]
    found = conjugate_moduli(rho**-2000, rho.field)
    assert all(a.overlaps(b) and a > 0 for a, b in zip(found[1:], expected[1:], strict=True))
    assert found[0] < 1 < found[1]


def test_a_fine_ball_that_meets_two_coarse_ones_is_refined(monkeypatch):
    def ball(middle, radius):
        return flint.acb(flint.arb(middle, radius))

    balls = {
        128: [ball(0, 1), ball(3, 1)],
        256: [ball(2, 1.5), ball(0, 0.25)],
        512: [ball(3, 0.125), ball(0, 0.125)],
    }
    monkeypatch.setattr(conjugates, "complex_roots", lambda _, bits: balls[bits])
    monkeypatch.setattr(conjugates, "_embeddings", conjugates._embeddings.__wrapped__)
    first, second = conjugates._embeddings(number("phi").field, 256)
    assert first is balls[512][1] and second is balls[512][0]


def test_a_conjugate_too_near_the_unit_circle_for_the_first_precision():
    """The small root of x² − nx + m grows with m, and is 1 at m = n − 1."""
    n = 2**200
    assert base_kind(number(f"root(x^2 - {n}x + {n - 2})")) == "Pisot"
    assert base_kind(number(f"root(x^2 - {n}x + {n})")) == "neither"
