"""Every public name."""

from oneann.analysis.classification import Classification
from oneann.analysis.conditions import Conditions
from oneann.api.building import build, construct
from oneann.api.certifying import CertificateError
from oneann.api.checking import Checked, check
from oneann.api.classifying import classify
from oneann.api.comparing import equivalent, subset
from oneann.api.compiling import compile, lower
from oneann.api.counting import count, growth, sample, words
from oneann.api.explaining import conditions, explain, state_intervals
from oneann.api.patterns import to_pattern
from oneann.api.running import run
from oneann.api.showing import draw, latex
from oneann.api.sources import dumps, load, loads, pattern, save
from oneann.api.sweeping import sweep
from oneann.api.verifying import verify
from oneann.automata.growth import Growth
from oneann.certificates.proofs import NotRegularError
from oneann.expansions.expansions import Expansions, expand
from oneann.expansions.spelling import expansion_value
from oneann.languages.cut_language import CutLanguage
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language
from oneann.languages.representation import Representation
from oneann.machines.model import Model
from oneann.machines.network import Network
from oneann.numbers.real import Real
from oneann.numbers.syntax import number
from oneann.render.notebook import describe
from oneann.render.picture import Picture
from oneann.support.errors import InputError, LimitError, OneannError, UndecidedError
from oneann.support.limits import Limits
from oneann.support.progress import watching
from oneann.sweeps.results import Sweep
from oneann.verification.bounds import Bounds
from oneann.verification.verdict import Verdict

__all__ = [
    "Bounds",
    "CertificateError",
    "Checked",
    "Classification",
    "Conditions",
    "CutLanguage",
    "Dfa",
    "Expansions",
    "Growth",
    "InputError",
    "Language",
    "LimitError",
    "Limits",
    "Model",
    "Network",
    "NotRegularError",
    "OneannError",
    "Picture",
    "Real",
    "Representation",
    "Sweep",
    "UndecidedError",
    "Verdict",
    "build",
    "check",
    "classify",
    "compile",
    "conditions",
    "construct",
    "count",
    "describe",
    "draw",
    "dumps",
    "equivalent",
    "expand",
    "expansion_value",
    "explain",
    "growth",
    "latex",
    "load",
    "loads",
    "lower",
    "number",
    "pattern",
    "run",
    "sample",
    "save",
    "state_intervals",
    "subset",
    "sweep",
    "to_pattern",
    "verify",
    "watching",
    "words",
]
