"""Fresh filters and loops, each with a bound that NumPy finds from its own formulas."""

from typing import NamedTuple

import numpy as np

import oneann

_UNIT = {"from": -1, "to": 1}
_STEPS = 30_000
"""A pole of 0.999 has then decayed to 10^-13."""


class Design(NamedTuple):
    model: oneann.Model
    peak: float
    """Of |y|: the true one if it is linear, and else that of a step with a steady disturbance."""
    is_linear: bool


def _linear(a, b, c):
    """y = c·s after s = a·s + b·x, with the weights as six digits give them."""
    a, b, c = (np.vectorize(lambda w: float(f"{w:.6g}"))(each) for each in (a, b, c))
    state, peak = b, 0
    for _ in range(_STEPS):
        state, peak = a @ state, peak + abs(c @ state)
    model = oneann.Model(
        inputs={"x": _UNIT},
        state={"s": [0] * len(b)},
        constants={"A": a.tolist(), "B": b.tolist(), "C": c.tolist()},
        step="s = A @ s + B*x\ny = C @ s",
    )
    return Design(model, peak, True)


def cascade(random, sections=None):
    """Resonators in a row, with poles up to 0.999."""
    size = 2 * (sections or random.randint(1, 8))
    a, b = np.zeros((size, size)), np.eye(size)[0]
    for i in range(0, size, 2):
        radius, angle = 1 - 10 ** random.uniform(-3, -0.7), random.uniform(0.05, 3)
        a[i, i], a[i, i + 1], a[i + 1, i] = 2 * radius * np.cos(angle), -(radius**2), 1
        if i:
            a[i, i - 2 : i] = random.uniform(0.05, 0.5), random.uniform(-0.5, 0.5)
    return _linear(a, b, np.eye(size)[-2])


def plant(random, size=None):
    """A dense state-space model."""
    generator = np.random.default_rng(random.getrandbits(32))
    a = generator.normal(size=(size := size or random.randint(2, 16), size))
    a *= (1 - 10 ** random.uniform(-2.5, -1)) / abs(np.linalg.eigvals(a)).max()
    return _linear(a, *generator.normal(size=(2, size)))


def pid_loop(random):
    """A step response with saturation and back-calculation, under a small disturbance."""
    while True:
        p, i, d = (round(random.uniform(*span), 2) for span in [(1.5, 4), (0.05, 0.3), (0, 2)])
        limit, lag = random.choice([1.5, 2]), random.choice([0.1, 0.07, 0.05])
        y = w = integral = slope = last = 0
        ys = []
        for _ in range(600):
            slope, last = 0.5 * slope - d * (y - last), y
            u = np.clip(v := p * (1 - y) + integral + slope, -limit, limit)
            integral += i * (1 - y) + 0.3 * (u - v)
            w = 0.8 * w + 0.2 * (u + 0.1)
            ys.append(y := y + lag * (w - y))
        if abs(y - 1) < 1e-6:
            break
    step = f"""
    slope = 0.5*slope - {d}*(y - last)
    last = y
    v = {p}*(1 - y) + integral + slope
    u = clip(v, -{limit}, {limit})
    integral += {i}*(1 - y) + 0.3*(u - v)
    w = 0.8*w + 0.2*(u + x/10)
    y += {lag}*(w - y)
    """
    state = dict.fromkeys(["y", "w", "integral", "slope", "last"], 0)
    return Design(oneann.Model(inputs={"x": _UNIT}, state=state, step=step), max(ys), False)
