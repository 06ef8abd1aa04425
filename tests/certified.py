"""A question for each kind of certificate, the text of its certificate, and Z3 to read it."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import z3

import oneann
from generators import FIXTURES, fixture
from oneann import CutLanguage, Model, pattern

ALARM, FIGURE_1, FIGURE_3 = (FIXTURES / f"{n}.toml" for n in ("ema_alarm", "figure1", "figure3"))
MODELS = FIXTURES / "models"
COUNTER = Model(
    step="n = min(n + x/2, 3) if x else 0", inputs={"x": [0, 1]}, state={"n": 0}, output="n > 1"
)
HALVING = Model(step="v = v/2 + x/2", inputs={"x": [0, 1]}, state={"v": 0}, output="v >= 3/4")
DRIFT = Model(
    step="v = 0.99999*v + 0.00001*(1 + x/100)",
    inputs={"x": [0, 1]},
    state={"v": 0},
    output="v > 0.7",
)
CHAIN = Model(
    step="a = a/4 + x/2\nb = b/4 + a/4",
    inputs={"x": [0, 1]},
    state={"a": 0, "b": 0},
    output="a + b > 0.45",
)
TWINS = Model(
    step="a = 0.9*a + 0.1*x\nb = 0.901*b + 0.099*x", inputs={"x": [0, 1]}, state={"a": 0, "b": 0}
)
BINARY, TERNARY = (CutLanguage(base, [0, 1], below="1/3") for base in (2, 3))
NOT_CONTEXT_FREE = CutLanguage("3/2", [0, 1], below=1)
FEW = pattern(".{0,3}", "01")
THIRDS = Model(step="v = v/3 + 2*x/3", inputs={"x": [0, 1]}, state={"v": 0})
FADING = Model(step="v = v/3 + x\nw = w/2 + x", inputs={"x": [0, 1]}, state={"v": "1/2", "w": 0})
SPRING = Model(
    step="a, b = 0.6*a - 0.7*b + 0.1*x, 0.7*a + 0.6*b",
    inputs={"x": {"from": -1, "to": 1}},
    state={"a": 0, "b": 0},
)
SERVO = Model(
    step="i = i + (1 - y)/4\ny = y/2 + clip(i/2 + (1 - y)/4, -2, 2)/2 + x/200",
    inputs={"x": {"from": -1, "to": 1}},
    state={"i": 0, "y": 0},
)
NO_SPIKES = "[alarm and x == 0]{%d}"


def compiled(source, **options):
    try:
        return oneann.compile(source, **options)
    except oneann.NotRegularError as error:
        return error


def asking(function, *arguments, **options):
    return lambda path: function(*arguments, **options, certificate=path)


QUESTIONS = {
    "dfa": asking(oneann.compile, FIGURE_1),
    "irrational dfa": asking(oneann.compile, FIGURE_3),
    "expanding dfa": asking(oneann.compile, FIXTURES / "doubling_map.toml"),
    "model dfa": asking(oneann.compile, HALVING),
    "counter dfa": asking(oneann.compile, COUNTER),
    "dfa by boxes": asking(oneann.compile, CHAIN),
    "pattern dfa": asking(oneann.compile, "re:(0|1)*1(0|1)"),
    "dfa of parts": asking(oneann.compile, BINARY | TERNARY.star()),
    "dfa of operators": asking(oneann.compile, ~fixture("figure1") & pattern("1.*", "01")),
    "exact value": asking(oneann.compile, CutLanguage("3/2", [0, 1], equal="26/27")),
    "jump": asking(compiled, ALARM),
    "cut": asking(oneann.classify, FIXTURES / "figure5.toml"),
    "reversed cut": asking(oneann.classify, NOT_CONTEXT_FREE),
    "separation": lambda path: oneann.classify(oneann.build(NOT_CONTEXT_FREE), certificate=path),
    "drift": asking(oneann.classify, DRIFT),
    "pisot": asking(oneann.classify, CutLanguage("plastic", [0, 1], below="500/1009").reverse()),
    "boxes": asking(oneann.subset, "re:.*(110){20}", ALARM),
    "tables": asking(oneann.equivalent, FIGURE_1, "re:~(.*1.)"),
    "identical": asking(oneann.equivalent, HALVING, HALVING),
    "state pairs": asking(oneann.subset, (NOT_CONTEXT_FREE + TERNARY) & FEW, FEW),
    "reversed part": asking(oneann.compile, pattern("1*0", "01") + BINARY),
    "tie": asking(oneann.verify, THIRDS, never="[v == 1/10]"),
    "in step": asking(oneann.equivalent, ALARM, MODELS / "alarm.toml"),
    "antichains": asking(oneann.subset, "re:.*11.{29}", pattern(".*1.{30}", "01")),
    "widened": asking(oneann.equivalent, pattern("a*"), pattern("a*|b&c")),
    "witness": asking(oneann.subset, FIGURE_1, "re:0*1*"),
    "never": asking(oneann.verify, MODELS / "alarm.toml", never=NO_SPIKES % 10),
    "broken": asking(oneann.verify, MODELS / "alarm.toml", never=NO_SPIKES % 3),
    "always": asking(oneann.verify, MODELS / "thermostat.toml", always="18.4 <= t <= 21.5"),
    "range": asking(oneann.verify, HALVING, always="v < top", constants={"top": "1.5+-0.5"}),
    "broken range": asking(oneann.verify, HALVING, always="v < top", constants={"top": "1+-0.5"}),
    "difference": asking(oneann.verify, TWINS, always="abs(a - b) < 0.01"),
    "response": asking(oneann.verify, SPRING, always="abs(a) < 0.85"),
    "sets": asking(oneann.verify, SERVO, always="y <= 1.02"),
    "holes": asking(oneann.verify, FADING, never="[v <= 0] .? [w > 1]"),
    "bounds": asking(oneann.verify, COUNTER),
}


@cache
def written(name, suffix="json"):
    with TemporaryDirectory() as folder:
        QUESTIONS[name](path := Path(folder) / f"certificate.{suffix}")
        return path.read_text()


def solver_says(script):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), script).split()
